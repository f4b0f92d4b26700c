use skybridge_base::{Failure, FailureCode, Time};
use skybridge_device::ListenerOrder::{self, Close, Listening, Open, Trouble};
use skybridge_device::ListenerState;
use skybridge_endpoint::StoredRecord;
use skybridge_handshake::{Side, TrustRecord};

fn record(secret: u8) -> StoredRecord {
    TrustRecord::new("a", Default::default(), [secret; 32].into(), Side::Maker, Time(0)).into()
}

fn orders(state: &mut ListenerState) -> Vec<ListenerOrder> {
    std::iter::from_fn(|| state.poll()).collect()
}

#[test]
fn sixteen_calls_of_one_device_are_taken_at_once_and_another_when_one_has_ended() {
    let mut state = ListenerState::default();
    state.follow(vec![record(1), record(2)], Vec::new());
    assert_eq!((0..17).filter_map(|_| state.begin_call(1)).count(), 16);
    assert!(state.begin_call(2).is_some());
    state.follow(vec![record(1)], Vec::new());
    assert!(state.begin_call(1).is_none() && state.begin_call(2).is_none());
    state.end_call(1);
    assert!(matches!([state.begin_call(1), state.begin_call(1)], [Some(_), None]));
}

#[test]
fn each_change_is_told_once() {
    let mut state = ListenerState::default();
    let failure = Failure::new(FailureCode::Storage, "No.");
    state.follow(vec![record(1), record(2)], vec![failure.clone()]);
    assert!(matches!(
        orders(&mut state)[..],
        [Trouble { .. }, Open { line: 1, .. }, Open { line: 2, .. }]
    ));
    state.set_reachable(1, None);
    assert_eq!(orders(&mut state), []);
    state.set_reachable(2, None);
    state.follow(vec![record(1), record(2)], vec![failure.clone()]);
    assert!(matches!(&orders(&mut state)[..], [Listening { devices }] if devices.len() == 2));

    (1..=2).for_each(|line| state.set_reachable(line, Some(failure.clone())));
    (1..=2).for_each(|line| state.set_reachable(line, None));
    assert!(matches!(orders(&mut state)[..], [Trouble { .. }, Listening { .. }]));

    state.follow(vec![record(1), record(3)], Vec::new());
    state.set_reachable(2, Some(failure));
    assert!(matches!(orders(&mut state)[..], [Close { line: 2 }, Open { line: 3, .. }]));
}
