//! The fault scenarios of the Compass paper's Tables 5 and 7.

use std::rc::Rc;
use std::time::Duration;

use skybridge_base::{FailureCode, Time};
use skybridge_crypto::provider::{Pending, RustCrypto, at_once};
use skybridge_crypto::{Scheme, Secret, SigningKey, live_secrets};
use skybridge_handshake::{Device, EventKind, Mode, Role, Step, Suite, TIMEOUT};
use skybridge_policy::{KeyKind, Keyring};
use skybridge_testkit::{Actor, Conditions, Deferred, Dice, Run, Simulation, is_thorough, paired};

const HOP: Duration = Duration::from_millis(20);

/// Runs a scenario under both policies, on each post-quantum Compass suite in turn.
fn repeat(scenario: impl Fn(&mut Dice, &mut Actor, &mut Actor) -> Run, check: impl Fn(&Run)) {
    let (alice, bob) = paired();
    let suites = Suite::automatic().filter(|suite| suite.is_post_quantum()).collect::<Vec<_>>();
    for mode in [Mode::Default, Mode::Strict] {
        for seed in 0..if is_thorough() { 1000 } else { 24 } {
            let secrets = live_secrets();
            {
                let [mut alice, mut bob] = [&alice, &bob].map(|actor| Actor {
                    mode,
                    connections: seed + 1,
                    replays: Default::default(),
                    ..actor.clone()
                });
                // Not through `suite`, since naming one would by itself rule out a fallback.
                let suite = suites[seed as usize % suites.len()];
                alice.record().suites = vec![suite.id(), Suite::CLASSIC.id()];

                let run = scenario(&mut Dice::new(seed), &mut alice, &mut bob);
                assert_eq!(run.secrets_left, 0, "{mode}, seed {seed}");
                run.traces().map(|trace| &trace.steps).into_iter().for_each(|it| ends_once(it));
                check(&run);
            }
            assert_eq!(live_secrets(), secrets, "{mode}, seed {seed}");
        }
    }
}

fn ends_once(steps: &[Step]) {
    let ends = steps.iter().filter(|step| matches!(step, Step::Established(_) | Step::Failed(_)));
    assert_eq!(ends.count(), 1);
}

fn network() -> Simulation<'static> {
    Simulation::over(Conditions { delay: HOP, ..Conditions::default() }, 0)
}

/// MessageA, MessageB or the responder's Finished: without any of them, neither side succeeds.
fn essential_frame(dice: &mut Dice) -> (Role, usize) {
    [(Role::Initiator, 0), (Role::Responder, 0), (Role::Responder, 1)][dice.below(3)]
}

fn is_established_quietly(run: &Run) {
    assert!(run.sessions()[0].post_quantum);
    for trace in run.traces() {
        assert_eq!(trace.count(EventKind::HandshakeFailed), 0);
        assert_eq!(trace.count(EventKind::CryptoDowngrade), 0);
    }
}

fn fails_once_without_downgrade(run: &Run) {
    run.failures();
    for trace in run.traces() {
        assert_eq!(trace.count(EventKind::HandshakeFailed), 1);
        assert_eq!(trace.count(EventKind::ContextZeroized), 1);
        assert_eq!(trace.count(EventKind::CryptoDowngrade), 0);
    }
}

#[test]
fn reordered() {
    let scenario = |dice: &mut Dice, alice: &mut Actor, bob: &mut Actor| {
        let delay = HOP + dice.up_to(HOP * 10);
        network().altering(Role::Responder, 0, |it| it.delay = delay).by_pairing(alice, bob)
    };
    repeat(scenario, is_established_quietly);
}

#[test]
fn duplicated() {
    let scenario = |dice: &mut Dice, alice: &mut Actor, bob: &mut Actor| {
        network().tampering(|it| it.copies = 2 + dice.below(2)).by_pairing(alice, bob)
    };
    repeat(scenario, is_established_quietly);
}

#[test]
fn delayed_within_the_timeout() {
    let scenario = |dice: &mut Dice, alice: &mut Actor, bob: &mut Actor| {
        let longest = TIMEOUT / 2 - HOP * 2;
        network().tampering(|it| it.delay = dice.up_to(longest)).by_pairing(alice, bob)
    };
    repeat(scenario, is_established_quietly);
}

#[test]
fn dropped() {
    let scenario = |dice: &mut Dice, alice: &mut Actor, bob: &mut Actor| {
        let (from, index) = essential_frame(dice);
        network().altering(from, index, |it| it.copies = 0).by_pairing(alice, bob)
    };
    repeat(scenario, |run| {
        fails_once_without_downgrade(run);
        assert_eq!(run.failures(), [FailureCode::Timeout; 2]);
    });
}

