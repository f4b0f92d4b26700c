mod codec;
mod guarantees;
mod vectors;

use std::rc::Rc;

use skybridge_base::{Result, Time};
use skybridge_crypto::provider::{RustCrypto, at_once};
use skybridge_crypto::{Provider, Scheme};
use skybridge_policy::{Gate, Identity, KeyKind, Policy, Side, Suite, TrustRecord};

use super::responder::VerifiedA;
use super::*;

/// One side with its permission to run one suite.
struct End {
    keyring: Keyring,
    attempt: Attempt,
}

/// What an initiator and a responder have once MessageB has been read.
struct Exchanged {
    message_a: Vec<u8>,
    message_b: Vec<u8>,
    initiator: AwaitingFinished,
    responder: AwaitingFinished,
}

fn keyring(seed: u8) -> Keyring {
    Keyring::new(&Identity::new("", [seed; 32].into()))
}

fn ends(suite: Suite) -> [End; 2] {
    ends_with(suite, [keyring(1), keyring(2)])
}

/// An initiator and a responder that have pinned each other.
fn ends_with(suite: Suite, keyrings: [Keyring; 2]) -> [End; 2] {
    [(Role::Initiator, Side::Joiner, 0), (Role::Responder, Side::Maker, 1)].map(
        |(role, side, at)| {
            let kinds = suite.keys(role.opposite());
            let pins = at_once(keyrings[1 - at].public_keys(&RustCrypto, kinds)).unwrap();
            let mut record = TrustRecord::new("peer", pins, [3; 32].into(), side, Time(0));
            record.suites = vec![suite.id()];
            let policy = Policy { suite: Some(suite), ..Policy::default() };
            let mut gate = Gate::new(policy, Rc::new(RustCrypto), record);
            let attempt = match role {
                Role::Initiator => gate.first_attempt(Time(0), &mut drop),
                Role::Responder => gate.admit(suite.id(), Time(0), &mut drop),
            };
            End { keyring: keyrings[at].clone(), attempt: attempt.unwrap() }
        },
    )
}

fn signing_key(scheme: Scheme, seed: &Secret<32>) -> Rc<dyn skybridge_crypto::SigningKey> {
    at_once(RustCrypto.signing_key(scheme, seed)).unwrap()
}

impl End {
    fn party(&self) -> Party<'_> {
        let Self { keyring, attempt } = self;
        Party { provider: &RustCrypto, keyring, attempt }
    }

    fn choices(&self) -> Choices {
        let byte = 10 + self.attempt.role() as u8;
        Choices {
            nonce: [byte; 32],
            kem: [byte; 64].into(),
            box_nonce: [byte; 12],
            signature_coins: [0; 32].into(),
            capabilities: Capabilities::of(self.attempt.offer()),
            policy: PolicyField::of(&self.attempt),
        }
    }

    fn signing_kind(&self) -> KeyKind {
        self.attempt.offer().signature().key_kind()
    }
}

fn exchange([initiator, responder]: &[End; 2], [ours, theirs]: [Choices; 2]) -> Result<Exchanged> {
    at_once(async {
        let (message_a, state) = AwaitingB::start(initiator.party(), ours).await?;
        let verified = VerifiedA::check(responder.party(), &message_a).await?;
        let (message_b, responder) = verified.reply(responder.party(), theirs).await?;
        let initiator = state.receive(initiator.party(), &message_b).await?;
        Ok(Exchanged { message_a, message_b, initiator, responder })
    })
}
