use std::rc::Rc;

use skybridge_base::{FailureCode, Time};
use skybridge_crypto::provider::{Limited, RustCrypto, at_once};
use skybridge_crypto::{Provider, Rng, Scheme};
use skybridge_policy::{
    Assurance, Device, Grant, Grants, Identity, KeyKind, Keyring, Policy, PublicKeys, Side, Suite,
    TrustRecord,
};

use crate::support::{Bench, DERIVED, NOW, keys_of, record, record_with};

const HOUR: u64 = 3_600_000;
const DAY: u64 = 24 * HOUR;

/// The two ends of one pairing.
fn ends(secret: u8) -> [TrustRecord; 2] {
    [Side::Joiner, Side::Maker]
        .map(|side| TrustRecord::new("", keys_of(1, &DERIVED), [secret; 32].into(), side, NOW))
}

#[test]
fn both_ends_show_one_fingerprint_that_no_other_pairing_shows() {
    let [ours, theirs] = ends(1);
    assert_eq!(ours.fingerprint(), theirs.fingerprint());
    assert_ne!(ours.fingerprint(), ends(2)[0].fingerprint());
}

#[test]
fn each_direction_has_its_own_secret() {
    let [mut ours, mut theirs] = ends(1).map(|mut record| {
        record.suites = vec![Suite::XWING_FS.id()];
        Bench::new(Policy::default(), record)
    });
    let call = ours.first().unwrap();
    assert_eq!(call.secret(), &theirs.gate.caller_secret());
    assert_eq!(call.secret(), theirs.admit(Suite::XWING_FS).unwrap().secret());
    assert_ne!(call.secret(), &ours.gate.caller_secret());
}

#[test]
fn a_caller_finds_a_listener_whose_clock_is_up_to_an_hour_off() {
    let [caller, listener] = ends(1);
    for now in (9 * DAY..10 * DAY).step_by(HOUR as usize / 2) {
        let room = caller.room_to_call(Time(now));
        assert_eq!(room, caller.room_to_call(Time(9 * DAY)));
        for theirs in [now - HOUR, now, now + HOUR] {
            assert!(listener.rooms_to_listen(Time(theirs)).contains(&room));
        }
        assert!(!caller.rooms_to_listen(Time(now)).contains(&room));
    }
    assert_ne!(caller.room_to_call(Time(DAY - 1)), caller.room_to_call(Time(DAY)));
    assert_ne!(caller.room_to_call(NOW), ends(2)[0].room_to_call(NOW));
}

#[test]
fn a_listener_is_told_exactly_when_its_rooms_change() {
    let [listener, _] = ends(1);
    let mut now = Time(DAY + 5 * HOUR);
    for (expected, rooms) in [(2 * DAY - HOUR, 1), (2 * DAY + HOUR, 2), (3 * DAY - HOUR, 1)] {
        let (before, change) = (listener.rooms_to_listen(now), TrustRecord::rooms_change(now));
        assert_eq!((change.0, before.len()), (expected, rooms));
        assert_eq!(listener.rooms_to_listen(Time(change.0 - 1)), before);
        assert_ne!(listener.rooms_to_listen(change), before);
        now = change;
    }
    assert_eq!(TrustRecord::rooms_change(Time(u64::MAX)), Time(u64::MAX));
}

#[test]
fn a_name_is_inert_bounded_and_never_empty() {
    let mut record = record();
    for (given, shown) in [(" a\x1b[2J ", r"a\u{1b}[2J"), (" ", "unnamed device")] {
        record.rename(given);
        assert_eq!(record.name(), shown);
    }
    record.rename(&"é".repeat(100));
    assert_eq!(record.name().chars().count(), 65);
    assert_eq!(Device::throwaway(&"é".repeat(100)).name(), "é".repeat(64));
}

#[test]
fn grants_start_empty_and_change_one_at_a_time() {
    assert_eq!(record().grants.to_vec(), []);
    let mut grants = Grants::default();
    [Grant::View, Grant::Clipboard, Grant::View].into_iter().for_each(|it| grants.allow(it));
    assert_eq!(grants.to_vec(), [Grant::View, Grant::Clipboard]);
    [Grant::View, Grant::Files].into_iter().for_each(|it| grants.deny(it));
    assert_eq!(grants.to_vec(), [Grant::Clipboard]);
}

