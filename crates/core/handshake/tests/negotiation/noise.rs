//! The rules under which a Noise handshake makes a session.

use std::rc::Rc;
use std::task::Waker;

use skybridge_base::{FailureCode, Time};
use skybridge_crypto::provider::{RustCrypto, at_once};
use skybridge_crypto::{Kem, Label, Rng, kdf};
use skybridge_handshake::noise::{Handshake, Protocol, Variant};
use skybridge_handshake::{
    Assurance, Device, EventKind, Identity, IdentityHiding, Mode, Negotiation, Role, Step, Suite,
    catalogue,
};
use skybridge_policy::{Gate, Policy};
use skybridge_testkit::noise::protocols;
use skybridge_testkit::{Actor, Simulation, paired};

fn suite(name: &str) -> Option<Suite> {
    Some(name.parse().unwrap())
}

#[test]
fn g5_a_strict_policy_on_either_side_refuses_the_classic_variants_alone() {
    let (alice, bob) = paired();
    for (suite, protocol) in protocols(Kem::MlKem768) {
        for strict in [0, 1] {
            let alice = Actor { suite: Some(suite), ..alice.clone() };
            let mut actors =
                [alice, Actor { suite: Some(suite), replays: Default::default(), ..bob.clone() }];
            actors[strict].mode = Mode::Strict;
            let [alice, bob] = &mut actors;
            let run = Simulation::default().by_pairing(alice, bob);
            if protocol.variant == Variant::Classic {
                assert_eq!(run.failures(), [FailureCode::PolicyRefused; 2], "{suite}");
            } else {
                assert_eq!(run.sessions()[0].assurance, Assurance::PqcStrict, "{suite}");
            }
        }
    }
}

#[test]
fn a_classic_variant_is_a_downgrade_for_whoever_did_not_name_it_and_meets_the_floor() {
    let (mut alice, mut bob) = paired();
    alice.suite = suite("noise-xx");
    let run = Simulation::default().by_pairing(&mut alice, &mut bob);
    assert_eq!(run.sessions()[0].assurance, Assurance::LegacyClassic);
    assert_eq!(run.traces().map(|trace| trace.count(EventKind::CryptoDowngrade)), [0, 1]);

    alice.suite = suite("noise-xx-pq");
    Simulation::default().by_pairing(&mut alice, &mut bob).sessions();
    alice.suite = suite("noise-xx");
    let run = Simulation::default().by_pairing(&mut alice, &mut bob);
    assert_eq!(run.failures(), [FailureCode::PolicyRefused; 2]);
}

#[test]
fn g2_a_reset_device_is_refused_whether_its_keys_are_known_or_transmitted() {
    for (name, changed, code) in [
        ("noise-xx-hybrid", 0, FailureCode::IdentityMismatch),
        ("noise-xx-pq", 1, FailureCode::IdentityMismatch),
        ("noise-kk-pq", 0, FailureCode::SignatureVerificationFailed),
        ("noise-nk", 1, FailureCode::SignatureVerificationFailed),
    ] {
        let mut actors: [Actor; 2] = paired().into();
        actors.iter_mut().for_each(|actor| actor.suite = suite(name));
        actors[changed].device = Device::stored(&Identity::new("reset", [9; 32].into()));
        let [alice, bob] = &mut actors;
        let run = Simulation::default().by_pairing(alice, bob);
        assert_eq!(run.failures(), [code; 2], "{name}");
        assert!(run.traces().iter().all(|it| it.failure().unwrap().message.contains("pair again")));
    }
}

#[test]
fn g2_a_caller_cannot_choose_a_pattern_that_skips_its_pinned_key() {
    for name in ["noise-nn-pq", "noise-nk-hybrid", "noise-nx"] {
        let (mut thief, mut bob) = paired();
        thief.device = Device::stored(&Identity::new("thief", [9; 32].into()));
        thief.suite = suite(name);
        let run = Simulation::default().by_pairing(&mut thief, &mut bob);
        assert_eq!(run.failures(), [FailureCode::PolicyRefused; 2], "{name}");
    }
}

