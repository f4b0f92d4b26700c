//! Noise, PQNoise and hybrid Noise (Renckens, Rønne, Großschädl and Ryan).
//!
//! [`Handshake`] is the protocol itself. A suite runs it with the pinned keys and empty payloads,
//! and then each side confirms, starting with the one that sent the last message. Many patterns
//! leave a side unauthenticated, so it is the confirmations that make a session.

mod handshake;
mod pattern;
mod protocol;
mod symmetric;

pub use handshake::{Handshake, StaticKeys, Transport};
pub use protocol::Protocol;
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::{Label, equal};
use skybridge_policy::{Attempt, KeyKind, Role, StaticKey};
pub use skybridge_policy::{NoisePattern as Pattern, NoiseVariant as Variant};
pub use symmetric::{Cipher, CipherState};

use crate::negotiation::{Context, Kind};
use crate::outcome::{self, Outcome};

/// A suite's handshake under way.
pub(crate) struct Exchange {
    handshake: Handshake,
    /// Whether a stale pin would show only as a message that does not open.
    has_known_keys: bool,
    bytes: usize,
}

pub(crate) async fn open(context: &mut Context, attempt: &Attempt) -> Result<(Vec<u8>, Exchange)> {
    let mut exchange = Exchange::new(context, attempt).await?;
    Ok((exchange.write(context).await?, exchange))
}

pub(crate) async fn answer(
    context: &mut Context,
    attempt: &Attempt,
    first: &[u8],
) -> Result<Outcome> {
    let mut exchange = Exchange::new(context, attempt).await?;
    exchange.read(attempt, first).await?;
    exchange.finish(context, attempt).await
}

impl Exchange {
    async fn new(context: &Context, attempt: &Attempt) -> Result<Self> {
        let (suite, role) = (attempt.suite(), attempt.role());
        let protocol = Protocol::of(suite).ok_or_else(|| {
            Failure::new(FailureCode::Internal, format!("{suite} is not a Noise suite."))
        })?;
        let mut statics = <[StaticKeys; 2]>::default();
        for (keys, kind) in statics.iter_mut().zip([KeyKind::NoiseX25519, KeyKind::NoiseMlKem768]) {
            if suite.keys(role).contains(&kind) {
                keys.ours = Some(context.keyring.kem_key(&*context.provider, kind).await?);
            }
            if suite.keys(role.opposite()).contains(&kind) {
                keys.pin = Some(attempt.pin(kind)?.into());
            }
        }
        let is_known = |role| protocol.pattern.static_key(role) == StaticKey::K;
        Ok(Self {
            handshake: Handshake::new(&protocol, role, Label::NoisePrologue.as_bytes(), statics)?,
            has_known_keys: is_known(Role::Initiator) || is_known(Role::Responder),
            bytes: 0,
        })
    }

    /// Runs the remaining messages and both confirmations.
    pub async fn finish(mut self, context: &mut Context, attempt: &Attempt) -> Result<Outcome> {
        let mailbox = context.mailbox.clone();
        while !self.handshake.is_finished() {
            if self.handshake.is_our_turn() {
                mailbox.send(Kind::Handshake, &self.write(context).await?);
            } else {
                self.read(attempt, &mailbox.receive(Kind::Handshake).await?).await?;
            }
        }

        let confirms_first = !self.handshake.is_our_turn();
        let Transport { hash, secret, mut outbound, mut inbound } = self.handshake.finish()?;
        let proof = outcome::prove(context, attempt, &hash).await?;
        let mac = confirmation(attempt, attempt.role(), &hash);
        let ours = outbound.encrypt(&[], &[&mac[..], &proof].concat())?;
        if confirms_first {
            mailbox.send(Kind::Handshake, &ours);
        }

        let theirs = mailbox.receive(Kind::Handshake).await?;
        let plaintext = inbound.decrypt(&[], &theirs)?;
        let expected = confirmation(attempt, attempt.role().opposite(), &hash);
        let parts = plaintext.split_at_checked(expected.len());
        let (_, proof) =
            parts.filter(|it| equal(it.0, &expected)).ok_or_else(outcome::keys_differ)?;
        let proved_possession = outcome::check_proof(context, attempt, &hash, proof).await?;
        if !confirms_first {
            mailbox.send(Kind::Handshake, &ours);
        }

        let bytes = self.bytes + ours.len() + theirs.len();
        Ok(Outcome { secret, transcript: hash, proved_possession, certified: None, bytes })
    }

    async fn write(&mut self, context: &mut Context) -> Result<Vec<u8>> {
        let message = self.handshake.write(&*context.provider, &mut context.rng, &[]).await?;
        self.bytes += message.len();
        Ok(message)
    }

    async fn read(&mut self, attempt: &Attempt, message: &[u8]) -> Result<()> {
        self.bytes += message.len();
        match self.handshake.read(message).await {
            Ok(payload) if payload.is_empty() => Ok(()),
            Ok(_) => Err(Failure::violation("a Noise message with a payload")),
            Err(failure) => Err(match failure.code {
                FailureCode::IdentityMismatch => attempt.identity_changed(),
                FailureCode::SignatureVerificationFailed if self.has_known_keys => {
                    let advice = "If either device was reset, revoke the pairing and pair again.";
                    Failure::new(failure.code, format!("{failure} {advice}"))
                }
                _ => failure,
            }),
        }
    }
}

/// Shows that the sender holds the pairing's secret, and took part in this very handshake.
fn confirmation(attempt: &Attempt, sender: Role, hash: &Hash) -> Hash {
    let key = kdf::derive::<32>(attempt.secret().expose(), Label::NoiseConfirmation, &[]);
    kdf::hmac(key.expose(), &[&[sender as u8], hash])
}
