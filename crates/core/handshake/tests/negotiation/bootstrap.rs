use skybridge_base::FailureCode;
use skybridge_crypto::provider::{RustCrypto, at_once};
use skybridge_crypto::{Label, Secret, kdf};
use skybridge_handshake::{Assurance, Device, EventKind, Mode, Role, Suite};
use skybridge_policy::{Gate, KeyKind, Keyring, Policy};
use skybridge_testkit::{Actor, Simulation, paired};

/// Bob has replaced the KEM key that Alice pinned, and both have their floors.
fn after_rotation() -> (Actor, Actor) {
    let (mut alice, mut bob) = paired();
    Simulation::default().by_pairing(&mut alice, &mut bob).sessions();
    bob.identity.rotate_kem_keys();
    bob.device = Device::stored(&bob.identity);
    (alice.mode, bob.mode) = (Mode::StrictBootstrap, Mode::StrictBootstrap);
    alice.suite = Some(Suite::XWING);
    (alice, bob)
}

#[test]
fn a_stale_key_fails_until_this_device_forgets_it_and_then_is_fetched() {
    let (mut alice, mut bob) = after_rotation();
    let stale = Simulation::default().by_pairing(&mut alice, &mut bob);
    assert_eq!(stale.failures(), [FailureCode::SuiteNegotiationFailed; 2]);
    assert!(stale.initiator.failure().unwrap().message.contains("replaced the KEM key"));
    assert_eq!(stale.initiator.count(EventKind::HandshakeFallback), 0);

    alice.record().forget_kem_keys();
    let fetched = Simulation::default().by_pairing(&mut alice, &mut bob);
    let [session, _] = fetched.sessions();
    assert_eq!((session.suite, session.assurance), (Suite::XWING, Assurance::BootstrapAssisted));
    for trace in fetched.traces() {
        let marks = trace.events_of(EventKind::HandshakeFallback);
        assert_eq!(marks.iter().map(|event| event.fallback).collect::<Vec<_>>(), [true, false]);
        assert_eq!(trace.count(EventKind::CryptoDowngrade), 0);
    }

    let direct = Simulation::default().by_pairing(&mut alice, &mut bob);
    assert_eq!(direct.sessions()[0].assurance, Assurance::PqcStrict);
}

#[test]
fn a_key_that_the_pinned_identity_did_not_sign_is_not_taken() {
    let (mut alice, mut bob) = after_rotation();
    alice.record().forget_kem_keys();
    let mut untouched = alice.clone();

    let altered = Simulation::default()
        .altering(Role::Responder, 2, |it| it.frame[100] ^= 1)
        .by_pairing(&mut untouched, &mut Actor { replays: Default::default(), ..bob.clone() });
    assert_eq!(altered.failures(), [FailureCode::ProtocolViolation; 2]);

    // Someone who has broken Ed25519, but not ML-DSA.
    let other = Keyring::new(&Actor::stored("other").identity);
    let key = at_once(other.signing_key(&RustCrypto, KeyKind::MlDsa65)).unwrap();
    let keyring = Keyring::new(&bob.identity).with_signing_key(KeyKind::MlDsa65, key);
    bob.device = Device::with_keyring("bob", keyring);
    let forged = Simulation::default().by_pairing(&mut alice, &mut bob);
    assert_eq!(forged.failures(), [FailureCode::SignatureVerificationFailed; 2]);

    for actor in [&mut alice, &mut untouched] {
        assert_eq!(actor.record().keys().get(KeyKind::XWing), None);
    }
}

#[test]
fn neither_a_timeout_nor_a_strict_responder_opens_the_channel() {
    let (mut alice, mut bob) = after_rotation();
    let silent =
        Simulation::default().tampering(|it| it.copies = 0).by_pairing(&mut alice, &mut bob);
    assert_eq!(silent.failures(), [FailureCode::Timeout; 2]);
    assert_eq!(silent.initiator.count(EventKind::HandshakeFallback), 0);

    alice.record().forget_kem_keys();
    bob.mode = Mode::Strict;
    let refused = Simulation::default().by_pairing(&mut alice, &mut bob);
    assert_eq!(refused.failures(), [FailureCode::PolicyRefused; 2]);
}

#[test]
fn a_preamble_that_names_another_version_or_channel_is_refused() {
    let (mut alice, mut bob) = after_rotation();
    alice.record().forget_kem_keys();
    let gate = Gate::new(Policy::default(), bob.provider.clone(), bob.record().clone());
    let key: Secret<32> = kdf::derive(gate.caller_secret().expose(), Label::Preamble, &[]);

    // After the frame's header, the tag and a length: {0: 1, 1: 0x1001, 2: 1}.
    const PREAMBLE: usize = 2 + 32 + 2;
    let (version, suite) = (PREAMBLE + 2, PREAMBLE + 6);
    let refused = Some(FailureCode::ProtocolViolation);
    for (at, byte, expected) in [(version, 1, None), (version, 2, refused), (suite, 2, refused)] {
        let mut bob = Actor { replays: Default::default(), ..bob.clone() };
        let run = Simulation::default()
            .altering(Role::Initiator, 0, |it| {
                it.frame[at] = byte;
                let tag = kdf::hmac(key.expose(), &[&it.frame[34..]]);
                it.frame[2..34].copy_from_slice(&tag);
            })
            .by_pairing(&mut alice.clone(), &mut bob);
        assert_eq!(run.responder.failure().map(|failure| failure.code), expected);
        assert_eq!(run.responder.frames().len() == 1, expected.is_some(), "only the refusal");
    }
}
