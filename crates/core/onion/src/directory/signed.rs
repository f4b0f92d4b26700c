//! A signed document as one word of text: its name, its version, and then in Base64 the signer's
//! ML-DSA-65 key, the body and the signature.

use data_encoding::BASE64URL_NOPAD;
use skybridge_base::{Failure, FailureCode, Result, text};
use skybridge_crypto::provider::at_once;
use skybridge_crypto::{Label, Provider, Rng, Scheme, SigningKey};

use crate::usage;

pub const SCHEME: Scheme = Scheme::MlDsa65;
const SIGNATURE_LEN: usize = 3309;
const VERSION: &str = "1:";
/// It travels as one WebSocket message.
pub const MAX_LEN: usize = 256 * 1024;

pub struct Document {
    pub prefix: &'static str,
    label: Label,
    what: &'static str,
}

pub const DESCRIPTOR: Document =
    Document { prefix: "skybridge-hop:", label: Label::HopDescriptor, what: "hop's descriptor" };

pub const DIRECTORY: Document = Document {
    prefix: "skybridge-directory:",
    label: Label::DirectorySignature,
    what: "list of hops",
};

impl Document {
    pub fn sign(&self, key: &dyn SigningKey, body: &[u8], rng: &mut Rng) -> Result<String> {
        let message = [self.label.as_bytes(), key.public(), body].concat();
        let signature = at_once(key.sign(&message, &rng.secret()))?;
        let encoded = BASE64URL_NOPAD.encode(&[key.public(), body, &signature].concat());
        Ok(format!("{}{VERSION}{encoded}", self.prefix))
    }

    /// Returns the signer's key and the body. Whether to trust that key is the caller's question.
    pub fn verify(&self, provider: &dyn Provider, file: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
        let what = self.what;
        let text = if file.len() <= MAX_LEN { text::decode(file) } else { String::new() };
        let rest = text.as_bytes().trim_ascii().strip_prefix(self.prefix.as_bytes());
        let rest = rest.ok_or_else(|| usage(format!("That is not a {what}.")))?;
        let encoded = rest.strip_prefix(VERSION.as_bytes()).ok_or_else(|| {
            let message = format!("That {what} is from a newer SkyBridge. Update this one.");
            Failure::new(FailureCode::Unsupported, message)
        })?;

        let damaged = || {
            let message = format!("That {what} is cut short or altered: its signature is wrong.");
            Failure::new(FailureCode::SignatureVerificationFailed, message)
        };
        let bytes = BASE64URL_NOPAD.decode(encoded).map_err(|_| damaged())?;
        let (signed, signature) = bytes.split_last_chunk::<SIGNATURE_LEN>().ok_or_else(damaged)?;
        let (key, body) = signed.split_at_checked(SCHEME.public_len()).ok_or_else(damaged)?;
        let message = [self.label.as_bytes(), signed].concat();
        let is_right = at_once(provider.verify(SCHEME, key, &message, signature))?;
        is_right.then(|| (key.into(), body.into())).ok_or_else(damaged)
    }
}
