//! The one message that `strict-bootstrap`'s classic channel carries: the responder's static KEM
//! keys. Breaking that channel gains nothing, since they are signed with the pinned ML-DSA key.

use skybridge_base::{Failure, FailureCode, Reader, Result, cbor};
use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::{Label, Scheme, Secret, aead};
use skybridge_policy::{Attempt, KeyKind, PublicKeys, Role, Suite};

use crate::negotiation::{Context, Kind};

/// The key seals one message.
const NONCE: aead::Nonce = [0; aead::NONCE_LEN];

pub async fn send(
    context: &mut Context,
    suite: Suite,
    root: &Secret<32>,
    binding: &Hash,
) -> Result<()> {
    let provider = &*context.provider;
    let mut kinds = suite.keys(Role::Responder).to_vec();
    kinds.retain(|kind| kind.is_kem());
    let keys = cbor::encode(&context.keyring.public_keys(provider, &kinds).await?);

    let signer = context.keyring.signing_key(provider, KeyKind::MlDsa65).await?;
    let signature = signer.sign(&signed_message(binding, &keys), &context.rng.secret()).await?;
    let plaintext = [&(signature.len() as u16).to_le_bytes(), &signature[..], &keys].concat();
    context.mailbox.send(Kind::FetchedKeys, &cipher(root).seal(&NONCE, &[], &plaintext));
    Ok(())
}

pub async fn receive(
    context: &Context,
    attempt: &Attempt,
    root: &Secret<32>,
    binding: &Hash,
) -> Result<PublicKeys> {
    let sealed = context.mailbox.receive(Kind::FetchedKeys).await?;
    let plaintext = cipher(root).open(&NONCE, &[], &sealed);
    let plaintext = plaintext.ok_or_else(|| Failure::violation("an altered KEM key"))?;
    let mut reader = Reader::new("KEM key", &plaintext);
    let (signature, keys) = (reader.vec16()?, reader.take_rest());

    let (pin, message) = (attempt.pin(KeyKind::MlDsa65)?, signed_message(binding, keys));
    if !context.provider.verify(Scheme::MlDsa65, pin, &message, signature).await? {
        return Err(Failure::new(
            FailureCode::SignatureVerificationFailed,
            "The fetched KEM key is not signed by the pinned identity, so it was not taken. If \
             the other device was reset, revoke it and pair again.",
        ));
    }
    cbor::decode("KEM key", keys)
}

fn cipher(root: &Secret<32>) -> aead::Key {
    aead::Key::new(&kdf::derive(root.expose(), Label::FetchKey, &[]))
}

fn signed_message(binding: &Hash, keys: &[u8]) -> Vec<u8> {
    [Label::FetchSignature.as_bytes(), binding, keys].concat()
}
