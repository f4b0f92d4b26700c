//! Polynomials from seeds (section 4.2.2).

use std::arch::wasm32::*;

use super::ring::{Poly, Q};
use crate::keccak::{SHAKE128, SHAKE256, SpongePair};
use crate::packing::{split_pairs, unpack};
use crate::rejection::{self, Candidates};

/// The transpose of Â, row by row (algorithm 7). Gives `0..q`.
pub fn transposed_matrix(seed: &[u8], rank: usize, matrix: &mut [Poly]) {
    let nonce = |index| [(index / rank) as u8, (index % rank) as u8];
    rejection::sample::<32, 12>(matrix, SHAKE128, seed, nonce, uniform);
}

/// Eight candidates of 12 bits.
#[inline(always)]
pub fn uniform(bytes: v128) -> Candidates {
    let units = u8x16_swizzle(bytes, u8x16(0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11));
    let words =
        i16x8_shuffle::<0, 9, 2, 11, 4, 13, 6, 15>(u16x8_shl(units, 4), u32x4_shl(units, 8));
    let values = u16x8_shr(words, 4);
    Candidates { values, accepted: i16x8_lt(values, i16x8_splat(Q)) }
}

/// Fills polynomial `n` from PRF(`seed`, `n`), with an η of `eta(n)`, which is 2 or 3.
pub fn noise(seed: &[u8], eta: impl Fn(usize) -> u32, polys: &mut [Poly]) {
    let mut streams = [[0; 2 * SHAKE256.rate]; 2];
    for (index, pair) in polys.chunks_mut(2).enumerate() {
        let nonces = [2 * index, 2 * index + 1];
        let len = 64 * eta(nonces[0]).max(eta(nonces[1])) as usize;
        SpongePair::new(SHAKE256, seed, nonces.map(|n| [n as u8])).squeeze(&mut streams, len);
        for ((poly, bytes), nonce) in pair.iter_mut().zip(&streams).zip(nonces) {
            binomial(bytes, eta(nonce), poly);
        }
    }
}

/// Algorithm 8. Gives at most η in size.
pub fn binomial(bytes: &[u8], eta: u32, poly: &mut Poly) {
    // Subtracting η bits is adding their complements and subtracting η.
    let subtracted = i16x8_splat(((1 << eta) - 1) << eta);
    unpack(bytes, 4 * eta, poly, |units| {
        let ones = u8x16_popcnt(v128_xor(split_pairs(units, 2 * eta), subtracted));
        i16x8_sub(ones, i16x8_splat(eta as i16))
    });
}
