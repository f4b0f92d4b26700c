//! The SkyBridge Compass handshake (Li and Liu): the three published suites, byte for byte, and
//! `xwing-fs`, which has the same four messages.
//!
//! ```text
//! initiator → responder   MessageA
//! responder → initiator   MessageB, Finished
//! initiator → responder   Finished
//! ```

mod credentials;
mod exchange;
mod fields;
mod initiator;
mod message;
mod responder;
mod schedule;
#[cfg(test)]
mod tests;
mod veil;

pub use fields::{Capabilities, IdentityField, PolicyField, Tier};
pub(crate) use initiator::AwaitingB;
pub use message::{Finished, KeyShare, MessageA, MessageB};
pub use schedule::{SessionKeys, Transcript};
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::{Provider, Secret, aead};
use skybridge_policy::{Attempt, Keyring, Role};

use crate::negotiation::{Context, Kind};
use crate::outcome::{Outcome, keys_differ, weigh_proof};

/// One side of one handshake.
#[derive(Clone, Copy)]
struct Party<'a> {
    provider: &'a dyn Provider,
    keyring: &'a Keyring,
    attempt: &'a Attempt,
}

/// Everything that a side chooses for its message, drawn up front so that vectors can fix it.
struct Choices {
    nonce: [u8; 32],
    /// The seed of an ephemeral key, or the coins of an encapsulation.
    kem: Secret<64>,
    box_nonce: aead::Nonce,
    signature_coins: Secret<32>,
    capabilities: Capabilities,
    policy: PolicyField,
}

/// A side that has its keys and awaits the peer's Finished.
#[derive(Debug)]
struct AwaitingFinished {
    keys: SessionKeys,
    proved_possession: bool,
    /// The length of MessageA and MessageB.
    bytes: usize,
}

pub(crate) async fn open(context: &mut Context, attempt: &Attempt) -> Result<(Vec<u8>, AwaitingB)> {
    let choices = Choices::draw(context, attempt);
    AwaitingB::start(Party::new(context, attempt), choices).await
}

pub(crate) async fn finish(
    context: &Context,
    attempt: &Attempt,
    state: AwaitingB,
) -> Result<Outcome> {
    let mailbox = &context.mailbox;
    let message_b = mailbox.receive(Kind::Handshake).await?;
    let state = state.receive(Party::new(context, attempt), &message_b).await?;
    weigh_proof(context, attempt, state.proved_possession)?;

    let ours = state.keys.finished(Role::Initiator).encode();
    let outcome = state.receive(Role::Responder, &mailbox.receive(Kind::Handshake).await?)?;
    mailbox.send(Kind::Handshake, &ours);
    Ok(outcome)
}

pub(crate) async fn answer(
    context: &mut Context,
    attempt: &Attempt,
    first: &[u8],
) -> Result<Outcome> {
    let choices = Choices::draw(context, attempt);
    let party = Party::new(context, attempt);
    let offer = responder::VerifiedA::check(party, first).await?;
    weigh_proof(context, attempt, offer.proved_possession)?;
    let (message_b, state) = offer.reply(party, choices).await?;

    let mailbox = &context.mailbox;
    mailbox.send(Kind::Handshake, &message_b);
    mailbox.send(Kind::Handshake, &state.keys.finished(Role::Responder).encode());
    state.receive(Role::Initiator, &mailbox.receive(Kind::Handshake).await?)
}

impl<'a> Party<'a> {
    fn new(context: &'a Context, attempt: &'a Attempt) -> Self {
        Self { provider: &*context.provider, keyring: &context.keyring, attempt }
    }
}

impl Choices {
    fn draw(context: &mut Context, attempt: &Attempt) -> Self {
        Self {
            nonce: context.rng.array(),
            kem: context.rng.secret(),
            box_nonce: context.rng.array(),
            signature_coins: context.rng.secret(),
            capabilities: Capabilities::of(attempt.offer()),
            policy: PolicyField::of(attempt),
        }
    }
}

impl AwaitingFinished {
    fn receive(self, sender: Role, message: &[u8]) -> Result<Outcome> {
        if Finished::decode(message)? != self.keys.finished(sender) {
            return Err(keys_differ());
        }
        Ok(Outcome {
            secret: self.keys.joined(),
            transcript: self.keys.transcript_hash,
            proved_possession: self.proved_possession,
            certified: None,
            bytes: self.bytes + 2 * message.len(),
        })
    }
}

fn negotiation_failed(what: &str) -> Failure {
    let message = format!("The other side {what}. Check that both sides run a current SkyBridge.");
    Failure::new(FailureCode::SuiteNegotiationFailed, message)
}

/// A `u16` length and the bytes.
fn vec16(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16).to_le_bytes(), bytes].concat()
}
