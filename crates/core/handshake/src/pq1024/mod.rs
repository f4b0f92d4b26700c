//! The ML-KEM-1024 session protocol (Olushola and Meenakshi). The initiator is its client.
//!
//! ```text
//! client → server   ClientHello           nonce, hint
//! server → client   ServerHello           fresh KEM key, hint, identity, signature
//! client → server   ClientKey, Finished   ciphertext, identity, signature
//! server → client   Finished
//! ```

mod identity;
mod schedule;

use skybridge_base::{Reader, Result};
use skybridge_crypto::Kem;
use skybridge_policy::{Attempt, CertifiedKey};

use self::identity::Cached;
use self::schedule::{Keys, Transcript};
use crate::negotiation::{Context, Kind};
use crate::outcome::{self, Outcome};

const KEM: Kem = Kem::MlKem1024;

/// The client, after its hello.
pub(crate) struct AwaitingServerHello {
    nonce: [u8; 32],
    cached: Cached,
    transcript: Transcript,
}

/// A side that has verified the other's signature and holds the keys.
struct AwaitingFinished {
    keys: Keys,
    certified: Option<CertifiedKey>,
    /// Ours, which the server holds back until it has verified the client's.
    finished: Vec<u8>,
    bytes: usize,
}

pub(crate) fn open(
    context: &mut Context,
    attempt: &Attempt,
) -> Result<(Vec<u8>, AwaitingServerHello)> {
    let nonce = context.rng.array();
    let cached = Cached::of(context, attempt, &nonce)?;
    let hello = [&nonce[..], &cached.hint].concat();
    let mut transcript = Transcript::new(attempt);
    transcript.add(&hello);
    Ok((hello, AwaitingServerHello { nonce, cached, transcript }))
}

impl AwaitingServerHello {
    pub async fn finish(self, context: &mut Context, attempt: &Attempt) -> Result<Outcome> {
        let Self { nonce, cached, mut transcript } = self;
        let hello = context.mailbox.receive(Kind::Handshake).await?;
        let mut reader = Reader::new("ServerHello", &hello);
        let (kem_key, hint) = (reader.take(KEM.public_len())?, reader.array()?);
        let certified = cached.verify(context, attempt, &mut transcript, (&hello, reader)).await?;

        let sent = context.provider.fresh_encapsulation(KEM, kem_key, &mut context.rng).await?;
        let client_key =
            identity::sign(context, attempt, &mut transcript, (&nonce, &hint), sent.ciphertext);
        let client_key = client_key.await?;
        let keys = Keys::new(attempt.suite().cipher(), &sent.secret, &transcript);
        let state = AwaitingFinished::new(context, attempt, keys, certified, &transcript).await?;
        context.mailbox.send(Kind::Handshake, &client_key);
        context.mailbox.send(Kind::Handshake, &state.finished);
        state.receive(context, attempt).await
    }
}

pub(crate) async fn answer(
    context: &mut Context,
    attempt: &Attempt,
    first: &[u8],
) -> Result<Outcome> {
    let mut reader = Reader::new("ClientHello", first);
    let (nonce, hint) = (reader.array()?, reader.array()?);
    reader.finish()?;
    let mut transcript = Transcript::new(attempt);
    transcript.add(first);

    let cached = Cached::of(context, attempt, &nonce)?;
    let kem_key = context.provider.fresh_kem_key(KEM, &mut context.rng).await?;
    let hello = [kem_key.public(), &cached.hint].concat();
    let hello = identity::sign(context, attempt, &mut transcript, (&nonce, &hint), hello).await?;
    context.mailbox.send(Kind::Handshake, &hello);

    let client_key = context.mailbox.receive(Kind::Handshake).await?;
    let mut reader = Reader::new("ClientKey", &client_key);
    let ciphertext = reader.take(KEM.ciphertext_len())?;
    let certified = cached.verify(context, attempt, &mut transcript, (&client_key, reader)).await?;
    let shared = kem_key.decapsulate(ciphertext).await?;

    let keys = Keys::new(attempt.suite().cipher(), &shared, &transcript);
    let state = AwaitingFinished::new(context, attempt, keys, certified, &transcript).await?;
    let finished = state.finished.clone();
    let outcome = state.receive(context, attempt).await?;
    context.mailbox.send(Kind::Handshake, &finished);
    Ok(outcome)
}

impl AwaitingFinished {
    async fn new(
        context: &mut Context,
        attempt: &Attempt,
        keys: Keys,
        certified: Option<CertifiedKey>,
        transcript: &Transcript,
    ) -> Result<Self> {
        let proof = outcome::prove(context, attempt, &keys.transcript).await?;
        let finished = keys.seal_finished(attempt.role(), &proof);
        Ok(Self { bytes: transcript.bytes() + finished.len(), keys, certified, finished })
    }

    async fn receive(self, context: &Context, attempt: &Attempt) -> Result<Outcome> {
        let Self { keys, certified, bytes, .. } = self;
        let theirs = context.mailbox.receive(Kind::Handshake).await?;
        let proof = keys.open_finished(attempt.role().opposite(), &theirs);
        let proof = proof.ok_or_else(outcome::keys_differ)?;
        let transcript = keys.transcript;
        Ok(Outcome {
            proved_possession: outcome::check_proof(context, attempt, &transcript, &proof).await?,
            secret: keys.session_secret(),
            transcript,
            certified,
            bytes: bytes + theirs.len(),
        })
    }
}
