//! From the KEM's secret and the transcript to the keys of each direction.

use skybridge_crypto::aead::{self, Cipher, NONCE_LEN};
use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::{Label, Secret, kdf_sha3};
use skybridge_policy::{Attempt, Role};

/// A running SHA3-256 of the messages.
pub struct Transcript {
    hash: Hash,
    bytes: usize,
}

impl Transcript {
    /// It starts from the pairing's secret, so an observer cannot try a signature against the
    /// public keys that it knows, and a signature serves in no other pairing or direction.
    pub fn new(attempt: &Attempt) -> Self {
        let suite = attempt.suite().id().to_le_bytes();
        let start = kdf::derive(attempt.secret().expose(), Label::Pq1024Transcript, &[&suite]);
        Self { hash: *start.expose(), bytes: 0 }
    }

    pub fn add(&mut self, part: &[u8]) {
        self.hash = kdf_sha3::hash(&[&self.hash, part]);
        self.bytes += part.len();
    }

    pub fn hash(&self) -> Hash {
        self.hash
    }

    /// The length of all that was added.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

pub struct Keys {
    cipher: Cipher,
    extracted: Secret<32>,
    pub transcript: Hash,
}

impl Keys {
    pub fn new(cipher: Cipher, shared: &Secret<32>, transcript: &Transcript) -> Self {
        Self { cipher, extracted: kdf_sha3::extract(shared), transcript: transcript.hash() }
    }

    /// A Finished is the first and only record under its key. The session keys each link anew.
    pub fn seal_finished(&self, sender: Role, proof: &[u8]) -> Vec<u8> {
        let (key, nonce) = self.first_record(sender);
        key.seal(&nonce, &[], &[&self.transcript[..], proof].concat())
    }

    /// Returns the proof of possession. `None` unless the sender reached these same keys.
    pub fn open_finished(&self, sender: Role, finished: &[u8]) -> Option<Vec<u8>> {
        let (key, nonce) = self.first_record(sender);
        key.open(&nonce, &[], finished)?.strip_prefix(&self.transcript).map(Vec::from)
    }

    pub fn session_secret(&self) -> Secret<32> {
        self.expand(Label::Pq1024Secret)
    }

    fn first_record(&self, sender: Role) -> (aead::Key, aead::Nonce) {
        let (key, iv) = match sender {
            Role::Initiator => (Label::Pq1024ClientKey, Label::Pq1024ClientIv),
            Role::Responder => (Label::Pq1024ServerKey, Label::Pq1024ServerIv),
        };
        let iv: Secret<NONCE_LEN> = self.expand(iv);
        (aead::Key::of(self.cipher, &self.expand(key)), aead::record_nonce(&iv, 0))
    }

    fn expand<const N: usize>(&self, label: Label) -> Secret<N> {
        kdf_sha3::expand(&self.extracted, &[label.as_bytes(), &self.transcript])
    }
}
