//! The number-theoretic transform of both standards, on a polynomial of `N` vectors.
//!
//! ML-KEM's transform stops one layer short, which makes it a complete transform on units of two
//! coefficients. The two therefore differ only in their [`Field`]. Results are in the standards'
//! order.

use std::arch::wasm32::*;

use bytemuck::must_cast;

use crate::vector::{unzip, zip};

/// Arithmetic modulo q, lane by lane.
pub trait Field {
    fn add(a: v128, b: v128) -> v128;
    fn sub(a: v128, b: v128) -> v128;
    fn mul(a: v128, factor: Factor) -> v128;
    /// Keeps the sums of the inverse transform from overflowing, after its third layer.
    fn make_room(a: v128) -> v128;
}

/// Constants w, each with w / q as a fixed-point fraction. That gives the quotient of a·w by q
/// without dividing (Barrett), and the remainder then needs only the low halves of two products.
#[derive(Clone, Copy)]
pub struct Factor {
    pub value: v128,
    pub fraction: v128,
}

/// What it takes to make a [`Factor`] when compiling.
#[derive(Clone, Copy)]
pub struct Modulus {
    pub q: i64,
    /// 16 or 32.
    pub lane_bits: u32,
}

impl Modulus {
    pub const fn power(self, mut base: i64, mut exponent: i64) -> i64 {
        let mut result = 1;
        while exponent > 0 {
            if exponent % 2 == 1 {
                result = result * base % self.q;
            }
            (base, exponent) = (base * base % self.q, exponent / 2);
        }
        result
    }

    pub const fn inverse(self, a: i64) -> i64 {
        self.power(a, self.q - 2)
    }

    /// A unit of values and a unit of fractions, for `w` in `0..q`.
    pub const fn units(self, w: i64) -> [u32; 2] {
        let value = if w > self.q / 2 { w - self.q } else { w };
        if self.lane_bits == 16 {
            let fraction = self.fraction(value, 15);
            return [halves(value, value), halves(fraction, fraction)];
        }
        // A wide fraction is two signed digits, with the more significant first.
        let fraction = self.fraction(value, 32);
        let low = fraction as i16 as i64;
        [value as u32, halves((fraction - low) >> 16, low)]
    }

    /// `w` in every lane.
    pub const fn factor(self, w: i64) -> Factor {
        let [value, fraction] = self.units(w);
        Factor { value: must_cast([value; 4]), fraction: must_cast([fraction; 4]) }
    }

    const fn fraction(self, value: i64, bits: u32) -> i64 {
        ((value << bits) + self.q / 2).div_euclid(self.q)
    }
}

const fn halves(first: i64, second: i64) -> u32 {
    assert!(first == first as i16 as i64 && second == second as i16 as i64);
    first as u16 as u32 | (second as u32) << 16
}

/// The powers of a root of unity in bit-reversed order, one for each unit.
pub struct Roots<const N: usize> {
    values: [[u32; 4]; N],
    fractions: [[u32; 4]; N],
}

impl<const N: usize> Roots<N> {
    pub const fn new(modulus: Modulus, root: i64) -> Self {
        let mut roots = Self { values: [[0; 4]; N], fractions: [[0; 4]; N] };
        let (mut exponent, mut power) = (0, 1);
        while exponent < 4 * N {
            let index = exponent.reverse_bits() >> (usize::BITS - (4 * N).ilog2());
            let [value, fraction] = modulus.units(power);
            roots.values[index / 4][index % 4] = value;
            roots.fractions[index / 4][index % 4] = fraction;
            (exponent, power) = (exponent + 1, power * root % modulus.q);
        }
        roots
    }

    /// `COUNT` roots from `first` on, repeated to fill the units.
    #[inline(always)]
    fn get<const COUNT: usize>(&self, first: usize) -> Factor {
        let repeated = |table: &[[u32; 4]; N]| {
            let run = &table.as_flattened()[first..first + COUNT];
            u32x4(run[0], run[1 % COUNT], run[2 % COUNT], run[3 % COUNT])
        };
        Factor { value: repeated(&self.values), fraction: repeated(&self.fractions) }
    }
}

/// FIPS 203 algorithm 9, FIPS 204 algorithm 41. Each layer adds one product to a coefficient.
#[inline(always)]
pub fn forward<F: Field, const N: usize>(poly: &mut [v128; N], roots: &Roots<N>) {
    let butterfly = |[a, b]: [v128; 2], root| {
        let product = F::mul(b, root);
        [F::add(a, product), F::sub(a, product)]
    };
    for depth in 0..N.ilog2() - 1 {
        layer(poly, roots, depth, butterfly);
    }
    // The last three layers stay within two vectors. Each zip faces a unit with its next partner.
    for (index, pair) in poly.as_chunks_mut().0.iter_mut().enumerate() {
        let block = N / 2 + index;
        let eights = butterfly(*pair, roots.get::<1>(block));
        let fours = butterfly(zip(eights), roots.get::<2>(2 * block));
        let twos = butterfly(zip(fours), roots.get::<4>(4 * block));
        *pair = zip(twos);
    }
}

/// Undoes [`forward`], given the inverse roots, but for a factor of `4 N` that the caller removes.
/// Each layer may double a coefficient.
#[inline(always)]
pub fn inverse<F: Field, const N: usize>(poly: &mut [v128; N], roots: &Roots<N>) {
    let butterfly = |[a, b]: [v128; 2], root| [F::add(a, b), F::mul(F::sub(a, b), root)];
    for (index, pair) in poly.as_chunks_mut().0.iter_mut().enumerate() {
        let block = N / 2 + index;
        let twos = butterfly(unzip(*pair), roots.get::<4>(4 * block));
        let fours = butterfly(unzip(twos), roots.get::<2>(2 * block));
        let [a, b] = butterfly(unzip(fours), roots.get::<1>(block));
        *pair = [F::make_room(a), F::make_room(b)];
    }
    for depth in (0..N.ilog2() - 1).rev() {
        layer(poly, roots, depth, butterfly);
    }
}

/// Cuts the polynomial into `2^depth` blocks, and joins the halves of each with its own root.
#[inline(always)]
fn layer<const N: usize>(
    poly: &mut [v128; N],
    roots: &Roots<N>,
    depth: u32,
    butterfly: impl Fn([v128; 2], Factor) -> [v128; 2],
) {
    // One flat loop, two vectors at a time, since engines neither unroll nor drop range checks.
    let half = N >> (depth + 1);
    for step in 0..N / 4 {
        let block = (2 * step) >> half.trailing_zeros();
        let root = roots.get::<1>(((1 << depth) + block) % N);
        let low = 2 * step + block * half;
        for low in [low, low + 1] {
            let (low, high) = (low % N, (low + half) % N);
            [poly[low], poly[high]] = butterfly([poly[low], poly[high]], root);
        }
    }
}
