//! What `xwing-fs` adds to a Compass message: nothing in it names the sender, except to the peer.

use skybridge_base::{Failure, Reader, Result};
use skybridge_crypto::{Label, Secret, aead, equal, kdf};
use skybridge_policy::{Attempt, Family, Role};

use super::vec16;

const HINT_LEN: usize = 16;

/// The keys for one message, from the pairing's secret and that message's nonce.
pub struct Veil {
    hint: Secret<HINT_LEN>,
    cipher: aead::Key,
}

/// Two adjacent fields that are encrypted together. The number is the first byte of the nonce.
#[derive(Clone, Copy)]
pub enum Fields {
    CapabilitiesAndPolicy = 0,
    SignatureAndProof = 1,
}

impl Veil {
    /// `None` for a published suite.
    pub fn of(attempt: &Attempt, sender: Role, nonce: &[u8; 32]) -> Option<Self> {
        let secret = attempt.secret().expose();
        let context = [&[u8::from(sender == Role::Responder)][..], nonce];
        (attempt.suite().family() == Family::VeiledCompass).then(|| Self {
            hint: kdf::derive(secret, Label::VeilHint, &context),
            cipher: aead::Key::new(&kdf::derive(secret, Label::VeilKey, &context)),
        })
    }

    /// Takes the place of the identity.
    pub fn hint(&self) -> Vec<u8> {
        self.hint.expose().into()
    }

    pub fn is_hinted_by(&self, identity: &[u8]) -> bool {
        equal(identity, self.hint.expose())
    }

    /// Both travel in the first field, and the second is left empty.
    pub fn cover(&self, fields: Fields, first: &mut Vec<u8>, second: &mut Vec<u8>) {
        let plaintext = [vec16(first), std::mem::take(second)].concat();
        *first = self.cipher.seal(&nonce(fields), &[], &plaintext);
    }

    pub fn uncover(&self, fields: Fields, first: &[u8], second: &[u8]) -> Result<[Vec<u8>; 2]> {
        let plaintext = self.cipher.open(&nonce(fields), &[], first).filter(|_| second.is_empty());
        let plaintext =
            plaintext.ok_or_else(|| Failure::violation("an altered handshake message"))?;
        let mut reader = Reader::new("handshake message", &plaintext);
        Ok([reader.vec16()?.into(), reader.take_rest().into()])
    }
}

fn nonce(fields: Fields) -> aead::Nonce {
    let mut nonce = aead::Nonce::default();
    nonce[0] = fields as u8;
    nonce
}
