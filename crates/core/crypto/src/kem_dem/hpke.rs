//! RFC 9180's base-mode key schedule for one message. It starts from the Diffie-Hellman output,
//! which HPKE libraries insist on computing themselves and we leave to a provider.

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{ChaCha20Poly1305, KeyInit};

use crate::{Secret, kdf};

const VERSION: &[u8] = b"HPKE-v1";
const BASE_MODE: u8 = 0;

/// DHKEM(X25519, HKDF-SHA256).
const KEM: SuiteId = SuiteId(b"KEM\x00\x20");
/// That KEM, HKDF-SHA256 and ChaCha20-Poly1305.
const HPKE: SuiteId = SuiteId(b"HPKE\x00\x20\x00\x01\x00\x03");

struct SuiteId(&'static [u8]);

impl SuiteId {
    fn extract(&self, salt: &[u8], label: &[u8], input: &[u8]) -> Secret<32> {
        kdf::extract(salt, &[VERSION, self.0, label, input])
    }

    fn expand<const N: usize>(&self, key: &Secret<32>, label: &[u8], info: &[u8]) -> Secret<N> {
        kdf::expand(key, &[&(N as u16).to_be_bytes(), VERSION, self.0, label, info])
    }
}

pub struct Context {
    cipher: ChaCha20Poly1305,
    nonce: Secret<12>,
    exporter: Secret<32>,
}

impl Context {
    /// Sections 4.1 and 5.1.
    pub fn new(diffie_hellman: &Secret<32>, enc: &[u8], recipient: &[u8], info: &[u8]) -> Self {
        let extracted = KEM.extract(&[], b"eae_prk", diffie_hellman.expose());
        let shared: Secret<32> =
            KEM.expand(&extracted, b"shared_secret", &[enc, recipient].concat());

        let psk_id_hash = HPKE.extract(&[], b"psk_id_hash", &[]);
        let info_hash = HPKE.extract(&[], b"info_hash", info);
        let schedule = [&[BASE_MODE][..], psk_id_hash.expose(), info_hash.expose()].concat();
        let secret = HPKE.extract(shared.expose(), b"secret", &[]);
        let key: Secret<32> = HPKE.expand(&secret, b"key", &schedule);
        Self {
            cipher: ChaCha20Poly1305::new(key.expose().into()),
            nonce: HPKE.expand(&secret, b"base_nonce", &schedule),
            exporter: HPKE.expand(&secret, b"exp", &schedule),
        }
    }

    pub fn seal(&self, aad: &[u8], msg: &[u8]) -> Vec<u8> {
        // Only a plaintext of 256 GiB is refused, and nothing opens an empty result.
        self.cipher.encrypt(self.nonce.expose().into(), Payload { msg, aad }).unwrap_or_default()
    }

    pub fn open(&self, aad: &[u8], msg: &[u8]) -> Option<Vec<u8>> {
        self.cipher.decrypt(self.nonce.expose().into(), Payload { msg, aad }).ok()
    }

    /// Section 5.3.
    pub fn export(&self, context: &[u8]) -> Secret<32> {
        HPKE.expand(&self.exporter, b"sec", context)
    }
}
