//! Authenticated encryption. Bulk AES-256-GCM records are sealed by the platform instead.

use std::fmt;

use aes_gcm::aead::array::Array;
use aes_gcm::aead::{AeadInOut, Tag};
use aes_gcm::{Aes256Gcm, KeyInit};
use aes_gcm_siv::Aes256GcmSiv;
use ascon_aead128::AsconAead128;
use chacha20poly1305::ChaCha20Poly1305;
use deoxys::DeoxysII256;
use zeroize::Zeroize;

use crate::Secret;

pub const NONCE_LEN: usize = 12;
pub const TAG_LEN: usize = 16;

pub type Nonce = [u8; NONCE_LEN];

/// An algorithm with a 16-byte tag. One whose nonce is longer than ours gets zeros in front.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cipher {
    #[default]
    Aes256Gcm,
    Aes256GcmSiv,
    /// Takes only the first 16 bytes of a key.
    Ascon,
    ChaCha20Poly1305,
    DeoxysII,
}

impl Cipher {
    pub const ALL: [Self; 5] =
        [Self::Aes256Gcm, Self::Aes256GcmSiv, Self::Ascon, Self::ChaCha20Poly1305, Self::DeoxysII];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Aes256Gcm => "AES-256-GCM",
            Self::Aes256GcmSiv => "AES-256-GCM-SIV",
            Self::Ascon => "Ascon-AEAD128",
            Self::ChaCha20Poly1305 => "ChaCha20-Poly1305",
            Self::DeoxysII => "Deoxys-II-256",
        }
    }
}

/// The nonce of record number `counter` under a key whose IV is `iv`, as in TLS 1.3.
pub fn record_nonce(iv: &Secret<NONCE_LEN>, counter: u64) -> Nonce {
    let mut nonce = *iv.expose();
    nonce[4..].iter_mut().zip(counter.to_be_bytes()).for_each(|(byte, count)| *byte ^= count);
    nonce
}

/// An expanded key, wiped on drop.
pub struct Key(Box<dyn InPlace + Send + Sync>);

impl Key {
    /// For AES-256-GCM.
    pub fn new(key: &Secret<32>) -> Self {
        Self::expand::<Aes256Gcm>(key)
    }

    pub fn of(cipher: Cipher, key: &Secret<32>) -> Self {
        match cipher {
            Cipher::Aes256Gcm => Self::new(key),
            Cipher::Aes256GcmSiv => Self::expand::<Aes256GcmSiv>(key),
            Cipher::Ascon => Self::expand::<AsconAead128>(key),
            Cipher::ChaCha20Poly1305 => Self::expand::<ChaCha20Poly1305>(key),
            Cipher::DeoxysII => Self::expand::<DeoxysII256>(key),
        }
    }

    /// Returns the ciphertext and then the tag. A nonce must never be used twice under one key.
    pub fn seal(&self, nonce: &Nonce, aad: &[u8], plaintext: &[u8]) -> Vec<u8> {
        let mut sealed = Vec::with_capacity(plaintext.len() + TAG_LEN);
        sealed.extend_from_slice(plaintext);
        match self.0.seal(nonce, aad, &mut sealed) {
            Some(tag) => sealed.extend_from_slice(&tag),
            // Only a plaintext of 64 GiB is refused, and nothing opens an empty result.
            None => sealed.zeroize(),
        }
        sealed
    }

    /// `None` if anything was altered.
    pub fn open(&self, nonce: &Nonce, aad: &[u8], sealed: &[u8]) -> Option<Vec<u8>> {
        let (ciphertext, tag) = sealed.split_last_chunk()?;
        let mut plaintext = ciphertext.to_vec();
        self.0.open(nonce, aad, &mut plaintext, tag).map(|()| plaintext)
    }

    fn expand<A: InPlace + KeyInit + Send + Sync + 'static>(secret: &Secret<32>) -> Self {
        let mut key = Array::from_fn(|index| secret.expose()[index]);
        let expanded = Box::new(A::new(&key));
        key.as_mut_slice().zeroize();
        Self(expanded)
    }
}

/// What [`AeadInOut`] offers, in a form that needs no type for each algorithm.
trait InPlace {
    fn seal(&self, nonce: &Nonce, aad: &[u8], text: &mut [u8]) -> Option<[u8; TAG_LEN]>;

