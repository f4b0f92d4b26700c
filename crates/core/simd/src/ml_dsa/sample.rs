//! Polynomials from seeds (section 7.3).

use std::arch::wasm32::*;

use bytemuck::must_cast;

use super::encoding::Z;
use super::ring::{Poly, Q, ZERO_POLY};
use super::{ETA, K, L, TAU};
use crate::keccak::{SHAKE128, SHAKE256, Sponge, SpongePair};
use crate::rejection::{self, Candidates};
use crate::vector::{ZERO, shifter};

/// Â (algorithm 32), in `0..q`.
pub fn matrix(seed: &[u8; 32]) -> Vec<[Poly; L]> {
    let mut rows = vec![[ZERO_POLY; L]; K];
    let nonce = |index| [(index % L) as u8, (index / L) as u8];
    rejection::sample::<64, 12>(rows.as_flattened_mut(), SHAKE128, seed, nonce, uniform);
    rows
}

/// Four candidates of 23 bits (algorithm 14).
#[inline(always)]
pub fn uniform(bytes: v128) -> Candidates {
    let words = u8x16_swizzle(bytes, u8x16(0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11));
    let values = v128_and(words, i32x4_splat((1 << 23) - 1));
    Candidates { values, accepted: i32x4_lt(values, i32x4_splat(Q)) }
}

/// s₁ and then s₂ (algorithm 33), at most η in size.
pub fn secrets(seed: &[u8], polys: &mut [Poly]) {
    rejection::sample::<64, 2>(polys, SHAKE256, seed, |index| [index as u8, 0], short);
}

/// Four candidates of 4 bits (algorithm 15).
#[inline(always)]
pub fn short(bytes: v128) -> Candidates {
    let to_top = shifter([28, 24, 20, 16]);
    let nibbles = u32x4_shr(i32x4_mul(i32x4_shuffle::<0, 0, 0, 0>(bytes, bytes), to_top), 28);
    Candidates {
        values: i32x4_sub(i32x4_splat(ETA), nibbles),
        accepted: i32x4_le(nibbles, i32x4_splat(2 * ETA)),
    }
}

/// The polynomials of y (algorithm 34), for one attempt after another. They are made in pairs
/// and taken in fives, so one is often kept for the next attempt.
pub struct Masks {
    seed: [u8; 64],
    /// κ + r.
    next: u16,
    streams: [[u8; 5 * SHAKE256.rate]; 2],
}

impl Masks {
    pub fn new(seed: [u8; 64]) -> Self {
        Self { seed, next: 0, streams: [[0; _]; 2] }
    }

    /// Gives `1 − γ₁..=γ₁`.
    pub fn draw(&mut self, poly: &mut Poly) {
        let lane = usize::from(self.next % 2);
        if lane == 0 {
            let nonces = [self.next, self.next + 1].map(u16::to_le_bytes);
            SpongePair::new(SHAKE256, &self.seed, nonces).squeeze(&mut self.streams, Z.len());
        }
        Z.decode(&self.streams[lane], poly);
        self.next = self.next.wrapping_add(1);
    }
}

/// What algorithm 29 reads from its stream: τ signs, and τ places to swap with.
pub struct Draws {
    pub signs: u64,
    pub places: [u8; TAU],
}

impl Draws {
    /// Reveals which bytes of the stream were rejected.
    pub fn new(commitment: &[u8]) -> Self {
        let mut stream = Sponge::new(SHAKE256, &[commitment]);
        let mut block = stream.squeeze();
        let mut signs = [0; 8];
        signs.copy_from_slice(&block[..8]);
        block = &block[8..];

        let mut places = [0; TAU];
        let mut count = 0;
        while count < TAU {
            let Some((&place, rest)) = block.split_first() else {
                block = stream.squeeze();
                continue;
            };
            places[count] = place;
            count += usize::from(usize::from(place) <= 256 - TAU + count);
            block = rest;
        }
        Self { signs: u64::from_le_bytes(signs), places }
    }

    /// The challenge c. That of a rejected attempt is never published, so no place is used as an
    /// address: each is compared with every position.
    pub fn challenge(&self) -> Poly {
        // Where each sign lies after the swaps so far.
        let mut homes = [ZERO; TAU.div_ceil(16)];
        for (step, place) in self.places.iter().enumerate() {
            let (from, to) = (u8x16_splat(*place), u8x16_splat((256 - TAU + step) as u8));
            let lane = u8x16_splat(step as u8);
            for (index, homes) in homes.iter_mut().enumerate() {
                let moved = v128_bitselect(to, *homes, u8x16_eq(*homes, from));
                *homes = v128_bitselect(from, moved, u8x16_eq(positions(index), lane));
            }
        }

        let homes: [u8; 64] = must_cast(homes);
        let mut small = [ZERO; 16];
        for (step, home) in homes[..TAU].iter().enumerate() {
            let sign = i8x16_splat(1 - 2 * (self.signs >> step & 1) as i8);
            for (index, small) in small.iter_mut().enumerate() {
                let is_home = u8x16_eq(positions(index), u8x16_splat(*home));
                *small = v128_or(*small, v128_and(sign, is_home));
            }
        }
        must_cast(must_cast::<_, [i8; 256]>(small).map(i32::from))
    }
}

/// The sixteen bytes from `16 × index` on.
#[inline(always)]
fn positions(index: usize) -> v128 {
    let first = u8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    u8x16_add(first, u8x16_splat(16 * index as u8))
}
