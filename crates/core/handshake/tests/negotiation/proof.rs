//! Keys that are held outside the core: proof of possession, and legacy P-256 identities.

use std::rc::Rc;

use skybridge_base::FailureCode;
use skybridge_crypto::provider::{Pending, RustCrypto, at_once};
use skybridge_crypto::{Provider, Scheme, Secret, SigningKey};
use skybridge_handshake::{Device, EventKind, Suite};
use skybridge_policy::{KeyKind, Keyring};
use skybridge_testkit::{Actor, Simulation, paired};

fn p256(seed: u8) -> Rc<dyn SigningKey> {
    at_once(RustCrypto.signing_key(Scheme::P256, &[seed; 32].into())).unwrap()
}

fn holding(name: &str, kind: KeyKind, key: Rc<dyn SigningKey>) -> Actor {
    let actor = Actor::stored(name);
    let keyring = Keyring::new(&actor.identity).with_signing_key(kind, key);
    Actor { device: Device::with_keyring(name, keyring), ..actor }
}

fn paired_with_proofs() -> [Actor; 2] {
    let mut alice = holding("alice", KeyKind::Proof, p256(1));
    let mut bob = holding("bob", KeyKind::Proof, p256(2));
    Simulation::default().by_code(&mut alice, &mut bob).sessions();
    [alice, bob]
}

#[test]
fn a_pinned_proof_is_verified_and_still_fits_in_9600_bytes() {
    let [mut alice, mut bob] = paired_with_proofs();
    (alice.require_proof, bob.require_proof) = (true, true);
    for suite in [Suite::XWING_FS, Suite::MLKEM768, Suite::PQ1024, "noise-nn-pq".parse().unwrap()] {
        (alice.suite, bob.suite) = (Some(suite), Some(suite));
        let run = Simulation::default().by_pairing(&mut alice, &mut bob);
        assert_eq!(run.sessions().map(|it| it.peer.proved_possession), [true; 2]);
        assert!(suite != Suite::XWING_FS || run.sessions()[0].handshake_bytes < 9600);
        assert_eq!(run.initiator.count(EventKind::SecureEnclaveVerificationFailed), 0);
    }
}

#[test]
fn a_wrong_or_missing_proof_ends_the_connection_wherever_a_key_is_pinned() {
    let actors = paired_with_proofs();
    let names = ["alice", "bob"];
    for (cheat, is_required, has_key) in
        [(0, false, true), (1, false, false), (0, true, false), (1, true, true)]
    {
        let mut actors = actors.clone().map(|it| Actor { replays: Default::default(), ..it });
        let with_key = holding(names[cheat], KeyKind::Proof, p256(9));
        actors[cheat].device = if has_key { with_key } else { Actor::stored(names[cheat]) }.device;
        actors[1 - cheat].require_proof = is_required;
        let [alice, bob] = &mut actors;
        let run = Simulation::default().by_pairing(alice, bob);

        assert_eq!(run.traces()[1 - cheat].count(EventKind::SecureEnclaveVerificationFailed), 1);
        assert_eq!(run.failures(), [FailureCode::IdentityMismatch; 2]);
    }
}

#[test]
fn a_proof_key_that_was_not_pinned_at_pairing_proves_nothing() {
    let (mut alice, mut bob) = paired();
    alice.device = holding("alice", KeyKind::Proof, p256(1)).device;
    (alice.suite, bob.require_proof) = (Some(Suite::MLKEM768), true);
    let run = Simulation::default().by_pairing(&mut alice, &mut bob);
    assert_eq!(run.failures(), [FailureCode::PolicyRefused; 2]);
}

/// Presents a key that it does not hold.
#[derive(Debug)]
struct Borrowed(Rc<dyn SigningKey>, Rc<dyn SigningKey>);

impl SigningKey for Borrowed {
    fn public(&self) -> &[u8] {
        self.0.public()
    }

    fn sign<'a>(&'a self, message: &'a [u8], coins: &'a Secret<32>) -> Pending<'a, Vec<u8>> {
        self.1.sign(message, coins)
    }
}

#[test]
fn pairing_pins_only_keys_that_the_device_holds() {
    for kind in [KeyKind::Proof, KeyKind::LegacyP256] {
        let mut bob = Actor::stored("bob");
        let mut thief = holding("thief", kind, Rc::new(Borrowed(p256(1), p256(2))));
        let run = Simulation::default().by_code(&mut thief, &mut bob);
        assert_eq!(run.failures(), [FailureCode::SignatureVerificationFailed; 2]);
        assert!(bob.record.is_none());

        Simulation::default().by_code(&mut holding("owner", kind, p256(1)), &mut bob).sessions();
        assert_eq!(bob.record().keys().get(kind), Some(p256(1).public()));
    }
}

#[test]
fn a_pinned_proof_cannot_be_escaped_by_choosing_another_family() {
    for (name, cheat) in [("noise-nn-pq", 0), ("noise-nx-pq", 1), ("pq1024", 0), ("pq1024", 1)] {
        let mut actors = paired_with_proofs();
        actors.iter_mut().for_each(|actor| actor.suite = name.parse().ok());
        actors[cheat].device = holding(["alice", "bob"][cheat], KeyKind::Proof, p256(9)).device;
        let [alice, bob] = &mut actors;
        let run = Simulation::default().by_pairing(alice, bob);
        let failure = run.traces()[1 - cheat].failure();
        assert_eq!(failure.map(|it| it.code), Some(FailureCode::IdentityMismatch), "{name}");
    }
}
