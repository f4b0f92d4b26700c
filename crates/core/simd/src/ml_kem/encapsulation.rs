use std::arch::wasm32::*;
use std::fmt;

use bytemuck::must_cast;
use skybridge_crypto::{Encapsulation, Secret};

use super::encoding::{POLY_LEN, compress, decode, decompress, encode, is_reduced};
use super::ring::{Multiplier, Poly, ZERO_POLY, canonical, inner_product, inverse_ntt, ntt};
use super::{ETA2, MAX_RANK, Parameters, STACK_DEPTH, sample};
use crate::keccak::{SHA3_256, SHA3_512, hash};
use crate::vector::combine;
use crate::wipe::wiping_stack;

/// A public key, with all that can be computed from it in advance.
pub struct EncapsulationKey {
    pub(super) set: Parameters,
    bytes: Vec<u8>,
    /// H(ek).
    pub(super) digest: [u8; 32],
    /// The rows of Âᵀ, which give u, and then t̂, which gives v. All in `0..q`.
    rows: Vec<Poly>,
}

impl EncapsulationKey {
    /// `None` unless `bytes` passes the checks of section 7.2.
    pub fn from_bytes(set: Parameters, bytes: &[u8]) -> Option<Self> {
        if bytes.len() != set.public_len() {
            return None;
        }
        let (vector, matrix_seed) = bytes.split_at(set.vector_len());
        let mut rows = expand(set, matrix_seed);
        for (t, bytes) in rows[set.rank * set.rank..].iter_mut().zip(vector.chunks(POLY_LEN)) {
            decode(bytes, t);
            if !is_reduced(t) {
                return None;
            }
        }
        Some(Self::new(set, bytes.into(), rows))
    }

    /// Algorithm 13, given ρ and σ. Writes ŝ, in `0..q`, to `secret`.
    pub(super) fn generate(
        set: Parameters,
        matrix_seed: &[u8],
        noise_seed: &[u8],
        secret: &mut [Poly],
    ) -> Self {
        let rank = set.rank;
        let mut noise = [ZERO_POLY; 2 * MAX_RANK];
        let noise = &mut noise[..2 * rank];
        sample::noise(noise_seed, |_| set.eta1, noise);
        noise.iter_mut().for_each(ntt);
        let (s, e) = noise.split_at(rank);
        let mut multipliers = [Multiplier::ZERO; MAX_RANK];
        for ((s, multiplier), kept) in s.iter().zip(&mut multipliers).zip(secret) {
            multiplier.set(s);
            combine(kept, s, |_, s| canonical(s));
        }

        let mut rows = expand(set, matrix_seed);
        let (transposed, t) = rows.split_at_mut(rank * rank);
        let mut bytes = vec![0; set.public_len()];
        for (index, (t, bytes)) in t.iter_mut().zip(bytes.chunks_mut(POLY_LEN)).enumerate() {
            inner_product(transposed[index..].iter().step_by(rank), &multipliers[..rank], t);
            combine(t, &e[index], |product, e| canonical(i16x8_add(product, e)));
            encode(t, bytes);
        }
        bytes[set.vector_len()..].copy_from_slice(matrix_seed);
        Self::new(set, bytes, rows)
    }

    fn new(set: Parameters, bytes: Vec<u8>, rows: Vec<Poly>) -> Self {
        Self { set, digest: hash(SHA3_256, &[&bytes]), bytes, rows }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Algorithm 17. `message` is fresh randomness.
    pub fn encapsulate(&self, message: &[u8; 32]) -> Encapsulation {
        let mut ciphertext = vec![0; self.set.ciphertext_len()];
        let secret = wiping_stack::<STACK_DEPTH, _>(|| {
            Secret::from(self.encapsulate_into(message, &mut ciphertext))
        });
        Encapsulation { ciphertext, secret }
    }

    /// Gives the shared secret.
    pub(super) fn encapsulate_into(&self, message: &[u8; 32], ciphertext: &mut [u8]) -> [u8; 32] {
        let [secret, noise_seed] = must_cast(hash::<64>(SHA3_512, &[message, &self.digest]));
        self.encrypt(message, &noise_seed, ciphertext);
        secret
    }

    /// Algorithm 14.
    fn encrypt(&self, message: &[u8; 32], noise_seed: &[u8; 32], ciphertext: &mut [u8]) {
        let Parameters { rank, eta1, u_bits, v_bits } = self.set;
        let mut noise = [ZERO_POLY; 2 * MAX_RANK + 1];
        let noise = &mut noise[..2 * rank + 1];
        sample::noise(noise_seed, |index| if index < rank { eta1 } else { ETA2 }, noise);
        let (y, errors) = noise.split_at_mut(rank);
        let mut multipliers = [Multiplier::ZERO; MAX_RANK];
        for (y, multiplier) in y.iter_mut().zip(&mut multipliers) {
            ntt(y);
            multiplier.set(y);
        }

        let mut poly = ZERO_POLY;
        decompress(message, 1, &mut poly);
        combine(&mut errors[rank], &poly, |a, b| i16x8_add(a, b));
        let parts = self.rows.chunks(rank).zip(errors).zip(ciphertext.chunks_mut(self.set.u_len()));
        for (index, ((row, error), bytes)) in parts.enumerate() {
            inner_product(row.iter(), &multipliers[..rank], &mut poly);
            inverse_ntt(&mut poly);
            combine(&mut poly, error, |a, b| i16x8_add(a, b));
            compress(&poly, if index < rank { u_bits } else { v_bits }, bytes);
        }
    }
}

/// Âᵀ, and an empty row for t̂.
fn expand(set: Parameters, matrix_seed: &[u8]) -> Vec<Poly> {
    let mut rows = vec![ZERO_POLY; (set.rank + 1) * set.rank];
    sample::transposed_matrix(matrix_seed, set.rank, &mut rows[..set.rank * set.rank]);
    rows
}

impl fmt::Debug for EncapsulationKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("EncapsulationKey")
    }
}
