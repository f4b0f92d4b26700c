//! SHA-256, HMAC and HKDF. Wherever a function takes `parts`, it reads their concatenation, so
//! at most one part may vary in length.

use hkdf::Hkdf;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use crate::{Label, Secret};

pub type Hash = [u8; 32];

pub fn hash(parts: &[&[u8]]) -> Hash {
    parts.iter().fold(Sha256::new(), Digest::chain_update).finalize().into()
}

pub fn hmac(key: &[u8], parts: &[&[u8]]) -> Hash {
    let Ok(mac) = Hmac::<Sha256>::new_from_slice(key) else {
        unreachable!("HMAC takes a key of any length")
    };
    parts.iter().fold(mac, Mac::chain_update).finalize().into_bytes().into()
}

/// HKDF-SHA256 with `label` as the salt and `context` as the info.
pub fn derive<const N: usize>(secret: &[u8], label: Label, context: &[&[u8]]) -> Secret<N> {
    hkdf(secret, label.as_bytes(), context)
}

/// Plain HKDF-SHA256, for published key schedules. Our own use [`derive`].
pub fn hkdf<const N: usize>(secret: &[u8], salt: &[u8], info: &[&[u8]]) -> Secret<N> {
    expand(&extract(salt, &[secret]), info)
}

/// HKDF-Extract, which also joins several secrets into one.
pub fn extract(salt: &[u8], secrets: &[&[u8]]) -> Secret<32> {
    hmac(salt, secrets).into()
}

pub fn expand<const N: usize>(key: &Secret<32>, info: &[&[u8]]) -> Secret<N> {
    const { assert!(N <= 255 * 32) };
    Secret::fill(|output| {
        let expanded = Hkdf::<Sha256>::from_prk(key.expose())
            .is_ok_and(|hkdf| hkdf.expand_multi_info(info, output).is_ok());
        assert!(expanded, "both lengths are checked at compile time");
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_first_case_of_rfc_5869() {
        let salt: Vec<u8> = (0..=0x0c).collect();
        let info: Vec<u8> = (0xf0..=0xf9).collect();
        let output: Secret<42> = hkdf(&[0x0b; 22], &salt, &[&info[..3], &info[3..]]);
        assert_eq!(
            hex::encode(output.expose()),
            "3cb25f25faacd57a90434f64d0362f2a2d2d0a90cf1a5a4c5db02d56ecc4c5bf34007208d5b887185865"
        );
    }

    #[test]
    fn label_and_context_both_change_the_key() {
        let key = |label, context: &[u8]| derive::<32>(b"secret", label, &[context]);
        assert_ne!(key(Label::LinkKey, b"a"), key(Label::LinkStep, b"a"));
        assert_ne!(key(Label::LinkKey, b"a"), key(Label::LinkKey, b"b"));
    }
}
