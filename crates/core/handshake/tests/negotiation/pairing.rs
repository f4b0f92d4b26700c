use std::rc::Rc;

use skybridge_base::{FailureCode, Time};
use skybridge_crypto::provider::Limited;
use skybridge_handshake::{Device, EventKind, Grant, Identity, Mode, Role, Step, Suite};
use skybridge_policy::{KeyKind, Origin, Severity};
use skybridge_testkit::{Actor, Run, Simulation, paired};

fn call(initiator: &mut Actor, responder: &mut Actor) -> Run {
    Simulation::default().by_pairing(initiator, responder)
}

fn saves(run: &Run) -> [usize; 2] {
    run.traces().map(|it| it.steps.iter().filter(|step| matches!(step, Step::Save(_))).count())
}

#[test]
fn stored_devices_pair_with_no_grants_and_one_fingerprint() {
    let (mut alice, mut bob) = (Actor::stored("alice"), Actor::stored("bob"));
    for actor in [&mut alice, &mut bob] {
        actor.code = actor.code.clone().with_secret(&[1; 32].into());
    }
    let run = Simulation::default().by_code(&mut alice, &mut bob);
    assert_eq!(saves(&run), [1, 1]);
    for (session, record) in run.sessions().into_iter().zip([alice.record(), bob.record()]) {
        assert!(session.peer.paired && session.peer.grants.is_empty());
        assert_eq!(
            (&session.peer.id, &session.peer.fingerprint),
            (&record.id(), &record.fingerprint())
        );
        assert!(record.has_post_quantum_floor());
        assert_eq!(record.origin, Origin::Link);
    }
    assert_eq!(paired().0.record().origin, Origin::Code);
}

#[test]
fn nothing_is_stored_unless_both_mean_to_pair_and_a_session_follows() {
    let run = Simulation::default().by_code(&mut Actor::stored("a"), &mut Actor::throwaway("b"));
    assert_eq!((saves(&run), run.sessions().map(|it| it.peer.paired)), ([0, 0], [false; 2]));

    let mut classic = Actor { provider: Rc::new(Limited::ClassicOnly), ..Actor::stored("a") };
    let mut strict = Actor { mode: Mode::Strict, ..Actor::stored("b") };
    let run = Simulation::default().by_code(&mut classic, &mut strict);
    assert_eq!((saves(&run), run.failures()), ([0, 0], [FailureCode::PolicyRefused; 2]));
}

#[test]
fn either_device_can_call_with_any_suite_and_each_session_is_new() {
    let mut roots = std::collections::HashSet::new();
    let (mut alice, mut bob) = paired();
    bob.record().grants.allow(Grant::Files);
    for suite in Suite::all() {
        for _ in 0..2 {
            std::mem::swap(&mut alice, &mut bob);
            alice.record().reset_post_quantum_floor();
            bob.record().reset_post_quantum_floor();
            let is_keyless = suite.keys(skybridge_handshake::Role::Initiator).is_empty();
            (alice.suite, bob.suite) = (Some(suite), is_keyless.then_some(suite));
            let run = call(&mut alice, &mut bob);
            let [initiator, responder] = run.sessions();
            assert_eq!(initiator.suite, suite);
            assert_eq!(
                [&initiator.peer.grants[..], &responder.peer.grants].concat(),
                [Grant::Files]
            );
            assert!(roots.insert(*initiator.root.expose()) && roots.insert(initiator.binding));
        }
    }
}

#[test]
fn the_default_suite_shows_an_observer_nothing_that_recurs() {
    let (mut alice, mut bob) = paired();
    let [first, second] = [(); 2].map(|()| call(&mut alice, &mut bob));
    for (first, second) in first.traces().into_iter().zip(second.traces()) {
        let (first, second) = (first.frames().concat(), second.frames().concat());
        let windows: std::collections::HashSet<_> = first.windows(24).collect();
        assert!(!second.windows(24).any(|window| windows.contains(window)));
    }
}

#[test]
fn g2_a_changed_identity_is_refused_with_an_explanation() {
    for (suite, changed) in
        [Suite::XWING_FS, Suite::CLASSIC].into_iter().flat_map(|it| [(it, 0), (it, 1)])
    {
        let mut actors: [Actor; 2] = paired().into();
        actors[0].suite = Some(suite);
        actors[changed].device = Device::stored(&Identity::new("reset", [9; 32].into()));
        let [alice, bob] = &mut actors;
        let run = call(alice, bob);
        assert_eq!((run.failures(), saves(&run)), ([FailureCode::IdentityMismatch; 2], [0, 0]));
        assert!(run.traces().iter().all(|it| it.failure().unwrap().message.contains("pair again")));
        assert_eq!(
            run.traces().map(|it| it.count(EventKind::IdentityMismatch)).iter().sum::<usize>(),
            1
        );
    }
}

