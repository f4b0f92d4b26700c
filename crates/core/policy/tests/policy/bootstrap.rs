use skybridge_base::FailureCode::*;
use skybridge_policy::{Assurance, EventKind, KeyKind, Mode, Suite, TrustRecord};

use crate::support::{Bench, DERIVED, keys_of, policy, record, record_with, verdict};

fn stale() -> TrustRecord {
    let mut record = record();
    record.forget_kem_keys();
    record
}

fn bench(mode: Mode, record: TrustRecord) -> Bench {
    Bench::new(policy(mode, Some(Suite::XWING)), record)
}

#[test]
fn one_classic_channel_fetches_the_missing_key_and_pins_nothing_else() {
    let mut bench = bench(Mode::StrictBootstrap, stale());
    let attempt = bench.first().unwrap();
    assert_eq!((attempt.suite(), attempt.fetches_keys_for()), (Suite::CLASSIC, Some(Suite::XWING)));

    let fetched = keys_of(9, &DERIVED);
    bench.ask(|gate, now, report| gate.keys_fetched(Suite::XWING, &fetched, now, report));
    let pins = bench.gate.record().keys().clone();
    assert_eq!(pins.get(KeyKind::XWing), fetched.get(KeyKind::XWing));
    assert_eq!(pins.get(KeyKind::MlKem768), None);
    assert_eq!(pins.device_id(), Some(stale().id()));

    assert_eq!(verdict(bench.first()), Ok(Suite::XWING));
    let label = bench.ask(|gate, now, report| gate.established(Suite::XWING, now, report));
    assert_eq!(label, Assurance::BootstrapAssisted);
    let marks: Vec<_> =
        bench.events.iter().map(|it| (it.kind, it.fallback, it.suite_id.unwrap())).collect();
    assert_eq!(
        marks,
        [
            (EventKind::HandshakeFallback, true, 0x1001),
            (EventKind::HandshakeFallback, false, 0x1001),
            (EventKind::SessionEstablished, false, 0x0001),
        ]
    );
}

#[test]
fn a_fetch_that_brings_nothing_is_not_repeated() {
    let mut bench = bench(Mode::StrictBootstrap, stale());
    bench.first().unwrap();
    bench
        .ask(|gate, now, report| gate.keys_fetched(Suite::XWING, &Default::default(), now, report));
    assert_eq!(verdict(bench.first()), Err(SuiteNegotiationFailed));
}

#[test]
fn the_channel_needs_the_mode_a_pairing_and_both_signing_keys() {
    let mut unpaired = stale();
    unpaired.is_paired = false;
    for mut bench in [
        bench(Mode::Default, stale()),
        bench(Mode::Strict, stale()),
        bench(Mode::StrictBootstrap, unpaired),
        bench(Mode::StrictBootstrap, record_with(&[KeyKind::Ed25519])),
        bench(Mode::StrictBootstrap, record_with(&[KeyKind::MlDsa65])),
    ] {
        assert_eq!((verdict(bench.first()), bench.kinds()), (Err(SuiteNegotiationFailed), vec![]));
    }
}

#[test]
fn a_responder_serves_one_fetch_and_then_only_post_quantum() {
    for mode in [Mode::Default, Mode::StrictBootstrap] {
        let mut bench = Bench::new(policy(mode, None), record());
        for keyless in [Suite::XWING_FS, Suite::CLASSIC] {
            assert_eq!(verdict(bench.admit_fetch(keyless)), Err(PolicyRefused));
        }
        assert_eq!(verdict(bench.admit_fetch(Suite::MLKEM768)), Ok(Suite::CLASSIC));
        assert!(bench.gate.subject().fallback);
        assert_eq!(verdict(bench.admit_fetch(Suite::MLKEM768)), Err(PolicyRefused));
        assert_eq!(verdict(bench.admit(Suite::CLASSIC)), Err(PolicyRefused));
        assert_eq!(verdict(bench.admit(Suite::MLKEM768)), Ok(Suite::MLKEM768));
    }
    assert_eq!(
        verdict(bench(Mode::Strict, record()).admit_fetch(Suite::XWING)),
        Err(PolicyRefused)
    );
}
