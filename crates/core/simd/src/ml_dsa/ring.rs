//! Polynomials modulo 8380417, four coefficients to a vector.

use std::arch::wasm32::*;

use crate::ntt::{self, Factor, Field, Modulus, Roots};
use crate::vector::{ZERO, unzip, update};

pub const Q: i32 = 8_380_417;

pub type Poly = [v128; 64];

pub const ZERO_POLY: Poly = [ZERO; 64];

const MODULUS: Modulus = Modulus { q: Q as i64, lane_bits: 32 };
const ZETA: i64 = 1753;
static ROOTS: Roots<64> = Roots::new(MODULUS, ZETA);
static INVERSE_ROOTS: Roots<64> = Roots::new(MODULUS, MODULUS.inverse(ZETA));
/// Its fraction is within 0.002 of −2^24 + 2, so products by it barely stray from `0..q`.
const ONE_256TH: Factor = MODULUS.factor(MODULUS.inverse(256));

struct Lanes;

impl Field for Lanes {
    fn add(a: v128, b: v128) -> v128 {
        i32x4_add(a, b)
    }

    fn sub(a: v128, b: v128) -> v128 {
        i32x4_sub(a, b)
    }

    /// Takes less than 256 q in size, and gives `0..q` give or take q / 2 + q |a| / 2^33.
    ///
    /// There is no instruction for the high half of a product, so the quotient is estimated from
    /// 16-bit digits, leaving out the product of the two low ones.
    #[inline(always)]
    fn mul(a: v128, factor: Factor) -> v128 {
        // `dot` reads the low digit of `a` as signed, so the high one must be rounded to match.
        let rounded = i32x4_add(a, i32x4_splat(1 << 15));
        let high = i32x4_dot_i16x8(rounded, i32x4_shl(factor.fraction, 16));
        let middle = i32x4_dot_i16x8(a, factor.fraction);
        less_multiple(i32x4_mul(a, factor.value), i32x4_add(high, i32x4_shr(middle, 16)))
    }

    /// 256 q fits a lane.
    fn make_room(a: v128) -> v128 {
        a
    }
}

/// `a − quotient · q`, which is right if it fits a lane, even where its terms do not.
#[inline(always)]
fn less_multiple(a: v128, quotient: v128) -> v128 {
    i32x4_sub(a, i32x4_mul(quotient, i32x4_splat(Q)))
}

/// Takes at most 128 q in size, and gives less than 0.63 q, as q is close to 2^23.
#[inline(always)]
fn reduce(a: v128) -> v128 {
    less_multiple(a, i32x4_shr(i32x4_add(a, i32x4_splat(1 << 22)), 23))
}

/// Takes `-q / 2..3 q / 2`, and gives at most q / 2 in size.
#[inline(always)]
pub fn centred(a: v128) -> v128 {
    i32x4_sub(a, v128_and(i32x4_gt(a, i32x4_splat(Q / 2)), i32x4_splat(Q)))
}

/// Takes less than q in size, and gives `0..q`.
#[inline(always)]
pub fn canonical(a: v128) -> v128 {
    // Read without its sign, a negative number is larger than itself plus q.
    u32x4_min(a, i32x4_add(a, i32x4_splat(Q)))
}

/// Takes at most q in size, and gives less than q.
pub fn ntt(poly: &mut Poly) {
    ntt::forward::<Lanes, 64>(poly, &ROOTS);
    update(poly, reduce);
}

/// The inverse transform of the sum of up to six pointwise products. Takes less than q in size,
/// and gives at most q / 2.
#[inline(always)]
pub fn inner_product<const TERMS: usize>(
    left: &[Poly; TERMS],
    right: &[Poly; TERMS],
    product: &mut Poly,
) {
    for (index, result) in product.iter_mut().enumerate() {
        let mut sums = [ZERO; 2];
        for (a, b) in left.iter().zip(right) {
            sums[0] = i64x2_add(sums[0], i64x2_extmul_low_i32x4(a[index], b[index]));
            sums[1] = i64x2_add(sums[1], i64x2_extmul_high_i32x4(a[index], b[index]));
        }
        // 1 / q is nearly (1 + 2^−10) / 2^23, which leaves a remainder below 50 q.
        let [top, _] = unzip(sums.map(|sum| u64x2_shr(sum, 23)));
        let [bottom, _] = unzip(sums);
        *result = reduce(less_multiple(bottom, i32x4_add(top, i32x4_shr(top, 10))));
    }
    inverse_ntt(product);
}

/// An [`inner_product`] of one term.
pub fn multiply(left: &Poly, right: &Poly, product: &mut Poly) {
    inner_product(std::array::from_ref(left), std::array::from_ref(right), product);
}

/// Takes less than q in size, and gives at most q / 2.
pub fn inverse_ntt(poly: &mut Poly) {
    ntt::inverse::<Lanes, 64>(poly, &INVERSE_ROOTS);
    update(poly, |a| centred(Lanes::mul(a, ONE_256TH)));
}

/// Whether any coefficient is `bound` or more in size. Takes anything but −2^31.
pub fn reaches(poly: &Poly, bound: i32) -> bool {
    let largest = poly.iter().fold(ZERO, |largest, a| i32x4_max(largest, i32x4_abs(*a)));
    v128_any_true(i32x4_ge(largest, i32x4_splat(bound)))
}
