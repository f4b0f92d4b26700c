//! How each side shows who it is, and skips what the other already holds.

use skybridge_base::{Failure, FailureCode, Reader, Result};
use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::{Label, Scheme, equal};
use skybridge_policy::{Attempt, CertifiedKey, KeyKind, Role};

use super::schedule::Transcript;
use crate::certificate::{SIGNATURE_LEN, verify_chain};
use crate::negotiation::Context;

/// The forms that an identity takes.
const CACHED: u8 = 0;
const KEY: u8 = 1;
const CHAIN: u8 = 2;

/// Names a key to its owner, and to nobody who lacks the pairing's secret.
pub type Hint = [u8; 16];

/// The key with which we expect the peer to sign.
pub struct Cached {
    /// `None` for the pinned one.
    certified: Option<CertifiedKey>,
    pub hint: Hint,
}

impl Cached {
    /// `salt` is the client's nonce, so that no hint recurs.
    pub fn of(context: &Context, attempt: &Attempt, salt: &Hash) -> Result<Self> {
        let certified = attempt.certified_key(context.mailbox.now()).cloned();
        let key = signer_of(attempt, certified.as_ref())?;
        Ok(Self { hint: hint(attempt, attempt.role().opposite(), salt, key), certified })
    }

    /// Checks the identity and signature that end a message, of which `reader` has read the rest.
    /// Returns the signer, if that was not the pinned key.
    pub async fn verify(
        self,
        context: &Context,
        attempt: &Attempt,
        transcript: &mut Transcript,
        (message, mut reader): (&[u8], Reader<'_>),
    ) -> Result<Option<CertifiedKey>> {
        let (form, identity, signature) =
            (reader.u8()?, reader.vec16()?, reader.take(SIGNATURE_LEN)?);
        let (provider, pin) = (&*context.provider, attempt.pin(KeyKind::MlDsa65)?);
        let certified = match form {
            _ if !reader.is_empty() => return Err(reader.malformed()),
            CACHED if identity.is_empty() => self.certified,
            KEY if identity == pin => None,
            KEY => return Err(attempt.identity_changed()),
            CHAIN => Some(verify_chain(provider, pin, identity, context.mailbox.now()).await?),
            _ => return Err(reader.malformed()),
        };

        transcript.add(&message[..message.len() - SIGNATURE_LEN]);
        let signed = signed(attempt.role().opposite(), transcript);
        let key = signer_of(attempt, certified.as_ref())?;
        if !provider.verify(Scheme::MlDsa65, key, &signed, signature).await? {
            return Err(Failure::new(
                FailureCode::SignatureVerificationFailed,
                "The other side's signature is wrong, so the handshake was altered, replayed or \
                 forged. Try again, and if this repeats, use another relay or network.",
            ));
        }
        transcript.add(signature);
        Ok(certified)
    }
}

/// Ends `message` with our identity, unless the peer's hint names it, and our signature.
pub async fn sign(
    context: &mut Context,
    attempt: &Attempt,
    transcript: &mut Transcript,
    (salt, their_hint): (&Hash, &Hint),
    mut message: Vec<u8>,
) -> Result<Vec<u8>> {
    let key = match &context.credential {
        Some(credential) => credential.key.clone(),
        None => context.keyring.signing_key(&*context.provider, KeyKind::MlDsa65).await?,
    };
    let is_cached = equal(their_hint, &hint(attempt, attempt.role(), salt, key.public()));
    let (form, identity) = match &context.credential {
        _ if is_cached => (CACHED, Vec::new()),
        Some(it) => (CHAIN, it.chain.iter().flat_map(|it| it.as_bytes()).copied().collect()),
        None => (KEY, key.public().into()),
    };
    message.push(form);
    message.extend((identity.len() as u16).to_le_bytes());
    message.extend(identity);

    transcript.add(&message);
    let signature = key.sign(&signed(attempt.role(), transcript), &context.rng.secret()).await?;
    transcript.add(&signature);
    message.extend(signature);
    Ok(message)
}

fn signer_of<'a>(attempt: &'a Attempt, certified: Option<&'a CertifiedKey>) -> Result<&'a [u8]> {
    certified.map_or_else(|| attempt.pin(KeyKind::MlDsa65), |certified| Ok(&certified.key))
}

fn hint(attempt: &Attempt, owner: Role, salt: &Hash, key: &[u8]) -> Hint {
    let context = [&[owner as u8], &salt[..], key];
    *kdf::derive(attempt.secret().expose(), Label::Pq1024Cached, &context).expose()
}

fn signed(signer: Role, transcript: &Transcript) -> Vec<u8> {
    let label = match signer {
        Role::Initiator => Label::Pq1024ClientSignature,
        Role::Responder => Label::Pq1024ServerSignature,
    };
    [label.as_bytes(), &transcript.hash()].concat()
}
