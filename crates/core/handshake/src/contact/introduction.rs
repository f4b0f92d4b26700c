//! What each device tells the other about itself.

use std::collections::BTreeMap;

use minicbor::bytes::ByteVec;
use minicbor::{Decode, Encode};
use skybridge_base::{Failure, FailureCode, Result, cbor};
use skybridge_crypto::{Algorithm, Label, kdf};
use skybridge_policy::{KeyKind, PublicKeys, Role, Side, Suite, TrustRecord, legacy};

use super::exchange::Keys;
use crate::negotiation::Context;

#[derive(Debug, Encode, Decode)]
#[cbor(map)]
pub struct Introduction {
    #[n(0)]
    name: String,
    #[n(1)]
    keys: PublicKeys,
    /// Every suite that the device can run.
    #[n(2)]
    suites: Vec<u16>,
    /// The only one that it will use on this connection, if its user named one.
    #[n(3)]
    only_suite: Option<u16>,
    /// Whether its keys outlive this connection.
    #[n(4)]
    is_stored: bool,
}

/// A stored device signs with each of its signing keys. A throwaway key is used in the handshake
/// that follows and nowhere else, so a signature here would prove nothing more.
#[derive(Debug, Encode, Decode)]
#[cbor(map)]
struct Signed {
    #[n(0)]
    introduction: ByteVec,
    /// By [`KeyKind`].
    #[n(1)]
    signatures: BTreeMap<u16, ByteVec>,
}

impl Introduction {
    /// A throwaway device makes only the `needed` keys; a stored one, those of all its suites.
    pub async fn ours(
        context: &mut Context,
        keys: &Keys,
        side: Side,
        needed: &[KeyKind],
    ) -> Result<Vec<u8>> {
        let Context { provider, keyring, device, policy, rng, .. } = context;
        let suites: Vec<_> = Suite::all().filter(|suite| suite.runs_on(&**provider)).collect();
        let is_introduced = |kind: &KeyKind| {
            let mut roles = [Role::Initiator, Role::Responder].into_iter();
            let has_use = roles.any(|role| suites.iter().any(|it| it.keys(role).contains(kind)));
            let is_kept = device.is_stored() && (has_use || keyring.held_key(*kind).is_some());
            is_kept || needed.contains(kind)
        };
        let kinds: Vec<_> = KeyKind::ALL.into_iter().filter(is_introduced).collect();
        let introduction = cbor::encode(&Self {
            name: device.name(),
            keys: keyring.public_keys(&**provider, &kinds).await?,
            suites: suites.iter().map(|suite| suite.id()).collect(),
            only_suite: policy.suite.map(Suite::id),
            is_stored: device.is_stored(),
        });

        let message = signed_message(keys, side, &introduction);
        let mut signatures = BTreeMap::new();
        for kind in kinds.into_iter().filter(|kind| device.is_stored() && !kind.is_kem()) {
            let key = keyring.signing_key(&**provider, kind).await?;
            signatures.insert(kind as u16, key.sign(&message, &rng.secret()).await?.into());
        }
        Ok(cbor::encode(&Signed { introduction: introduction.into(), signatures }))
    }

    pub async fn verify(
        context: &Context,
        keys: &Keys,
        sender: Side,
        sealed: &[u8],
    ) -> Result<Self> {
        let signed: Signed = cbor::decode("introduction", &keys.open(sender, sealed)?)?;
        let introduction: Self = cbor::decode("introduction", &signed.introduction)?;
        if !introduction.is_stored {
            return Ok(introduction);
        }

        if introduction.keys.strongest_signing_key().is_none() {
            return Err(Failure::violation("a stored identity without a signing key"));
        }

        let provider = super::hybrid(&*context.provider);
        let message = signed_message(keys, sender, &signed.introduction);
        for kind in KeyKind::ALL {
            let (Some(key), Algorithm::Signature(scheme)) =
                (introduction.keys.get(kind), kind.algorithm())
            else {
                continue;
            };
            let signature = signed.signatures.get(&(kind as u16)).map_or(&[][..], |bytes| bytes);
            if kind == KeyKind::LegacyP256 {
                let source = legacy::Source::VerifiedPairing(keys.origin);
                source.verify(provider, key, &message, signature).await?;
            } else if !provider.verify(scheme, key, &message, signature).await? {
                return Err(Failure::new(
                    FailureCode::SignatureVerificationFailed,
                    "The other device does not hold the keys that it presented. Do not trust it.",
                ));
            }
        }
        Ok(introduction)
    }

    pub fn only_suite(&self) -> Option<u16> {
        self.only_suite
    }

    pub fn into_record(self, context: &Context, keys: &Keys, our_side: Side) -> TrustRecord {
        let now = context.mailbox.now();
        let mut record = TrustRecord::new(&self.name, self.keys, keys.pair_secret(), our_side, now);
        record.suites = self.suites;
        record.origin = keys.origin;
        record.is_paired = self.is_stored && context.device.is_stored();
        record
    }
}

fn signed_message(keys: &Keys, sender: Side, introduction: &[u8]) -> Vec<u8> {
    let label = Label::IntroductionSignature.as_bytes();
    [label, &[sender as u8], &keys.transcript, &kdf::hash(&[introduction])].concat()
}
