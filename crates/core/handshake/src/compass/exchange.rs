//! The three ways in which the suites reach a shared secret.

use std::rc::Rc;

use skybridge_base::{Advice, Failure, FailureCode, Result};
use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::kem_dem::{Body, Envelope, SealedBox};
use skybridge_crypto::{Kem, KemKey, Label, Secret};
use skybridge_policy::{KeyKind, Role, Suite};

use super::{Choices, MessageB, Party, negotiation_failed};

/// The initiator's half, between MessageA and MessageB.
pub enum Started {
    /// `xwing` and `mlkem768`: already encapsulated to the responder's static key.
    Static(Secret<32>),
    /// `xwing-fs`: the responder encapsulates to this key.
    Ephemeral(Rc<dyn KemKey>),
    /// `classic`: the responder seals an HPKE box to this key.
    Hpke(Rc<dyn KemKey>),
}

/// The responder's half.
pub struct Answered {
    pub share: Vec<u8>,
    pub sealed_box: SealedBox,
    pub shared: Secret<32>,
}

/// Returns MessageA's share.
pub async fn start(party: Party<'_>, choices: &Choices) -> Result<(Vec<u8>, Started)> {
    let (suite, random) = (party.attempt.suite(), choices.kem.expose());
    let kem = suite.kem();
    if let Some(kind) = static_key(suite) {
        let pin = party.attempt.pin(kind)?;
        let sent = party.provider.encapsulate(kem, pin, &random[..kem.coins_len()]).await?;
        return Ok((sent.ciphertext, Started::Static(sent.secret)));
    }
    let key = party.provider.kem_key(kem, &random[..kem.seed_len()]).await?;
    let share = key.public().to_vec();
    Ok((share, if kem == Kem::X25519 { Started::Hpke(key) } else { Started::Ephemeral(key) }))
}

pub async fn answer(
    party: Party<'_>,
    choices: &Choices,
    their_share: &[u8],
    hash_a: &Hash,
) -> Result<Answered> {
    let Party { provider, keyring, .. } = party;
    let (suite, random) = (party.attempt.suite(), choices.kem.expose());
    let (kem, payload) = (suite.kem(), choices.capabilities.encode());
    if kem == Kem::X25519 {
        let ephemeral = provider.kem_key(kem, &random[..kem.seed_len()]).await?;
        let sent = envelope(suite.id()).seal(&*ephemeral, their_share, &payload).await?;
        let share = sent.value.enc.clone();
        return Ok(Answered { share, sealed_box: sent.value, shared: sent.secret });
    }

    let (share, shared) = if let Some(kind) = static_key(suite) {
        (Vec::new(), keyring.kem_key(provider, kind).await?.decapsulate(their_share).await?)
    } else {
        let sent = provider.encapsulate(kem, their_share, &random[..kem.coins_len()]).await?;
        (sent.ciphertext, sent.secret)
    };
    let body = Body::seal(&box_key(&shared, hash_a), choices.box_nonce, &payload);
    Ok(Answered {
        share,
        sealed_box: SealedBox { suite: suite.id(), enc: Vec::new(), body },
        shared,
    })
}

impl Started {
    /// Returns the shared secret and the box's payload.
    pub async fn finish(self, reply: &MessageB, hash_a: &Hash) -> Result<(Secret<32>, Vec<u8>)> {
        let MessageB { suite, share, sealed_box, .. } = reply;
        let is_well_formed = match &self {
            Self::Static(_) => share.is_empty() && sealed_box.enc.is_empty(),
            Self::Ephemeral(_) => sealed_box.enc.is_empty(),
            Self::Hpke(_) => *share == sealed_box.enc && matches!(sealed_box.body, Body::V2 { .. }),
        };
        if !is_well_formed || sealed_box.suite != *suite {
            return Err(negotiation_failed("sent a key share that does not match its sealed box"));
        }

        match self {
            Self::Static(shared) => {
                let payload = sealed_box.body.open(&box_key(&shared, hash_a));
                Ok((shared, payload.map_err(|_| stale_key())?))
            }
            Self::Ephemeral(key) => {
                let shared = key.decapsulate(share).await?;
                let payload = sealed_box.body.open(&box_key(&shared, hash_a))?;
                Ok((shared, payload))
            }
            Self::Hpke(key) => {
                let opened = envelope(*suite).open(&*key, sealed_box).await?;
                Ok((opened.secret, opened.value))
            }
        }
    }
}

fn static_key(suite: Suite) -> Option<KeyKind> {
    suite.keys(Role::Responder).iter().copied().find(|kind| kind.is_kem())
}

fn envelope(suite: u16) -> Envelope<'static> {
    Envelope { suite, info: Label::CompassPayload.as_bytes() }
}

fn box_key(shared: &Secret<32>, hash_a: &Hash) -> Secret<32> {
    kdf::hkdf(shared.expose(), hash_a, &[Label::CompassPayload.as_bytes()])
}

/// The signature was right, so it is the pinned device that derived another secret.
fn stale_key() -> Failure {
    Failure::new(
        FailureCode::SuiteNegotiationFailed,
        "The other device has replaced the KEM key that is pinned here. The suite xwing-fs needs \
         none, and pairing again pins the new one.",
    )
    .advising(Advice::ReplaceStaleKey)
}
