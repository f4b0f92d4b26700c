//! SHA3-256 and HKDF over it, for `pq1024`. Parts are concatenated, as in [`crate::kdf`].

use sha3::{Digest, Sha3_256};

use crate::Secret;
use crate::kdf::Hash;

/// The rate of SHA3-256.
const BLOCK_LEN: usize = 136;

pub fn hash(parts: &[&[u8]]) -> Hash {
    parts.iter().fold(Sha3_256::new(), Digest::chain_update).finalize().into()
}

/// HKDF-Extract with a salt of zeros.
pub fn extract(secret: &Secret<32>) -> Secret<32> {
    hmac(&[0; 32], &[secret.expose()])
}

/// HKDF-Expand, to at most one block.
pub fn expand<const N: usize>(key: &Secret<32>, info: &[&[u8]]) -> Secret<N> {
    const { assert!(N <= 32) };
    let block = hmac(key.expose(), &[info, &[&[1]]].concat());
    Secret::fill(|output| output.copy_from_slice(&block.expose()[..N]))
}

/// RFC 2104, spelt out because `hmac::SimpleHmac` never wipes its padded keys.
fn hmac(key: &[u8; 32], parts: &[&[u8]]) -> Secret<32> {
    let padded_key = |pad: u8| {
        Secret::<BLOCK_LEN>::fill(|block| {
            block.fill(pad);
            block.iter_mut().zip(key).for_each(|(byte, key)| *byte ^= key);
        })
    };
    let (inner_key, outer_key) = (padded_key(0x36), padded_key(0x5c));
    let mut message = vec![&inner_key.expose()[..]];
    message.extend_from_slice(parts);
    let inner = Secret::<32>::from(hash(&message));
    hash(&[&outer_key.expose()[..], &inner.expose()[..]]).into()
}

#[cfg(test)]
mod tests {
    use ::hmac::{KeyInit, Mac, SimpleHmac};

    use super::{BLOCK_LEN, Secret, Sha3_256, expand, extract, hmac};

    #[test]
    fn matches_the_hmac_crate_on_each_side_of_a_block() {
        let key: [u8; 32] = std::array::from_fn(|at| at as u8);
        for len in [0, 1, BLOCK_LEN - 1, BLOCK_LEN, BLOCK_LEN + 1] {
            let message = vec![9; len];
            let theirs = SimpleHmac::<Sha3_256>::new_from_slice(&key).unwrap();
            let expected = theirs.chain_update(&message).finalize().into_bytes();
            assert_eq!(hmac(&key, &[&message]).expose(), &expected.0);
        }
    }

    /// The expected value is from Python's `hmac` and `hashlib`.
    #[test]
    fn matches_another_implementation() {
        let output: Secret<12> = expand(&extract(&[7; 32].into()), &[b"la", b"bel"]);
        assert_eq!(hex::encode(output.expose()), "9ca424f414bbdb059131f1d0");
    }
}
