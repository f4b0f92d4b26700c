use std::arch::wasm32::*;
use std::fmt;
use std::hint::black_box;

use bytemuck::must_cast;
use skybridge_crypto::Secret;
use zeroize::Zeroizing;

use super::encoding::{POLY_LEN, compress, decode, decompress, encode};
use super::ring::{Multiplier, ZERO_POLY, inner_product, inverse_ntt, ntt};
use super::{EncapsulationKey, MAX_CIPHERTEXT_LEN, MAX_RANK, Parameters, STACK_DEPTH};
use crate::keccak::{SHA3_512, SHAKE256, hash};
use crate::vector::{ZERO, combine};
use crate::wipe::{SecretPolys, wiping_stack};

/// A private key, which keeps its expanded public key for encrypting again.
pub struct DecapsulationKey {
    public: EncapsulationKey,
    /// ŝ, in `0..4096`.
    secret: SecretPolys<32>,
    /// z.
    rejection_seed: Secret<32>,
}

impl DecapsulationKey {
    /// Algorithm 16. `seed` is d, then z.
    pub fn from_seed(set: Parameters, seed: &[u8; 64]) -> Self {
        wiping_stack::<STACK_DEPTH, _>(|| {
            let [d, z]: [[u8; 32]; 2] = must_cast(*seed);
            let [matrix_seed, noise_seed] =
                must_cast(hash::<64>(SHA3_512, &[&d, &[set.rank as u8]]));
            Self::generate(set, &matrix_seed, &noise_seed, z)
        })
    }

    pub(crate) fn generate(
        set: Parameters,
        matrix_seed: &[u8; 32],
        noise_seed: &[u8; 32],
        rejection_seed: [u8; 32],
    ) -> Self {
        let mut secret = SecretPolys::new(set.rank);
        let public = EncapsulationKey::generate(set, matrix_seed, noise_seed, &mut secret);
        Self { public, secret, rejection_seed: rejection_seed.into() }
    }

    /// From the standard's encoding. `None` unless it passes the checks of section 7.3.
    pub fn from_expanded(set: Parameters, bytes: &[u8]) -> Option<Self> {
        let (vector, rest) = bytes.split_at_checked(set.vector_len())?;
        let (public, rest) = rest.split_at_checked(set.public_len())?;
        let (digest, rejection_seed) = rest.split_first_chunk::<32>()?;
        let rejection_seed = Secret::from_slice(rejection_seed)?;
        let public = EncapsulationKey::from_bytes(set, public)?;
        let mut secret = SecretPolys::new(set.rank);
        for (s, bytes) in secret.iter_mut().zip(vector.chunks(POLY_LEN)) {
            decode(bytes, s);
        }
        (public.digest == *digest).then_some(Self { public, secret, rejection_seed })
    }

    pub fn to_expanded(&self) -> Zeroizing<Vec<u8>> {
        let vector = &[0; MAX_RANK * POLY_LEN][..self.public.set.vector_len()];
        let parts =
            [vector, self.public.as_bytes(), &self.public.digest, self.rejection_seed.expose()];
        let mut expanded = Zeroizing::new(parts.concat());
        wiping_stack::<STACK_DEPTH, _>(|| {
            for (s, bytes) in self.secret.iter().zip(expanded.chunks_mut(POLY_LEN)) {
                encode(s, bytes);
            }
        });
        expanded
    }

    pub fn public(&self) -> &EncapsulationKey {
        &self.public
    }

    /// Algorithm 18. `None` only for the wrong length: a forged ciphertext gives a secret that
    /// nobody else knows.
    pub fn decapsulate(&self, ciphertext: &[u8]) -> Option<Secret<32>> {
        if ciphertext.len() != self.public.set.ciphertext_len() {
            return None;
        }
        Some(wiping_stack::<STACK_DEPTH, _>(|| {
            let mut expected = [0; MAX_CIPHERTEXT_LEN];
            let expected = &mut expected[..ciphertext.len()];
            let accepted = self.public.encapsulate_into(&self.decrypt(ciphertext), expected);
            let rejected = hash(SHAKE256, &[self.rejection_seed.expose(), ciphertext]);
            Secret::from(select(equality_mask(ciphertext, expected), accepted, rejected))
        }))
    }

    /// Algorithm 15.
    #[inline(never)]
    fn decrypt(&self, ciphertext: &[u8]) -> [u8; 32] {
        let set = self.public.set;
        let (u_bytes, v_bytes) = ciphertext.split_at(set.rank * set.u_len());
        let mut poly = ZERO_POLY;
        let mut u = [Multiplier::ZERO; MAX_RANK];
        for (u, bytes) in u.iter_mut().zip(u_bytes.chunks(set.u_len())) {
            decompress(bytes, set.u_bits, &mut poly);
            ntt(&mut poly);
            u.set(&poly);
        }
        inner_product(self.secret.iter(), &u, &mut poly);
        inverse_ntt(&mut poly);

        let mut v = ZERO_POLY;
        decompress(v_bytes, set.v_bits, &mut v);
        combine(&mut v, &poly, |a, b| i16x8_sub(a, b));
        let mut message = [0; 32];
        compress(&v, 1, &mut message);
        message
    }
}

/// All ones if two strings of the same whole number of vectors are equal, and else all zeros.
fn equality_mask(left: &[u8], right: &[u8]) -> v128 {
    let mut difference = ZERO;
    for (left, right) in left.as_chunks::<16>().0.iter().zip(right.as_chunks::<16>().0) {
        difference = v128_or(difference, v128_xor(must_cast(*left), must_cast(*right)));
    }
    let folded = v128_or(difference, i64x2_shuffle::<1, 0>(difference, difference));
    // Hidden from the optimiser, which might otherwise turn a selection into a branch.
    black_box(i64x2_eq(folded, ZERO))
}

fn select(mask: v128, if_set: [u8; 32], if_clear: [u8; 32]) -> [u8; 32] {
    let mut chosen: [v128; 2] = must_cast(if_set);
    combine(&mut chosen, &must_cast(if_clear), |set, clear| v128_bitselect(set, clear, mask));
    must_cast(chosen)
}

impl fmt::Debug for DecapsulationKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DecapsulationKey")
    }
}