#[test]
fn delayed_past_the_timeout() {
    let scenario = |dice: &mut Dice, alice: &mut Actor, bob: &mut Actor| {
        let ((from, index), delay) = (essential_frame(dice), TIMEOUT + dice.up_to(TIMEOUT));
        network().altering(from, index, |it| it.delay = delay).by_pairing(alice, bob)
    };
    repeat(scenario, fails_once_without_downgrade);
}

#[test]
fn corrupt_header() {
    let scenario = |dice: &mut Dice, alice: &mut Actor, bob: &mut Actor| {
        let (from, index) = essential_frame(dice);
        network()
            .altering(from, index, |it| dice.corrupt(&mut it.frame[..8]))
            .by_pairing(alice, bob)
    };
    repeat(scenario, fails_once_without_downgrade);
}

#[test]
fn corrupt_payload() {
    let scenario = |dice: &mut Dice, alice: &mut Actor, bob: &mut Actor| {
        let (from, index) = essential_frame(dice);
        network()
            .altering(from, index, |it| dice.corrupt(&mut it.frame[8..]))
            .by_pairing(alice, bob)
    };
    repeat(scenario, fails_once_without_downgrade);
}

/// Presents the pinned key and signs with another.
#[derive(Debug)]
struct Forger {
    pinned: Vec<u8>,
    key: Rc<dyn SigningKey>,
}

impl SigningKey for Forger {
    fn public(&self) -> &[u8] {
        &self.pinned
    }

    fn sign<'a>(&'a self, message: &'a [u8], coins: &'a Secret<32>) -> Pending<'a, Vec<u8>> {
        self.key.sign(message, coins)
    }
}

#[test]
fn wrong_signature() {
    use skybridge_crypto::Provider;

    let key = at_once(RustCrypto.signing_key(Scheme::MlDsa65, &[9; 32].into())).unwrap();
    let scenario = |dice: &mut Dice, alice: &mut Actor, bob: &mut Actor| {
        let (forger, victim) =
            if dice.chance(0.5) { (&mut *alice, &mut *bob) } else { (&mut *bob, &mut *alice) };
        let pinned = victim.record().keys().get(KeyKind::MlDsa65).unwrap().to_vec();
        let key = Rc::new(Forger { pinned, key: key.clone() });
        let keyring = Keyring::new(&forger.identity).with_signing_key(KeyKind::MlDsa65, key);
        forger.device = Device::with_keyring("forger", keyring);
        network().by_pairing(alice, bob)
    };
    repeat(scenario, |run| {
        fails_once_without_downgrade(run);
        assert_eq!(run.failures().map(FailureCode::exit_status), [3, 3]);
    });
}

#[test]
fn cancel_racing_a_message() {
    let scenario = |dice: &mut Dice, alice: &mut Actor, bob: &mut Actor| {
        // At the very moment when MessageA or MessageB arrives.
        let (role, hops) = [(Role::Responder, 1), (Role::Initiator, 2)][dice.below(2)];
        network().cancelling(role, Time(0) + HOP * hops).by_pairing(alice, bob)
    };
    repeat(scenario, |run| {
        fails_once_without_downgrade(run);
        assert!(run.failures().contains(&FailureCode::Cancelled));
    });
}

#[test]
fn timeout_racing_a_message() {
    let scenario = |dice: &mut Dice, alice: &mut Actor, bob: &mut Actor| {
        // MessageA or MessageB arrives exactly at the deadline.
        let (from, hops) = [(Role::Initiator, 1), (Role::Responder, 2)][dice.below(2)];
        network().altering(from, 0, |it| it.delay = TIMEOUT - HOP * hops).by_pairing(alice, bob)
    };
    repeat(scenario, fails_once_without_downgrade);
}

#[test]
fn post_quantum_unavailable() {
    let scenario = |_: &mut Dice, alice: &mut Actor, bob: &mut Actor| {
        alice.provider = Rc::new(Deferred { broken: Some(Scheme::MlDsa65.into()) });
        alice.device = Device::stored(&alice.identity);
        network().by_pairing(alice, bob)
    };
    repeat(scenario, |run| {
        if run.initiator.events()[0].policy == Mode::Strict {
            return fails_once_without_downgrade(run);
        }
        assert_eq!(run.sessions()[0].suite, Suite::CLASSIC);
        assert_eq!(run.traces().map(|trace| trace.count(EventKind::CryptoDowngrade)), [1, 1]);
    });
}