#[test]
fn saving_a_connection_does_not_undo_what_the_user_did_meanwhile() {
    let mut granted = record();
    granted.grants.allow(Grant::Control);
    let mut bench = Bench::new(Policy::default(), granted);
    bench.second(FailureCode::SuiteNotSupported).unwrap();
    bench.ask(|gate, now, report| gate.established(Suite::XWING, now, report));
    let copy = bench.gate.record();

    let mut stored = record_with(&[KeyKind::MlDsa65, KeyKind::Ed25519]);
    stored.rename("renamed");
    stored.absorb(copy);
    assert_eq!((stored.name(), stored.grants.to_vec()), ("renamed", vec![]));
    assert_eq!(stored.keys(), copy.keys());

    // An older copy takes nothing back.
    for _ in 0..2 {
        assert!(stored.has_post_quantum_floor());
        assert_eq!((stored.last_session(), stored.assurance()), (Some(NOW), Assurance::PqcStrict));
        let subject = Bench::new(Policy::default(), stored.clone()).gate.subject();
        assert_eq!(subject.cooldown_ends, Time(NOW.0 + 300_000));
        stored.absorb(&record());
    }
    stored.absorb(copy);
    assert!(stored.has_post_quantum_floor());

    let [mut another_pairing, _] = ends(7);
    another_pairing.absorb(copy);
    assert_eq!(another_pairing, ends(7)[0]);
}

#[test]
fn a_key_of_the_wrong_length_is_no_pin() {
    let mut keys = PublicKeys::default();
    keys.insert(KeyKind::Ed25519, &[1; 31]);
    assert_eq!((keys.get(KeyKind::Ed25519), keys.device_id()), (None, None));
    keys.insert(KeyKind::Ed25519, &[1; 32]);
    assert_eq!(keys.device_id().unwrap(), "72cd6e8422c407fb6d098690f1130b7d");
    assert_eq!(format!("{keys:?}"), "{2}");
}

#[test]
fn rotation_replaces_only_the_kem_keys() {
    let mut identity = Identity::new("", [1; 32].into());
    identity.rotate_kem_keys();
    let rotated = at_once(Keyring::new(&identity).public_keys(&RustCrypto, &DERIVED)).unwrap();
    let original = keys_of(1, &DERIVED);
    assert_eq!(DERIVED.map(|it| rotated.get(it) == original.get(it)), [true, true, false, false]);
}

#[test]
fn a_stored_device_derives_each_key_once_and_a_throwaway_one_never_repeats() {
    let mut rng = Rng::new(&[1; 32].into());
    let mut keys = |device: &Device, provider: &dyn Provider| {
        at_once(device.keyring(&mut rng).public_keys(provider, &DERIVED)).ok()
    };
    let (stored, throwaway) =
        (Device::stored(&Identity::new("", [1; 32].into())), Device::throwaway(""));
    assert_eq!([stored.is_stored(), throwaway.is_stored()], [true, false]);
    assert_eq!(keys(&stored, &Limited::Refusing), None);
    assert_eq!(keys(&stored, &RustCrypto), Some(keys_of(1, &DERIVED)));
    assert_eq!(keys(&stored.clone(), &Limited::Refusing), Some(keys_of(1, &DERIVED)));
    assert_ne!(keys(&throwaway, &RustCrypto), keys(&throwaway, &RustCrypto));
}

#[test]
fn a_proof_key_is_only_ever_a_handle() {
    let keyring = Keyring::new(&Identity::new("", [1; 32].into()));
    assert!(at_once(keyring.signing_key(&RustCrypto, KeyKind::Proof)).is_err());
    assert!(at_once(keyring.kem_key(&RustCrypto, KeyKind::Proof)).is_err());

    let handle = at_once(RustCrypto.signing_key(Scheme::P256, &[3; 32].into())).unwrap();
    let keyring = keyring.with_signing_key(KeyKind::Proof, handle.clone());
    let held = at_once(keyring.signing_key(&Limited::Refusing, KeyKind::Proof)).unwrap();
    assert!(Rc::ptr_eq(&held, &handle));
}

#[test]
fn a_stranger_who_presents_a_paired_device_s_key_does_not_get_its_id() {
    let mut stranger = record();
    stranger.is_paired = false;
    assert_eq!(Some(record().id()), record().keys().device_id());
    assert_ne!(stranger.id(), record().id());
    assert_eq!(stranger.id().len(), 32);

    // A classic handshake never proves the ML-DSA key, from which the ID comes.
    let mut bench = Bench::new(Policy::default(), stranger.clone());
    bench.admit(Suite::CLASSIC).unwrap();
    bench.ask(|gate, now, report| gate.established(Suite::CLASSIC, now, report));
    let ids: Vec<_> = bench.events.into_iter().map(|event| event.device_id).collect();
    assert_eq!(ids, vec![Some(stranger.id()); 2]);

    assert_eq!(Bench::new(Policy::default(), record_with(&[])).gate.subject().device_id, None);
}
