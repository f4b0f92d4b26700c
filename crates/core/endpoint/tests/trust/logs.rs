//! A log cannot be stepped round: not by making it unwritable, nor by starting it afresh.

use skybridge_audit::TamperingKind;
use skybridge_base::{FailureCode, Time};
use skybridge_handshake::{EventKind, Subject, TrustRecord};

use crate::network::{DESK, LAPTOP, Network};

fn alarms(network: &mut Network) -> [[usize; 2]; 2] {
    network
        .homes
        .each_mut()
        .map(|home| ["logRewritten", "peerLogRewritten"].map(|it| home.logged(it)))
}

/// The laptop's log is deleted with its checkpoints, and begun again with `entries` of its own.
fn with_new_log(entries: u64) -> Network {
    let mut network = Network::paired();
    network.deliver_from(LAPTOP);
    network.homes[LAPTOP].folder.files.clear();
    let event = |time| Subject::default().event(EventKind::Rekeyed, Time(time));
    let events: Vec<_> = (0..entries).map(event).collect();
    network.homes[LAPTOP].log(|log| log.append(Time(0), &events)).unwrap();
    network
}

#[test]
fn no_downgrade_goes_ahead_on_either_side_without_its_entry() {
    let mut paired = Network::paired();
    paired.homes.iter_mut().for_each(|it| it.change(TrustRecord::reset_post_quantum_floor));
    for unwritable in [None, Some(DESK), Some(LAPTOP)] {
        let mut network = paired.restarted();
        network.settings[LAPTOP].provider = Some("classic");
        unwritable.into_iter().for_each(|side| network.homes[side].folder.is_read_only = true);
        for program in network.send_from(LAPTOP) {
            let program = &network.programs[program];
            assert_eq!(program.failure(), unwritable.and(Some(FailureCode::PolicyRefused)));
            assert_eq!(program.info().is_some(), unwritable.is_none());
        }
        if unwritable.is_none() {
            assert_eq!(network.homes.each_mut().map(|it| it.logged("cryptoDowngrade")), [1, 1]);
        }
    }
}

#[test]
fn an_unwritable_log_stops_no_post_quantum_session() {
    let mut network = Network::paired();
    network.homes[LAPTOP].folder.is_read_only = true;
    network.deliver_from(LAPTOP);
    network.homes[LAPTOP].folder.is_read_only = false;
    network.deliver_from(DESK);
    assert_eq!(alarms(&mut network), [[0, 0], [0, 0]]);
}

#[test]
fn a_shorter_or_another_history_is_recorded_and_reported_once_by_both() {
    for (entries, caller) in [(0, LAPTOP), (0, DESK), (100, LAPTOP), (100, DESK)] {
        let mut network = with_new_log(entries);
        for program in network.send_from(caller) {
            let warnings = network.programs[program].warnings();
            assert!(matches!(warnings[..], [it] if it.contains("emptied")), "{warnings:?}");
        }
        network.deliver_from(caller);
        assert_eq!(alarms(&mut network), [[0, 1], [1, 0]]);
        let found = network
            .homes
            .each_mut()
            .map(|home| home.log(|log| log.verify(&[])).unwrap().tampering.map(|found| found.kind));
        assert_eq!(found, [None, Some(TamperingKind::Disputed)]);

        network.homes[LAPTOP].folder.files.clear();
        network.deliver_from(caller);
        assert_eq!(alarms(&mut network), [[0, 2], [1, 0]], "the alarm cannot be deleted in turn");
    }
}

#[test]
fn pairing_again_does_not_hide_it() {
    let mut network = with_new_log(100);
    network.pair();
    network.grant();
    network.deliver_from(DESK);
    assert_eq!(alarms(&mut network), [[0, 1], [1, 0]]);
}

#[test]
fn an_entry_that_has_been_rotated_away_raises_no_alarm() {
    let mut network = Network::paired();
    let events = vec![Subject::default().event(EventKind::Rekeyed, Time(0)); 5000];
    network.homes[LAPTOP].log(|log| log.append(Time(0), &events)).unwrap();
    assert!(!network.homes[LAPTOP].folder.files.contains_key("audit.jsonl"));
    network.deliver_from(LAPTOP);
    assert_eq!(alarms(&mut network), [[0, 0], [0, 0]]);
}

#[test]
fn a_device_that_is_declined_leaves_no_mark() {
    let mut network = with_new_log(100);
    let before = network.homes.each_ref().map(|home| home.record());
    network.settings[LAPTOP].asks = true;
    let programs = network.begin_pairing();
    network.run(5.0);
    network.abort(programs[LAPTOP], FailureCode::Declined);
    network.run(5.0);
    assert_eq!(alarms(&mut network), [[0, 0], [0, 0]]);
    assert_eq!(network.homes.each_ref().map(|home| home.record()), before);
}
