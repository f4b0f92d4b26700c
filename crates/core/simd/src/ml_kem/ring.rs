//! Polynomials modulo 3329, eight coefficients to a vector.

use std::arch::wasm32::*;

use bytemuck::must_cast;

use crate::ntt::{self, Factor, Field, Modulus, Roots};
use crate::vector::{ZERO, update};

pub const Q: i16 = 3329;

pub type Poly = [v128; 32];

pub const ZERO_POLY: Poly = [ZERO; 32];

const MODULUS: Modulus = Modulus { q: Q as i64, lane_bits: 16 };
const ZETA: i64 = 17;
static ROOTS: Roots<32> = Roots::new(MODULUS, ZETA);
static INVERSE_ROOTS: Roots<32> = Roots::new(MODULUS, MODULUS.inverse(ZETA));
const ONE_128TH: Factor = MODULUS.factor(MODULUS.inverse(128));

/// The factor that Montgomery reduction takes out, and so must be put in first.
const RADIX: i64 = (1 << 16) % MODULUS.q;
/// 1 / q modulo 2^16.
const Q_INVERSE: i16 = -3327;

/// For each pair of coefficients, `RADIX` and `RADIX` times the γ of its modulus X² − γ.
static TWISTS: [Factor; 32] = {
    let mut twists = [MODULUS.factor(0); 32];
    let (mut values, mut fractions) = ([0; 4], [0; 4]);
    let mut pair = 0u8;
    while pair < 128 {
        let gamma = MODULUS.power(ZETA, pair.reverse_bits() as i64 + 1);
        let (even, odd) = (MODULUS.units(RADIX), MODULUS.units(RADIX * gamma % MODULUS.q));
        values[pair as usize % 4] = even[0] & 0xffff | odd[0] << 16;
        fractions[pair as usize % 4] = even[1] & 0xffff | odd[1] << 16;
        twists[pair as usize / 4] =
            Factor { value: must_cast(values), fraction: must_cast(fractions) };
        pair += 1;
    }
    twists
};

struct Lanes;

impl Field for Lanes {
    fn add(a: v128, b: v128) -> v128 {
        i16x8_add(a, b)
    }

    fn sub(a: v128, b: v128) -> v128 {
        i16x8_sub(a, b)
    }

    /// Takes anything, and gives at most q in size.
    #[inline(always)]
    fn mul(a: v128, factor: Factor) -> v128 {
        less_multiple(i16x8_mul(a, factor.value), i16x8_q15mulr_sat(a, factor.fraction))
    }

    /// From 8 × 4095 to 1666, which the four remaining layers can double.
    fn make_room(a: v128) -> v128 {
        reduce(a)
    }
}

/// `a − quotient · q`, which is right if it fits a lane, even where its terms do not.
#[inline(always)]
pub fn less_multiple(a: v128, quotient: v128) -> v128 {
    i16x8_sub(a, i16x8_mul(quotient, i16x8_splat(Q)))
}

/// 2^`bits` / q, rounded, in each lane.
#[inline(always)]
pub fn reciprocal(bits: u32) -> v128 {
    const WIDEST: i32 = (1 << 30) / Q as i32;
    i16x8_splat((((WIDEST >> (29 - bits)) + 1) >> 1) as i16)
}

/// Takes anything, and gives at most 1666 in size.
#[inline(always)]
pub fn reduce(a: v128) -> v128 {
    let quotient_times_2048 = i16x8_q15mulr_sat(a, reciprocal(26));
    less_multiple(a, i16x8_shr(i16x8_add(quotient_times_2048, i16x8_splat(1024)), 11))
}

/// Takes anything, and gives `0..q`.
#[inline(always)]
pub fn canonical(a: v128) -> v128 {
    // Read without its sign, a negative number is larger than itself plus q.
    let reduced = reduce(a);
    u16x8_min(reduced, i16x8_add(reduced, i16x8_splat(Q)))
}

/// Takes at most q in size, and gives at most 8 q.
pub fn ntt(poly: &mut Poly) {
    ntt::forward::<Lanes, 32>(poly, &ROOTS);
}

/// Takes at most 4095 in size, and gives at most q.
pub fn inverse_ntt(poly: &mut Poly) {
    ntt::inverse::<Lanes, 32>(poly, &INVERSE_ROOTS);
    update(poly, |a| Lanes::mul(a, ONE_128TH));
}

/// A transformed polynomial, laid out for [`inner_product`], which uses it for every row.
///
/// (a₀ + a₁X)(b₀ + b₁X) is a₀b₀ + a₁b₁γ + (a₀b₁ + a₁b₀)X, so with (b₀, b₁γ) and (b₁, b₀) at hand
/// each coefficient takes one `dot` instruction.
#[derive(Clone, Copy)]
pub struct Multiplier([[v128; 2]; 32]);

impl Multiplier {
    pub const ZERO: Self = Self([[ZERO; 2]; 32]);

    /// Takes anything.
    pub fn set(&mut self, poly: &Poly) {
        for ((entry, b), twist) in self.0.iter_mut().zip(poly).zip(&TWISTS) {
            let scaled = Lanes::mul(*b, const { MODULUS.factor(RADIX) });
            let swapped = i16x8_shuffle::<1, 0, 3, 2, 5, 4, 7, 6>(scaled, scaled);
            *entry = [Lanes::mul(*b, *twist), swapped];
        }
    }
}

/// The sum of up to four products (algorithm 11). `row` is at most 4095 in size, and the result
/// at most q.
pub fn inner_product<'a>(
    row: impl Iterator<Item = &'a Poly>,
    multipliers: &[Multiplier],
    product: &mut Poly,
) {
    let mut sums = [[ZERO; 2]; 32];
    for (poly, multiplier) in row.zip(multipliers) {
        for (([even, odd], a), b) in sums.iter_mut().zip(poly).zip(&multiplier.0) {
            *even = i32x4_add(*even, i32x4_dot_i16x8(*a, b[0]));
            *odd = i32x4_add(*odd, i32x4_dot_i16x8(*a, b[1]));
        }
    }
    for (result, &[even, odd]) in product.iter_mut().zip(&sums) {
        *result = v128_or(u32x4_shr(clear_low_half(even), 16), clear_low_half(odd));
    }
}

/// Montgomery reduction: subtracts the multiple of q that leaves the low 16 bits zero.
#[inline(always)]
fn clear_low_half(sum: v128) -> v128 {
    let multiple = i16x8_mul(sum, i16x8_splat(Q_INVERSE));
    i32x4_sub(sum, i32x4_dot_i16x8(multiple, i32x4_splat(Q.into())))
}
