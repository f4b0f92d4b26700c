//! A listener's transfers, as they wait for each other.

use skybridge_base::Time;
use skybridge_endpoint::{TurnOrder, Turns};

fn offer(turns: &mut Turns, now: u64, device: &str, name: &str) -> u32 {
    let transfer = turns.join(device);
    turns.offer(Time(now), transfer, vec![name.into()]);
    transfer
}

/// Those that are to begin, and those that are to end.
fn orders(turns: &mut Turns, now: u64) -> (Vec<u32>, Vec<u32>) {
    let (mut begun, mut ended) = (Vec::new(), Vec::new());
    while let Some(order) = turns.poll(Time(now)) {
        match order {
            TurnOrder::Begin { transfer } => begun.push(transfer),
            TurnOrder::End { transfer, .. } => ended.push(transfer),
        }
    }
    (begun, ended)
}

#[test]
fn only_the_same_names_from_the_same_device_wait_and_in_the_order_of_their_offers() {
    let turns = &mut Turns::default();
    let (third, texts) = (turns.join("laptop"), [turns.join("laptop"), turns.join("laptop")]);
    let [first, second] = [0, 0].map(|now| offer(turns, now, "laptop", "a"));
    let (other_name, other_device) =
        (offer(turns, 0, "laptop", "b"), offer(turns, 0, "phone", "a"));
    turns.offer(Time(0), third, vec!["a".into()]);
    texts.into_iter().for_each(|text| turns.offer(Time(0), text, Vec::new()));
    assert_eq!(orders(turns, 0).0, [first, other_name, other_device, texts[0], texts[1]]);

    for (done, next) in [(first, second), (second, third)] {
        turns.leave(done);
        assert_eq!(orders(turns, 1), (vec![next], vec![]));
    }
    assert_eq!(turns.deadline(), None);
}

#[test]
fn a_namesake_that_lives_is_waited_for_ten_seconds() {
    let turns = &mut Turns::default();
    let (old, new) = (offer(turns, 0, "laptop", "a"), offer(turns, 500, "laptop", "a"));
    assert_eq!(orders(turns, 10_499), (vec![old], vec![]));
    assert_eq!(turns.deadline(), Some(Time(10_500)));
    assert_eq!(orders(turns, 10_500), (vec![new], vec![]));
}

#[test]
fn a_namesake_that_stalls_is_ended_and_waited_for_until_it_has_let_go() {
    let turns = &mut Turns::default();
    let [old, new] = [0, 0].map(|now| offer(turns, now, "laptop", "a"));
    assert_eq!(orders(turns, 0), (vec![old], vec![]));
    turns.set_stalled(old, true);
    assert_eq!(orders(turns, 2500), (vec![], vec![old]));
    assert_eq!((orders(turns, 10_000), turns.deadline()), ((vec![], vec![]), None));
    turns.leave(old);
    assert_eq!(orders(turns, 11_000), (vec![new], vec![]));
}

#[test]
fn a_stalled_transfer_is_ended_only_when_its_own_device_connects() {
    let turns = &mut Turns::default();
    let [stalled, resumed] = ["a", "b"].map(|name| offer(turns, 0, "laptop", name));
    assert_eq!(orders(turns, 0).0, [stalled, resumed]);
    for (transfer, is_stalled) in [(stalled, true), (resumed, true), (resumed, false)] {
        turns.set_stalled(transfer, is_stalled);
    }
    turns.join("phone");
    assert_eq!(orders(turns, 1), (vec![], vec![]));
    turns.join("laptop");
    assert_eq!(orders(turns, 2), (vec![], vec![stalled]));
}