    fn open(&self, nonce: &Nonce, aad: &[u8], text: &mut [u8], tag: &[u8; TAG_LEN]) -> Option<()>;
}

impl<A: AeadInOut> InPlace for A {
    fn seal(&self, nonce: &Nonce, aad: &[u8], text: &mut [u8]) -> Option<[u8; TAG_LEN]> {
        let tag = self.encrypt_inout_detached(&widen::<A>(nonce), aad, text.into()).ok()?;
        tag.as_slice().try_into().ok()
    }

    fn open(&self, nonce: &Nonce, aad: &[u8], text: &mut [u8], tag: &[u8; TAG_LEN]) -> Option<()> {
        let tag = <&Tag<A>>::try_from(&tag[..]).ok()?;
        self.decrypt_inout_detached(&widen::<A>(nonce), aad, text.into(), tag).ok()
    }
}

fn widen<A: AeadInOut>(nonce: &Nonce) -> Array<u8, A::NonceSize> {
    let mut wide = Array::default();
    let start = wide.len() - NONCE_LEN;
    wide[start..].copy_from_slice(nonce);
    wide
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("aead::Key")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_case_14_of_the_gcm_specification() {
        let key = Key::new(&Secret::from([0; 32]));
        let sealed = key.seal(&[0; 12], b"", &[0; 16]);
        assert_eq!(
            hex::encode(&sealed),
            "cea7403d4d606b6e074ec5d3baf39d18d0d1c8a799996bf0265b98b5d48ab919"
        );
        assert_eq!(key.open(&[0; 12], b"", &sealed), Some(vec![0; 16]));
        assert_eq!(key.open(&[1; 12], b"", &sealed), None);
        assert_eq!(key.open(&[0; 12], b"x", &sealed), None);
        assert_eq!(key.open(&[0; 12], b"", &sealed[..8]), None);
    }

    #[test]
    fn gcm_siv_matches_rfc_8452() {
        let key = Key::of(Cipher::Aes256GcmSiv, &Secret::fill(|key| key[0] = 1));
        let nonce = [3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        let sealed = key.seal(&nonce, b"", &[1, 0, 0, 0, 0, 0, 0, 0]);
        assert_eq!(hex::encode(sealed), "c2ef328e5c71c83b843122130f7364b761e0b97427e3df28");
    }

    #[test]
    fn a_longer_nonce_gets_zeros_in_front_and_a_shorter_key_is_the_first_half() {
        use aes_gcm::aead::Aead;

        let key: [u8; 32] = std::array::from_fn(|index| index as u8);
        let wide = [&[0; 4][..], &[9; NONCE_LEN]].concat();
        let ours = |cipher| Key::of(cipher, &key.into()).seal(&[9; NONCE_LEN], b"", b"text");
        let ascon = AsconAead128::new_from_slice(&key[..16]).unwrap();
        let sealed = ascon.encrypt(wide[..].try_into().unwrap(), &b"text"[..]);
        assert_eq!(ours(Cipher::Ascon), sealed.unwrap());
        let deoxys = DeoxysII256::new_from_slice(&key).unwrap();
        let sealed = deoxys.encrypt(wide[1..].try_into().unwrap(), &b"text"[..]);
        assert_eq!(ours(Cipher::DeoxysII), sealed.unwrap());
    }

    #[test]
    fn each_cipher_opens_only_what_it_sealed() {
        let keys = Cipher::ALL.map(|cipher| Key::of(cipher, &Secret::from([1; 32])));
        for (index, key) in keys.iter().enumerate() {
            let sealed = key.seal(&[2; 12], b"aad", &[3; 100]);
            for (other, opener) in keys.iter().enumerate() {
                let expected = (other == index).then(|| vec![3; 100]);
                assert_eq!(opener.open(&[2; 12], b"aad", &sealed), expected);
            }
            assert_eq!(key.open(&[4; 12], b"aad", &sealed), None);
            assert_eq!(key.open(&[2; 12], b"", &sealed), None);
            assert_eq!(key.open(&[2; 12], b"aad", &sealed[1..]), None);
        }
    }

    #[test]
    fn a_record_nonce_is_the_iv_xor_the_big_endian_counter() {
        let nonce = record_nonce(&Secret::from([0xf0; 12]), 0x0100_0000_0000_02ff);
        assert_eq!(hex::encode(nonce), "f0f0f0f0f1f0f0f0f0f0f20f");
    }
}
