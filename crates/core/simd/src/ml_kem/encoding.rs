//! Compression and encoding (section 4.2.1). A polynomial of `bits` takes `32 * bits` bytes.

use std::arch::wasm32::*;

use super::ring::{Poly, Q, canonical, less_multiple, reciprocal};
use crate::packing::{join_pairs, pack, split_pairs, unpack};
use crate::vector::ZERO;

pub const POLY_LEN: usize = 384;

/// ByteEncode₁₂. Takes anything.
pub fn encode(poly: &Poly, bytes: &mut [u8]) {
    pack(poly, 24, bytes, |a| join_pairs(canonical(a), 12));
}

/// ByteDecode₁₂, but unreduced: gives `0..4096`.
pub fn decode(bytes: &[u8], poly: &mut Poly) {
    unpack(bytes, 24, poly, |units| split_pairs(units, 12));
}

/// Whether what [`decode`] gave is all below q.
pub fn is_reduced(poly: &Poly) -> bool {
    let largest = poly.iter().fold(ZERO, |largest, a| i16x8_max(largest, *a));
    i16x8_all_true(i16x8_lt(largest, i16x8_splat(Q)))
}

/// Compress, then ByteEncode, for `bits` in `1..=11`. Takes anything.
pub fn compress(poly: &Poly, bits: u32, bytes: &mut [u8]) {
    let fraction = reciprocal(15 + bits);
    pack(poly, 2 * bits, bytes, |a| {
        // No division: the estimate is at most one out, and the remainder says which way.
        let a = canonical(a);
        let estimate = i16x8_q15mulr_sat(a, fraction);
        let remainder = less_multiple(i16x8_shl(a, bits), estimate);
        let too_low = i16x8_gt(remainder, i16x8_splat(Q / 2));
        let too_high = i16x8_lt(remainder, i16x8_splat(-Q / 2));
        let rounded = i16x8_add(i16x8_sub(estimate, too_low), too_high);
        join_pairs(v128_and(rounded, i16x8_splat((1 << bits) - 1)), bits)
    });
}

/// ByteDecode, then Decompress, for `bits` in `1..=11`. Gives `0..q`.
pub fn decompress(bytes: &[u8], bits: u32, poly: &mut Poly) {
    unpack(bytes, 2 * bits, poly, |units| {
        i16x8_q15mulr_sat(i16x8_shl(split_pairs(units, bits), 15 - bits), i16x8_splat(Q))
    });
}
