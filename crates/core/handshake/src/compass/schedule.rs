use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::{Label, Secret};
use skybridge_policy::Role;

use super::Finished;

/// Everything public that the keys depend on (G3).
#[derive(Clone, Debug)]
pub struct Transcript {
    pub suite: u16,
    /// Of MessageA's body.
    pub hash_a: Hash,
    /// Of MessageB's body.
    pub hash_b: Hash,
    pub client_nonce: [u8; 32],
    pub server_nonce: [u8; 32],
}

#[derive(Debug)]
pub struct SessionKeys {
    pub initiator: Secret<32>,
    pub responder: Secret<32>,
    pub transcript_hash: Hash,
}

impl Transcript {
    pub fn derive(&self, shared: &Secret<32>) -> SessionKeys {
        self.derive_under(&self.suite.to_le_bytes(), shared)
    }

    /// `header` follows the label. The authors' published vector has a longer one than the paper.
    pub(super) fn derive_under(&self, header: &[u8], shared: &Secret<32>) -> SessionKeys {
        let context = [
            Label::CompassContext.as_bytes(),
            header,
            &self.hash_a,
            &self.hash_b,
            &self.client_nonce,
            &self.server_nonce,
        ]
        .concat();
        let salt = kdf::hash(&[Label::CompassSalt.as_bytes(), &context]);
        let key = |label: Label| kdf::hkdf(shared.expose(), &salt, &[&context, label.as_bytes()]);
        SessionKeys {
            initiator: key(Label::CompassInitiatorKey),
            responder: key(Label::CompassResponderKey),
            transcript_hash: kdf::hash(&[&self.hash_a, &self.hash_b]),
        }
    }
}

impl SessionKeys {
    pub fn finished(&self, sender: Role) -> Finished {
        let (key, label) = match sender {
            Role::Initiator => (&self.initiator, Label::CompassInitiatorFinished),
            Role::Responder => (&self.responder, Label::CompassResponderFinished),
        };
        let key: Secret<32> =
            kdf::hkdf(key.expose(), &[], &[label.as_bytes(), &self.transcript_hash]);
        Finished { sender, mac: kdf::hmac(key.expose(), &[&self.transcript_hash]) }
    }

    /// Both directions' keys as one secret, from which our session derives its own.
    pub(super) fn joined(&self) -> Secret<32> {
        kdf::extract(&self.transcript_hash, &[self.initiator.expose(), self.responder.expose()])
    }
}
