//! SHA-3 and SHAKE (FIPS 202). Polynomials are drawn from independent streams, two at a time.

mod permutation;

use std::arch::wasm32::*;

use bytemuck::{bytes_of, bytes_of_mut};

use self::permutation::permute;
use crate::vector::ZERO;

#[derive(Clone, Copy)]
pub struct Function {
    /// The bytes absorbed or squeezed for each permutation.
    pub rate: usize,
    /// The bits that tell the functions apart, and the first bit of the padding.
    suffix: u8,
}

pub const SHA3_256: Function = Function { rate: 136, suffix: 0x06 };
pub const SHA3_512: Function = Function { rate: 72, suffix: 0x06 };
pub const SHAKE128: Function = Function { rate: 168, suffix: 0x1f };
pub const SHAKE256: Function = Function { rate: 136, suffix: 0x1f };

/// The first `N` bytes, at most one block, of the hash of `parts` joined.
pub fn hash<const N: usize>(function: Function, parts: &[&[u8]]) -> [u8; N] {
    let mut digest = [0; N];
    digest.copy_from_slice(&Sponge::new(function, parts).squeeze()[..N]);
    digest
}

/// One stream. Scalar, since SIMD has no rotation and a half-empty vector would be slower.
pub struct Sponge {
    state: [u64; 25],
    rate: usize,
}

impl Sponge {
    pub fn new(Function { rate, suffix }: Function, parts: &[&[u8]]) -> Self {
        let mut state = [0; 25];
        let mut filled = 0;
        for mut part in parts.iter().copied() {
            while !part.is_empty() {
                let (taken, rest) = part.split_at(part.len().min(rate - filled));
                xor_into(&mut bytes_of_mut(&mut state)[filled..], taken);
                (part, filled) = (rest, filled + taken.len());
                if filled == rate {
                    permute(&mut state);
                    filled = 0;
                }
            }
        }
        bytes_of_mut(&mut state)[filled] ^= suffix;
        bytes_of_mut(&mut state)[rate - 1] ^= 0x80;
        Self { state, rate }
    }

    /// The next block.
    pub fn squeeze(&mut self) -> &[u8] {
        permute(&mut self.state);
        &bytes_of(&self.state)[..self.rate]
    }
}

fn xor_into(state: &mut [u8], bytes: &[u8]) {
    for (state, byte) in state.iter_mut().zip(bytes) {
        *state ^= byte;
    }
}

/// Two streams, from one seed followed by two nonces.
pub struct SpongePair {
    state: [v128; 25],
    rate: usize,
}

impl SpongePair {
    /// `seed` is whole words, and with a nonce is shorter than a block.
    pub fn new<const NONCE: usize>(
        Function { rate, suffix }: Function,
        seed: &[u8],
        nonces: [[u8; NONCE]; 2],
    ) -> Self {
        let mut state = [ZERO; 25];
        for (word, bytes) in state.iter_mut().zip(seed.as_chunks().0) {
            *word = u64x2_splat(u64::from_le_bytes(*bytes));
        }
        let [first, second] = nonces.map(|nonce| {
            let mut ending = [0; 8];
            ending[..NONCE].copy_from_slice(&nonce);
            ending[NONCE] = suffix;
            u64::from_le_bytes(ending)
        });
        state[seed.len() / 8] = u64x2(first, second);
        state[rate / 8 - 1] = v128_xor(state[rate / 8 - 1], u64x2_splat(1 << 63));
        Self { state, rate }
    }

    /// Writes the next `len` bytes of each stream, rounded up to whole blocks, which must fit.
    pub fn squeeze<const N: usize>(&mut self, outputs: &mut [[u8; N]; 2], len: usize) {
        let [first, second] = outputs;
        let mut start = 0;
        while start < len {
            permute(&mut self.state);
            let block = start..start + self.rate;
            let first = first[block.clone()].as_chunks_mut().0;
            let second = second[block].as_chunks_mut().0;
            for ((first, second), words) in first.iter_mut().zip(second).zip(&self.state) {
                *first = u64x2_extract_lane::<0>(*words).to_le_bytes();
                *second = u64x2_extract_lane::<1>(*words).to_le_bytes();
            }
            start += self.rate;
        }
    }
}
