//! Moving data into, out of and between vectors.

use std::arch::wasm32::*;
use std::hint::black_box;

use bytemuck::{bytes_of, must_cast, pod_read_unaligned};

pub const ZERO: v128 = u64x2(0, 0);

#[inline(always)]
pub fn load(bytes: &[u8], offset: usize) -> v128 {
    pod_read_unaligned(&bytes[offset..offset + 16])
}

#[inline(always)]
pub fn store(bytes: &mut [u8], offset: usize, vector: v128) {
    bytes[offset..offset + 16].copy_from_slice(bytes_of(&vector));
}

/// Units cannot be shifted left by different amounts, but they can be multiplied by this. It is
/// hidden from the optimiser, which would turn the product back into shifts, a lane at a time.
#[inline(always)]
pub fn shifter(amounts: [u32; 4]) -> v128 {
    black_box(must_cast(amounts.map(|amount| 1u32 << amount)))
}

/// Interleaves units: `a0 b0 a1 b1` and `a2 b2 a3 b3`. Three of these restore the order.
#[inline(always)]
pub fn zip([a, b]: [v128; 2]) -> [v128; 2] {
    [i32x4_shuffle::<0, 4, 1, 5>(a, b), i32x4_shuffle::<2, 6, 3, 7>(a, b)]
}

/// Undoes [`zip`]: the even units, and the odd.
#[inline(always)]
pub fn unzip([a, b]: [v128; 2]) -> [v128; 2] {
    [i32x4_shuffle::<0, 2, 4, 6>(a, b), i32x4_shuffle::<1, 3, 5, 7>(a, b)]
}

#[inline(always)]
pub fn update<const N: usize>(poly: &mut [v128; N], change: impl Fn(v128) -> v128) {
    for vector in poly {
        *vector = change(*vector);
    }
}

#[inline(always)]
pub fn combine<const N: usize>(
    poly: &mut [v128; N],
    other: &[v128; N],
    operation: impl Fn(v128, v128) -> v128,
) {
    for (vector, other) in poly.iter_mut().zip(other) {
        *vector = operation(*vector, *other);
    }
}