/// NN has no static keys, so anyone on the path can answer its first message.
#[test]
fn a_responder_makes_no_session_without_its_own_roles_mac_under_the_pairings_secret() {
    let (mut alice, _) = paired();
    alice.suite = suite("noise-nn-pq");
    let mut gate = Gate::new(Policy::default(), Rc::new(RustCrypto), alice.record().clone());
    let real = *gate.first_attempt(Time(0), &mut |_| {}).unwrap().secret().expose();

    for (secret, role, is_accepted) in [
        (real, Role::Responder, true),
        (real, Role::Initiator, false),
        ([0; 32], Role::Responder, false),
    ] {
        let (record, setup) = (alice.record().clone(), alice.setup(Waker::noop().clone()));
        let mut caller = Negotiation::by_pairing(Role::Initiator, record, setup, Time(0));
        let mut steps = std::iter::from_fn(|| caller.poll(Time(0)));
        let Some(Step::Send(opening)) = steps.find(|it| matches!(it, Step::Send(_))) else {
            panic!("no opening")
        };

        let (protocol, prologue) =
            (Protocol::of(alice.suite.unwrap()).unwrap(), Label::NoisePrologue);
        let mut answerer =
            Handshake::new(&protocol, Role::Responder, prologue.as_bytes(), Default::default())
                .unwrap();
        at_once(answerer.read(&opening[opening.len() - Kem::MlKem768.public_len()..])).unwrap();
        let reply = at_once(answerer.write(&RustCrypto, &mut Rng::new(&[1; 32].into()), &[]));
        let mut transport = answerer.finish().unwrap();
        let key = kdf::derive::<32>(&secret, Label::NoiseConfirmation, &[]);
        let mac = kdf::hmac(key.expose(), &[&[role as u8], &transport.hash]);
        let confirmation = transport.outbound.encrypt(&[], &mac);

        for (sequence, body) in [reply, confirmation].into_iter().enumerate() {
            caller.receive(Time(0), &[&[5, sequence as u8][..], &body.unwrap()].concat());
        }
        let last = std::iter::from_fn(|| caller.poll(Time(0))).last();
        assert_eq!(matches!(last, Some(Step::Established(_))), is_accepted, "{last:?}");
    }
}

#[test]
fn strict_bootstrap_fetches_the_responders_keys() {
    let (mut alice, mut bob) = paired();
    (alice.mode, alice.suite) = (Mode::StrictBootstrap, suite("noise-kk-hybrid"));
    alice.record().forget_kem_keys();
    let run = Simulation::default().by_pairing(&mut alice, &mut bob);
    assert_eq!(run.sessions()[0].assurance, Assurance::BootstrapAssisted);
}

#[test]
fn two_devices_with_stale_keys_recover_by_one_call_each_way() {
    let (mut alice, mut bob) = paired();
    for actor in [&mut alice, &mut bob] {
        (actor.mode, actor.suite) = (Mode::StrictBootstrap, suite("noise-kk-hybrid"));
        actor.record().forget_kem_keys();
    }
    let first = Simulation::default().by_pairing(&mut alice, &mut bob);
    assert_eq!(first.failures(), [FailureCode::SuiteNegotiationFailed; 2]);
    assert_eq!(first.responder.count(EventKind::IdentityMismatch), 0);

    let back = Simulation::default().by_pairing(&mut bob, &mut alice);
    assert_eq!(back.sessions()[0].assurance, Assurance::BootstrapAssisted);
    let again = Simulation::default().by_pairing(&mut alice, &mut bob);
    assert_eq!(again.sessions()[0].assurance, Assurance::PqcStrict);
}

#[test]
fn the_catalogue_shows_what_each_pattern_costs_and_reveals() {
    use IdentityHiding::{Both, Neither, Responder};

    let listings = catalogue(Rc::new(RustCrypto)).unwrap();
    for (name, expected) in [
        ("xwing-fs", (1, 9425, Both)),
        ("classic", (1, 683, Neither)),
        ("pq1024", (2, 9920, Both)),
        ("noise-nn", (1, 32 + 48 + 96, Both)),
        ("noise-xx", (2, 32 + 96 + 64 + 96, Both)),
        ("noise-in", (1, 64 + 48 + 96, Responder)),
        ("noise-ik-pq", (1, 3488 + 2208 + 96, Both)),
        ("noise-kk-hybrid", (1, 4576 + 96, Both)),
    ] {
        let it = listings.iter().find(|listing| listing.name == name).unwrap();
        assert_eq!((it.round_trips, it.handshake_bytes, it.identity_hiding), expected, "{name}");
    }
    let recommended: Vec<_> = listings.iter().filter(|it| it.recommended_for.is_some()).collect();
    assert_eq!(recommended.len(), 4);
    assert!(recommended.iter().all(|it| it.post_quantum && it.forward_secret));
}
