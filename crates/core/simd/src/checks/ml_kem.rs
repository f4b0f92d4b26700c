use std::array;

use bytemuck::must_cast;
use shake::{ExtendableOutput, Shake128};

use super::Check;
use super::scalar::{Coefficients, Ring, assert_within, every, extremes, read_bits, rng};
use crate::ml_kem::ring::{self, Multiplier, Poly, ZERO_POLY};
use crate::ml_kem::{encoding, sample};
use crate::vector::{load, update};

pub const CHECKS: &[Check] = &[
    ("ML-KEM reduction", reduction),
    ("ML-KEM transforms", transforms),
    ("ML-KEM products", products),
    ("ML-KEM encoding", encoding),
    ("ML-KEM compression", compression),
    ("ML-KEM uniform sampling", uniform),
    ("ML-KEM binomial sampling", binomial),
];

const Q: i64 = 3329;
const RING: Ring = Ring { q: Q, zeta: 17, degree: 2 };
const LEAST: i64 = i16::MIN as i64;
const MOST: i64 = i16::MAX as i64;

fn vectors(poly: &Coefficients) -> Poly {
    must_cast(poly.map(|a| a as i16))
}

fn after(input: &Coefficients, kernel: impl FnOnce(&mut Poly)) -> Coefficients {
    let mut poly = vectors(input);
    kernel(&mut poly);
    must_cast::<_, [i16; 256]>(poly).map(i64::from)
}

fn reduction() {
    for input in every(LEAST, MOST) {
        let reduced = after(&input, |poly| update(poly, ring::reduce));
        RING.assert_congruent(&reduced, &input);
        assert_within(&reduced, 1666);
        let canonical = after(&input, |poly| update(poly, ring::canonical));
        assert_eq!(canonical, input.map(|a| a.rem_euclid(Q)));
    }
}

fn transforms() {
    for input in extremes(-Q, Q) {
        let output = after(&input, ring::ntt);
        RING.assert_congruent(&output, &RING.ntt(&input));
        assert_within(&output, 8 * Q);
    }
    for input in extremes(-4095, 4095) {
        let output = after(&input, ring::inverse_ntt);
        RING.assert_congruent(&RING.ntt(&output), &input);
        assert_within(&output, Q);
    }
}

/// Four equal terms, so that nothing cancels.
fn products() {
    let gammas: Coefficients = array::from_fn(|index| RING.gamma(index));
    for b in extremes(LEAST, MOST).into_iter().chain(every(LEAST, MOST)) {
        let mut multiplier = Multiplier::ZERO;
        multiplier.set(&vectors(&b));
        for a in extremes(-4095, 4095).iter().step_by(3) {
            let row = [vectors(a); 4];
            let output = after(a, |poly| ring::inner_product(row.iter(), &[multiplier; 4], poly));
            let expected = array::from_fn(|at| match at % 2 {
                0 => 4 * (a[at] * b[at] + a[at + 1] * b[at + 1] * gammas[at]),
                _ => 4 * (a[at - 1] * b[at] + a[at] * b[at - 1]),
            });
            RING.assert_congruent(&output, &expected);
            assert_within(&output, Q);
        }
    }
}

fn encoding() {
    let mut bytes = [0; encoding::POLY_LEN];
    for input in every(LEAST, MOST) {
        encoding::encode(&vectors(&input), &mut bytes);
        assert_eq!(read_bits(&bytes, 12), input.map(|a| a.rem_euclid(Q)));
    }
    for bytes in [[0; 384], [0xff; 384], rng().array()] {
        let output = after(&[0; 256], |poly| encoding::decode(&bytes, poly));
        assert_eq!(read_bits(&bytes, 12), output);
    }
    for (position, value) in (0..256).flat_map(|at| [Q - 1, Q, 4095].map(|value| (at, value))) {
        let poly = array::from_fn(|at| if at == position { value } else { 0 });
        assert_eq!(encoding::is_reduced(&vectors(&poly)), value < Q);
    }
}

/// Every input there is, in both directions.
fn compression() {
    for bits in 1..=11 {
        let mut bytes = vec![0; 32 * bits];
        for input in every(LEAST, MOST) {
            encoding::compress(&vectors(&input), bits as u32, &mut bytes);
            let rounded = input.map(|a| ((a.rem_euclid(Q) << bits) + Q / 2) / Q % (1 << bits));
            assert_eq!(read_bits(&bytes, bits), rounded);

            let output = after(&input, |poly| encoding::decompress(&bytes, bits as u32, poly));
            assert_eq!(output, rounded.map(|y| (y * Q + (1 << (bits - 1))) >> bits));
        }
    }
}

fn uniform() {
    for value in 0..4096u128 {
        let bytes = (0..8).map(|lane| value << (12 * lane)).sum::<u128>().to_le_bytes();
        let candidates = sample::uniform(load(&bytes, 0));
        assert_eq!(must_cast::<_, [u16; 8]>(candidates.values), [value as u16; 8]);
        let is_accepted = -i16::from(value < Q as u128);
        assert_eq!(must_cast::<_, [i16; 8]>(candidates.accepted), [is_accepted; 8]);
    }
    // About one polynomial in 120 needs a fourth block, so this has each lane outlast the other.
    let mut rng = rng();
    for _ in 0..200 {
        let seed = rng.array::<32>();
        let mut matrix = [ZERO_POLY; 9];
        sample::transposed_matrix(&seed, 3, &mut matrix);
        for (index, sampled) in (0..).zip(matrix) {
            let mut stream = [0; 840];
            Shake128::digest_xof([&seed[..], &[index / 3, index % 3]].concat(), &mut stream);
            let mut expected = read_bits(&stream, 12);
            expected.retain(|candidate| *candidate < Q);
            assert_eq!(after(&[0; 256], |poly| *poly = sampled), expected[..256]);
        }
    }
}

fn binomial() {
    for eta in [2, 3] {
        for bytes in (0..=255).map(|byte| [byte; 192]).chain([rng().array()]) {
            let halves = read_bits(&bytes, eta);
            let ones = |index: usize| i64::from(halves[index].count_ones());
            let expected = array::from_fn(|at| ones(2 * at) - ones(2 * at + 1));
            let bytes = &bytes[..64 * eta];
            assert_eq!(
                after(&[0; 256], |poly| sample::binomial(bytes, eta as u32, poly)),
                expected
            );
        }
    }
}
