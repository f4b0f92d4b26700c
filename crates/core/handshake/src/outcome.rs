//! How a handshake of any family ends: with its keys confirmed and a proof of possession weighed.

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::kdf::Hash;
use skybridge_crypto::{Label, Scheme, Secret};
use skybridge_policy::{Attempt, CertifiedKey, EventKind, KeyKind, Role};

use crate::negotiation::Context;

/// What every family ends with, once both sides have proved their keys.
#[derive(Debug)]
pub struct Outcome {
    pub secret: Secret<32>,
    /// Covers every message.
    pub transcript: Hash,
    pub proved_possession: bool,
    /// The key with which the peer signed, if that was not the pinned one.
    pub certified: Option<CertifiedKey>,
    /// The length of all messages together.
    pub bytes: usize,
}

/// Our proof of possession for the handshake with this transcript. Empty if we have no such key.
pub async fn prove(context: &mut Context, attempt: &Attempt, transcript: &Hash) -> Result<Vec<u8>> {
    let Some(key) = context.keyring.held_key(KeyKind::Proof) else { return Ok(Vec::new()) };
    key.sign(&proof_message(attempt.role(), transcript), &context.rng.secret()).await
}

/// Verifies and weighs what [`prove`] gave the peer.
pub async fn check_proof(
    context: &Context,
    attempt: &Attempt,
    transcript: &Hash,
    proof: &[u8],
) -> Result<bool> {
    let message = proof_message(attempt.role().opposite(), transcript);
    let is_proved = match attempt.pin(KeyKind::Proof) {
        Ok(key) => context.provider.verify(Scheme::P256, key, &message, proof).await?,
        Err(_) => false,
    };
    weigh_proof(context, attempt, is_proved).map(|()| is_proved)
}

fn proof_message(sender: Role, transcript: &Hash) -> Vec<u8> {
    [Label::PossessionProof.as_bytes(), &[sender as u8], transcript].concat()
}

/// A proof key that was pinned must be proved. The policy may also demand that there be one.
pub fn weigh_proof(context: &Context, attempt: &Attempt, is_proved: bool) -> Result<()> {
    let is_pinned = attempt.pin(KeyKind::Proof).is_ok();
    if is_proved || !(is_pinned || attempt.policy().require_proof) {
        return Ok(());
    }
    context.mailbox.report(context.mailbox.event(EventKind::SecureEnclaveVerificationFailed));
    if is_pinned {
        return Err(attempt.identity_changed());
    }
    Err(Failure::new(
        FailureCode::PolicyRefused,
        "The other device did not prove possession of a pinned hardware key, which this device \
         requires. Pair again from a device that has one.",
    ))
}

/// For a message that does not verify under the keys that this side has reached.
pub fn keys_differ() -> Failure {
    Failure::new(
        FailureCode::SignatureVerificationFailed,
        "The two sides did not reach the same keys, so the handshake was altered or replayed. Try \
         again, and if this repeats, use another relay or network.",
    )
}
