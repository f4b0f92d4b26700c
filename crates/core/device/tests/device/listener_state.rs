use skybridge_base::{Failure, FailureCode, Result, Time};
use skybridge_device::ListenerOrder::{self, Close, Listening, Open, Trouble};
use skybridge_device::{ListenerState, Pairings};
use skybridge_endpoint::Directory;
use skybridge_handshake::{Side, TrustRecord};

fn stored(secrets: &[u8], problem: Option<&Failure>) -> Result<Pairings> {
    let record = |secret: &u8| {
        TrustRecord::new("a", Default::default(), [*secret; 32].into(), Side::Maker, Time(0))
    };
    let directory = Directory(secrets.iter().map(record).collect());
    Ok(Pairings { directory, problems: problem.into_iter().cloned().collect() })
}

fn orders(state: &mut ListenerState) -> Vec<ListenerOrder> {
    std::iter::from_fn(|| state.poll()).collect()
}

#[test]
fn sixteen_calls_of_one_device_are_taken_at_once_and_another_when_one_has_ended() {
    let mut state = ListenerState::default();
    state.follow(stored(&[1, 2], None));
    assert_eq!((0..17).filter_map(|_| state.begin_call(1)).count(), 16);
    assert!(state.begin_call(2).is_some());
    state.follow(stored(&[1], None));
    assert!(state.begin_call(1).is_none() && state.begin_call(2).is_none());
    state.end_call(1);
    assert!(matches!([state.begin_call(1), state.begin_call(1)], [Some(_), None]));
}

#[test]
fn each_change_is_told_once() {
    let mut state = ListenerState::default();
    let failure = Failure::new(FailureCode::Storage, "No.");
    state.follow(stored(&[1, 2], Some(&failure)));
    assert!(matches!(
        orders(&mut state)[..],
        [Trouble { .. }, Open { line: 1, .. }, Open { line: 2, .. }]
    ));
    state.set_reachable(1, None);
    assert_eq!(orders(&mut state), []);
    state.set_reachable(2, None);
    state.follow(stored(&[1, 2], Some(&failure)));
    assert!(matches!(&orders(&mut state)[..], [Listening { devices }] if devices.len() == 2));

    (1..=2).for_each(|line| state.set_reachable(line, Some(failure.clone())));
    (1..=2).for_each(|line| state.set_reachable(line, None));
    assert!(matches!(orders(&mut state)[..], [Trouble { .. }, Listening { .. }]));

    state.follow(stored(&[1, 3], None));
    state.set_reachable(2, Some(failure));
    assert!(matches!(orders(&mut state)[..], [Close { line: 2 }, Open { line: 3, .. }]));
}
