//! The standards' definitions, one coefficient at a time, and inputs to try them on.

use std::array;

use skybridge_crypto::{Rng, Secret};

pub type Coefficients = [i64; 256];

pub fn rng() -> Rng {
    Rng::new(&Secret::from([7; 32]))
}

/// Polynomials within `least..=most`: each extreme, the two in every pattern that one layer of a
/// transform adds up, the two at random, and anything between.
pub fn extremes(least: i64, most: i64) -> Vec<Coefficients> {
    let either = |is_most: bool| if is_most { most } else { least };
    let mut polys = Vec::new();
    for (bit, value) in (0..=8).flat_map(|bit| [(bit, 0), (bit, 1)]) {
        polys.push(array::from_fn(|index| either(index >> bit & 1 == value)));
    }
    let mut rng = rng();
    for _ in 0..16 {
        let draws: [u32; 256] = bytemuck::must_cast(rng.array::<1024>());
        polys.push(draws.map(|draw| either(draw & 1 == 1)));
        polys.push(draws.map(|draw| least + i64::from(draw) % (most - least + 1)));
    }
    polys
}

/// Polynomials that between them hold every value of `least..=most`.
pub fn every(least: i64, most: i64) -> impl Iterator<Item = Coefficients> {
    (least..=most).step_by(256).map(move |first| array::from_fn(|at| most.min(first + at as i64)))
}

/// Little-endian numbers of `bits` each, read one bit at a time.
pub fn read_bits(bytes: &[u8], bits: usize) -> Vec<i64> {
    let bit = |index: usize| i64::from(bytes[index / 8] >> (index % 8) & 1);
    let number = |index| (0..bits).map(|place| bit(index * bits + place) << place).sum();
    (0..bytes.len() * 8 / bits).map(number).collect()
}

pub struct Ring {
    pub q: i64,
    pub zeta: i64,
    /// The degree of the factors of X²⁵⁶ + 1: 2 for ML-KEM and 1 for ML-DSA.
    pub degree: usize,
}

impl Ring {
    /// The γ of the factor X^degree − γ that coefficient `index` of a transform belongs to.
    pub fn gamma(&self, index: usize) -> i64 {
        let reversed = ((index / self.degree) as u8).reverse_bits() as usize / self.degree;
        (0..2 * reversed + 1).fold(1, |power, _| power * self.zeta % self.q)
    }

    /// The remainders by those factors.
    pub fn ntt(&self, poly: &Coefficients) -> Coefficients {
        array::from_fn(|index| {
            let gamma = self.gamma(index);
            let terms = poly[index % self.degree..].iter().step_by(self.degree);
            terms.rev().fold(0, |sum, term| (sum * gamma + term) % self.q)
        })
    }

    #[track_caller]
    pub fn assert_congruent(&self, actual: &Coefficients, expected: &Coefficients) {
        let reduced = |poly: &Coefficients| poly.map(|a| a.rem_euclid(self.q));
        assert_eq!(reduced(actual), reduced(expected));
    }
}

#[track_caller]
pub fn assert_within(poly: &Coefficients, bound: i64) {
    assert!(poly.iter().all(|a| a.abs() <= bound), "beyond {bound}: {poly:?}");
}