#[test]
fn g8_a_failure_is_reported_before_it_takes_effect() {
    let (mut alice, mut bob) = paired();
    // The same two devices, but an earlier pairing.
    alice.record = None;
    Simulation::default().by_code(&mut alice, &mut Actor::stored("bob")).sessions();

    let run = call(&mut alice, &mut bob);
    let outline = run.responder.steps[1..].iter().map(|step| match step {
        Step::Event(event) => format!("{:?} {:?}", event.kind, event.reason),
        Step::Send(frame) => String::from_utf8_lossy(&frame[1..]).into_owned(),
        _ => "end".into(),
    });
    assert_eq!(
        outline.collect::<Vec<_>>(),
        [
            "IdentityMismatch Some(IdentityMismatch)",
            "HandshakeFailed Some(IdentityMismatch)",
            "identityMismatch",
            "ContextZeroized None",
            "end"
        ]
    );
    let alarm = run.responder.events()[1];
    assert_eq!(
        (alarm.severity, alarm.device_id.clone()),
        (Severity::High, Some(bob.record().id()))
    );
    assert!(run.responder.failure().unwrap().message.contains("\"alice\""));
}

#[test]
fn g4_a_replay_is_named_while_it_is_remembered_and_makes_no_session_after() {
    let (mut alice, mut bob) = paired();
    let recorded = call(&mut alice, &mut bob);
    for (time, expected) in [
        (299_999, FailureCode::ReplayDetected),
        (300_000, FailureCode::SignatureVerificationFailed),
    ] {
        let mut bob = bob.clone();
        let setup = bob.setup(std::task::Waker::noop().clone());
        let (record, now) = (bob.record().clone(), Time(time));
        let mut responder =
            skybridge_handshake::Negotiation::by_pairing(Role::Responder, record, setup, now);
        recorded.initiator.frames().iter().for_each(|frame| responder.receive(now, frame));
        let Some(Step::Failed(failure)) = std::iter::from_fn(|| responder.poll(now)).last() else {
            panic!("the replay did not fail");
        };
        assert_eq!(failure.code, expected);
    }
}

#[test]
fn g6_nothing_that_is_received_or_withheld_causes_a_fallback() {
    for forged in ["suiteNotSupported", "suiteNegotiationFailed", "pqcProviderUnavailable", ""] {
        let (mut alice, mut bob) = paired();
        let run = Simulation::default()
            .altering(Role::Responder, 0, |it| {
                it.frame = [b"\x7f", forged.as_bytes()].concat();
                it.copies = usize::from(!forged.is_empty());
            })
            .by_pairing(&mut alice, &mut bob);
        run.failures();
        let kinds: Vec<_> = run.initiator.events()[1..].iter().map(|event| event.kind).collect();
        assert_eq!(kinds, [EventKind::HandshakeFailed, EventKind::ContextZeroized]);
        assert_eq!(run.initiator.frames().len(), if forged.is_empty() { 2 } else { 1 });
    }
}

#[test]
fn a_fallback_is_reported_and_saved_before_anything_is_sent_and_then_cools_down() {
    let (mut alice, mut bob) = paired();
    alice.provider = Rc::new(Limited::ClassicOnly);
    let mut call_at =
        |time| Simulation::default().starting_at(Time(time)).by_pairing(&mut alice, &mut bob);

    let first = call_at(0);
    assert_eq!(first.sessions()[0].suite, Suite::CLASSIC);
    let [_, Step::Event(event), Step::Save(_), Step::Send(_), ..] = &first.initiator.steps[..]
    else {
        panic!("{:?}", first.initiator.steps);
    };
    assert_eq!(event.kind, EventKind::CryptoDowngrade);

    let second = call_at(100_000);
    assert_eq!(second.failures(), [FailureCode::PolicyRefused; 2]);
    assert_eq!(second.initiator.events_of(EventKind::HandshakeFailed)[0].cooldown_left, 200_000);
    call_at(300_000).sessions();
}

#[test]
fn the_floor_holds_on_whichever_side_has_it() {
    let (mut alice, mut bob) = paired();
    call(&mut alice, &mut bob).sessions();
    alice.suite = Some(Suite::CLASSIC);
    for reset in 0..2 {
        let mut actors = [alice.clone(), bob.clone()];
        actors[reset].record().reset_post_quantum_floor();
        let [alice, bob] = &mut actors;
        let run = call(alice, bob);
        assert_eq!(run.failures(), [FailureCode::PolicyRefused; 2]);
        let advice = run.traces()[1 - reset].failure().unwrap().advice.clone();
        assert_eq!(advice, Some(skybridge_base::Advice::ResetFloor));
    }
}

#[test]
fn a_classic_only_device_pairs_without_post_quantum_keys() {
    let mut old = Actor { provider: Rc::new(Limited::ClassicOnly), ..Actor::stored("old") };
    let mut new = Actor::stored("new");
    Simulation::default().by_code(&mut old, &mut new).sessions();
    assert_eq!(new.record().keys().get(KeyKind::MlDsa65), None);
    assert!(!new.record().has_post_quantum_floor());
    new.mode = Mode::Strict;
    assert_eq!(call(&mut new, &mut old).failures(), [FailureCode::SuiteNotSupported; 2]);
}

#[test]
fn a_pairing_needs_the_stored_identity() {
    let (mut alice, mut bob) = paired();
    alice.device = Device::throwaway("alice");
    assert_eq!(call(&mut alice, &mut bob).failures(), [FailureCode::Usage, FailureCode::PeerLeft]);
}
