//! Attacks on `pq1024`, and what the attacker is told.

use std::rc::Rc;
use std::time::Duration;

use skybridge_base::FailureCode::{self, *};
use skybridge_crypto::aead::Cipher;
use skybridge_crypto::provider::{RustCrypto, at_once};
use skybridge_crypto::{Kem, Provider};
use skybridge_handshake::{Device, Identity, Role, Suite};
use skybridge_policy::Family;
use skybridge_testkit::{Actor, Deferred, Run, Simulation, paired};

const CLIENT: Role = Role::Initiator;
const SERVER: Role = Role::Responder;
/// A frame's kind and sequence number.
const HEADER: usize = 2;

pub fn devices() -> (Actor, Actor) {
    let (alice, bob) = paired();
    (Actor { suite: Some(Suite::PQ1024), ..alice }, bob)
}

/// The same bytes each time, unless the simulation changes some.
fn call(simulation: Simulation<'_>) -> Run {
    let (mut alice, mut bob) = devices();
    simulation.by_pairing(&mut alice, &mut bob)
}

/// `side` failed for `cause`, wiped its secrets, and sent the alert that hides that cause.
#[track_caller]
pub fn assert_alerts(run: &Run, side: Role, cause: FailureCode) {
    let trace = run.traces()[side as usize];
    assert_eq!(trace.failure().map(|failure| failure.code), Some(cause));
    assert_eq!(trace.frames().last().unwrap(), b"\x7falert");
    assert_eq!(run.secrets_left, 0);
}

#[test]
fn the_messages_have_the_sizes_of_ml_kem_1024_and_ml_dsa_65_and_no_cached_identity() {
    let run = call(Simulation::default());
    let lens = |role: Role| -> Vec<_> {
        run.traces()[role as usize].frames().iter().map(|it| it.len() - HEADER).collect()
    };
    assert_eq!(lens(SERVER), [1568 + 16 + 3 + 3309, 48]);
    assert_eq!(lens(CLIENT)[1..], [1568 + 3 + 3309, 48]);
}

#[test]
fn each_of_the_four_ciphers_is_a_suite_that_rekeys_with_ml_kem_1024() {
    let suites: Vec<_> = Suite::all().filter(|suite| suite.family() == Family::Pq1024).collect();
    let ciphers: Vec<_> = suites.iter().map(|suite| suite.cipher()).collect();
    assert_eq!(ciphers, [Cipher::Aes256Gcm, Cipher::Aes256GcmSiv, Cipher::Ascon, Cipher::DeoxysII]);
    assert!(suites.iter().all(|suite| suite.rekeying_kem() == Kem::MlKem1024));
}

#[test]
fn g4_a_replayed_hello_is_refused_in_either_direction() {
    let (mut alice, mut bob) = devices();
    let recorded = Simulation::default().by_pairing(&mut alice, &mut bob);
    let replaying = |from: Role| {
        let frames = recorded.traces()[from as usize].frames();
        Simulation::default().altering(from, 0, move |it| it.frame = frames[0].into())
    };
    assert_alerts(&replaying(CLIENT).by_pairing(&mut alice, &mut bob), SERVER, ReplayDetected);
    let run = replaying(SERVER).by_pairing(&mut alice, &mut bob);
    assert_alerts(&run, CLIENT, SignatureVerificationFailed);
    assert_eq!(run.initiator.frames().len(), 2, "nothing was encapsulated to the old key");
}

#[test]
fn a_substituted_kem_key_or_ciphertext_is_refused() {
    let key = at_once(RustCrypto.kem_key(Kem::MlKem1024, &[9; 64])).unwrap();
    let substituting = |from, index, value: &[u8]| {
        call(Simulation::default().altering(from, index, |it| {
            it.frame[HEADER..][..value.len()].copy_from_slice(value);
        }))
    };
    let run = substituting(SERVER, 0, key.public());
    assert_alerts(&run, CLIENT, SignatureVerificationFailed);
    assert_eq!(run.initiator.frames().len(), 2, "nothing was encapsulated to that key");

    let honest = call(Simulation::default());
    let servers_key = &honest.responder.frames()[0][HEADER..][..1568];
    let sent = at_once(RustCrypto.encapsulate(Kem::MlKem1024, servers_key, &[9; 32])).unwrap();
    assert_alerts(&substituting(CLIENT, 1, &sent.ciphertext), SERVER, SignatureVerificationFailed);
}

#[test]
fn nothing_that_a_side_sends_can_be_reflected_to_it() {
    let honest = call(Simulation::default());
    let [client, server] = honest.traces().map(|trace| trace.frames());
    let reflecting = |from, index, body: &[u8]| {
        call(Simulation::default().altering(from, index, |it| {
            it.frame = [&it.frame[..HEADER], body].concat();
        }))
    };
    assert_alerts(
        &reflecting(SERVER, 1, &client[2][HEADER..]),
        CLIENT,
        SignatureVerificationFailed,
    );
    assert_alerts(
        &reflecting(CLIENT, 2, &server[1][HEADER..]),
        SERVER,
        SignatureVerificationFailed,
    );
    // The ServerHello without its hint has the very shape of a ClientKey.
    let as_client_key = [&server[0][HEADER..][..1568], &server[0][HEADER + 1568 + 16..]].concat();
    assert_alerts(&reflecting(CLIENT, 1, &as_client_key), SERVER, SignatureVerificationFailed);

    let (mut alice, _) = devices();
    let run = Simulation::default().by_pairing(&mut alice.clone(), &mut alice);
    assert_eq!(run.failures(), [IdentityMismatch; 2]);
}

#[test]
fn every_failure_shows_the_peer_the_same_alert_and_its_own_user_the_cause() {
    let altering = |from, index, alter: fn(&mut Vec<u8>)| {
        call(Simulation::default().altering(from, index, |it| alter(&mut it.frame)))
    };
    let malformed = altering(SERVER, 0, |frame| frame.truncate(100));
    assert_alerts(&malformed, CLIENT, ProtocolViolation);
    assert_alerts(&altering(CLIENT, 1, |frame| frame[0] = 1), SERVER, ProtocolViolation);
    assert_alerts(&altering(CLIENT, 2, |frame| frame[9] ^= 1), SERVER, SignatureVerificationFailed);
    let late = Simulation::default().altering(SERVER, 0, |it| it.delay = Duration::from_secs(60));
    assert_alerts(&call(late), CLIENT, Timeout);

    let (mut alice, mut bob) = devices();
    let mut reset = bob.clone();
    reset.device = Device::stored(&Identity::new("reset", [9; 32].into()));
    assert_alerts(
        &Simulation::default().by_pairing(&mut alice, &mut reset),
        CLIENT,
        IdentityMismatch,
    );
    bob.provider = Rc::new(Deferred { broken: Some(Kem::MlKem1024.into()) });
    let run = Simulation::default().by_pairing(&mut alice, &mut bob);
    assert_alerts(&run, SERVER, PqcProviderUnavailable);

    assert_eq!(run.initiator.failure(), malformed.responder.failure());
    assert!(run.initiator.failure().unwrap().message.contains("what the other side shows"));
}

#[test]
fn a_device_that_does_not_accept_the_suite_says_so() {
    let (mut alice, bob) = devices();
    let mut bob = Actor { suite: Some(Suite::XWING_FS), ..bob };
    let run = Simulation::default().by_pairing(&mut alice, &mut bob);
    assert_eq!(run.failures(), [SuiteNotSupported; 2]);
}
