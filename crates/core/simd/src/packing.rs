//! Coefficients as little-endian strings of bits (FIPS 203 algorithms 5 and 6, FIPS 204
//! algorithms 16 to 19).
//!
//! A unit's `width` is even and at most 26, so a vector packs into whole bytes, and a unit with
//! its offset into its first byte fits 32 bits.

use std::arch::wasm32::*;
use std::array;

use bytemuck::must_cast;

use crate::vector::{load, shifter, store};

/// That of ML-DSA's z, which is the longest.
const MOST_BYTES: usize = 640;

/// Each unit that `prepare` gives is in `0..2^width`. `bytes` is `N * width / 2` long.
#[inline(always)]
pub fn pack<const N: usize>(
    poly: &[v128; N],
    width: u32,
    bytes: &mut [u8],
    prepare: impl Fn(v128) -> v128,
) {
    // Each store runs past its share, and the next one writes over the excess.
    let mut padded = [0; MOST_BYTES + 16];
    for (index, vector) in poly.iter().enumerate() {
        let units = prepare(*vector);
        let even = v128_and(units, u64x2_splat(u32::MAX.into()));
        let halves = v128_or(even, u64x2_shl(u64x2_shr(units, 32), width));
        let (low, high) = (u64x2_extract_lane::<0>(halves), u64x2_extract_lane::<1>(halves));
        let joined = u64x2(low | high << (2 * width), high >> (64 - 2 * width));
        store(&mut padded, index * (width as usize / 2), joined);
    }
    bytes.copy_from_slice(&padded[..N * width as usize / 2]);
}

/// Gives `finish` units in `0..2^width`. `bytes` is at least `N * width / 2` long.
#[inline(always)]
pub fn unpack<const N: usize>(
    bytes: &[u8],
    width: u32,
    poly: &mut [v128; N],
    finish: impl Fn(v128) -> v128,
) {
    let first_bits: [u32; 4] = array::from_fn(|unit| unit as u32 * width);
    let gather: v128 = must_cast(first_bits.map(|bit| bit / 8 * 0x0101_0101 + 0x0302_0100));
    let to_top = shifter(first_bits.map(|bit| 32 - width - bit % 8));
    for (index, vector) in poly.iter_mut().enumerate() {
        let start = index * (width as usize / 2);
        let words = if start + 16 <= bytes.len() {
            u8x16_swizzle(load(bytes, start), gather)
        } else {
            let last = bytes.len() - 16;
            u8x16_swizzle(load(bytes, last), u8x16_add(gather, u8x16_splat((start - last) as u8)))
        };
        *vector = finish(u32x4_shr(i32x4_mul(words, to_top), 32 - width));
    }
}

/// Turns 16-bit lanes in `0..2^bits` into units of twice that width. `bits` is at most 13.
#[inline(always)]
pub fn join_pairs(lanes: v128, bits: u32) -> v128 {
    i32x4_dot_i16x8(lanes, u32x4_splat(1 | 1 << (16 + bits)))
}

/// Undoes [`join_pairs`].
#[inline(always)]
pub fn split_pairs(units: v128, bits: u32) -> v128 {
    let first = v128_and(units, u32x4_splat((1 << bits) - 1));
    v128_or(first, u32x4_shl(u32x4_shr(units, bits), 16))
}
