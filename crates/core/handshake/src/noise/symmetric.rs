//! Noise's CipherState and SymmetricState (revision 34, sections 5.1 and 5.2), with SHA-256.

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::aead::{self, TAG_LEN};
use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::{Label, Secret};

use crate::outcome::keys_differ;

/// The two ciphers that Noise defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cipher {
    AesGcm,
    ChaChaPoly,
}

/// A key and the count of messages under it.
#[derive(Debug)]
pub struct CipherState {
    cipher: Cipher,
    key: Secret<32>,
    count: u64,
}

impl CipherState {
    fn new(cipher: Cipher, key: Secret<32>) -> Self {
        Self { cipher, key, count: 0 }
    }

    pub fn encrypt(&mut self, aad: &[u8], plaintext: &[u8]) -> Result<Vec<u8>> {
        let (key, nonce) = self.spend()?;
        Ok(key.seal(&nonce, aad, plaintext))
    }

    pub fn decrypt(&mut self, aad: &[u8], ciphertext: &[u8]) -> Result<Vec<u8>> {
        let (key, nonce) = self.spend()?;
        key.open(&nonce, aad, ciphertext).ok_or_else(keys_differ)
    }

    /// The key is expanded only now, since a handshake replaces most before it uses them.
    fn spend(&mut self) -> Result<(aead::Key, aead::Nonce)> {
        let (algorithm, count) = match self.cipher {
            Cipher::AesGcm => (aead::Cipher::Aes256Gcm, self.count.to_be_bytes()),
            Cipher::ChaChaPoly => (aead::Cipher::ChaCha20Poly1305, self.count.to_le_bytes()),
        };
        self.count = self.count.checked_add(1).ok_or_else(|| {
            Failure::new(FailureCode::LimitExceeded, "A Noise key has used up its nonces.")
        })?;
        let mut nonce = aead::Nonce::default();
        nonce[4..].copy_from_slice(&count);
        Ok((aead::Key::of(algorithm, &self.key), nonce))
    }
}

#[derive(Debug)]
pub struct SymmetricState {
    cipher: Cipher,
    chaining_key: Secret<32>,
    hash: Hash,
    keyed: Option<CipherState>,
}

impl SymmetricState {
    pub fn new(protocol_name: &[u8], cipher: Cipher) -> Self {
        let mut hash = Hash::default();
        match hash.get_mut(..protocol_name.len()) {
            Some(start) => start.copy_from_slice(protocol_name),
            None => hash = kdf::hash(&[protocol_name]),
        }
        Self { cipher, chaining_key: hash.into(), hash, keyed: None }
    }

    pub fn hash(&self) -> Hash {
        self.hash
    }

    /// What [`Self::encrypt_and_hash`] would now add to a plaintext.
    pub fn overhead(&self) -> usize {
        if self.keyed.is_some() { TAG_LEN } else { 0 }
    }

    pub fn mix_hash(&mut self, data: &[u8]) {
        self.hash = kdf::hash(&[&self.hash, data]);
    }

    pub fn mix_key(&mut self, secret: &Secret<32>) {
        let [chaining_key, key] = self.hkdf(secret.expose());
        (self.chaining_key, self.keyed) = (chaining_key, Some(CipherState::new(self.cipher, key)));
    }

    pub fn mix_key_and_hash(&mut self, secret: &Secret<32>) {
        let [chaining_key, hashed, key] = self.hkdf(secret.expose());
        self.mix_hash(hashed.expose());
        (self.chaining_key, self.keyed) = (chaining_key, Some(CipherState::new(self.cipher, key)));
    }

    pub fn encrypt_and_hash(&mut self, plaintext: &[u8]) -> Result<Vec<u8>> {
        let ciphertext = match &mut self.keyed {
            Some(keyed) => keyed.encrypt(&self.hash, plaintext)?,
            None => plaintext.into(),
        };
        self.mix_hash(&ciphertext);
        Ok(ciphertext)
    }

    pub fn decrypt_and_hash(&mut self, ciphertext: &[u8]) -> Result<Vec<u8>> {
        let plaintext = match &mut self.keyed {
            Some(keyed) => keyed.decrypt(&self.hash, ciphertext)?,
            None => ciphertext.into(),
        };
        self.mix_hash(ciphertext);
        Ok(plaintext)
    }

    /// For what the initiator sends, and for what the responder sends.
    pub fn split(&self) -> [CipherState; 2] {
        self.hkdf(&[]).map(|key| CipherState::new(self.cipher, key))
    }

    /// A secret that is independent of both halves of [`Self::split`].
    pub fn export(&self) -> Secret<32> {
        kdf::derive(self.chaining_key.expose(), Label::NoiseSecret, &[])
    }

    fn hkdf<const N: usize>(&self, input: &[u8]) -> [Secret<32>; N] {
        let key = kdf::extract(self.chaining_key.expose(), &[input]);
        let mut previous: Option<Secret<32>> = None;
        std::array::from_fn(|index| {
            let feedback = previous.as_ref().map_or(&[][..], |output| output.expose());
            let output = kdf::extract(key.expose(), &[feedback, &[index as u8 + 1]]);
            previous.insert(output).clone()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_nonce_is_never_used() {
        let key = Secret::from([1; 32]);
        let mut state =
            CipherState { count: u64::MAX - 1, ..CipherState::new(Cipher::AesGcm, key) };
        assert!(state.encrypt(&[], b"last").is_ok());
        for _ in 0..2 {
            assert_eq!(state.encrypt(&[], b"more").unwrap_err().code, FailureCode::LimitExceeded);
        }
    }
}
