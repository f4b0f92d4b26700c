//! High and low bits, and the hints that carry one into the other (section 7.4).

use std::arch::wasm32::*;

use super::ring::centred;
use super::{DROPPED_BITS, GAMMA2};
use crate::vector::ZERO;

pub struct Parts {
    pub high: v128,
    pub low: v128,
}

/// Algorithm 35. Takes `0..q`.
#[inline(always)]
pub fn power2round(a: v128) -> Parts {
    let below_half = i32x4_splat((1 << (DROPPED_BITS - 1)) - 1);
    let high = i32x4_shr(i32x4_add(a, below_half), DROPPED_BITS);
    Parts { high, low: i32x4_sub(a, i32x4_shl(high, DROPPED_BITS)) }
}

/// Algorithm 36. Takes `0..q`, and gives `0..16` and at most γ₂ in size.
#[inline(always)]
pub fn decompose(a: v128) -> Parts {
    // No division: 2γ₂ is 2^9 × 1023, and for numbers this small (x + 1) × 1025 / 2^20 has the
    // same whole part as x / 1023.
    let x_plus_one = i32x4_shr(i32x4_add(a, i32x4_splat(GAMMA2 - 1 + 512)), 9);
    let quotient = i32x4_shr(i32x4_add(x_plus_one, i32x4_shl(x_plus_one, 10)), 20);
    // The top of the range wraps round to zero, with a negative low part.
    let high = v128_and(quotient, i32x4_splat(15));
    Parts { high, low: centred(i32x4_sub(a, i32x4_mul(high, i32x4_splat(2 * GAMMA2)))) }
}

/// Algorithm 39: all ones where `high × 2γ₂ + low` has other high bits than `high`.
/// `low` is less than 2γ₂ in size.
#[inline(always)]
pub fn make_hint(high: v128, low: v128) -> v128 {
    // The range of zero, which takes in the wrap, reaches one further down than the others.
    let least = i32x4_add(i32x4_splat(1 - GAMMA2), i32x4_eq(high, ZERO));
    v128_or(i32x4_gt(low, i32x4_splat(GAMMA2)), i32x4_lt(low, least))
}

/// Algorithm 40. Takes `0..q`, and a hint of all ones or zero.
#[inline(always)]
pub fn use_hint(a: v128, hint: v128) -> v128 {
    let Parts { high, low } = decompose(a);
    let step = v128_or(i32x4_le(low, ZERO), i32x4_splat(1));
    v128_and(i32x4_add(high, v128_and(step, hint)), i32x4_splat(15))
}
