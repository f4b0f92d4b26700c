//! Operations to watch for leaks. Each takes every secret input from one seed, and fixes what the
//! standards allow to show, so its branches, addresses and time should be the same for any seed.

use std::array;
use std::hint::black_box;

use crate::keccak::{SHAKE256, Sponge};
use crate::ml_dsa::encoding::SHORT;
use crate::ml_dsa::ring::{Poly, ZERO_POLY};
use crate::ml_dsa::sample::{Draws, Masks};
use crate::ml_dsa::sign::Attempt;
use crate::ml_dsa::{K, L, SigningKey};
use crate::ml_kem::{DecapsulationKey, ML_KEM_512, ML_KEM_768, ML_KEM_1024, Parameters};

pub type Probe = Box<dyn Fn()>;

type Seed = [u8; 32];
type Prepare = fn(Seed) -> Probe;

pub const ALL: &[(&str, Prepare)] = &[
    ("ML-KEM-768 keygen", |seed| probe(move || kem_key(ML_KEM_768, seed))),
    ("ML-KEM-768 encaps", encapsulation),
    ("ML-KEM-512 decaps", |seed| decapsulation(ML_KEM_512, seed)),
    ("ML-KEM-768 decaps", |seed| decapsulation(ML_KEM_768, seed)),
    ("ML-KEM-1024 decaps", |seed| decapsulation(ML_KEM_1024, seed)),
    ("ML-DSA-65 keygen", signing_keygen),
    ("ML-DSA-65 signing attempt", signing_attempt),
    ("planted leak", planted_leak),
];

/// ρ, which is public, and from which the matrix is drawn by rejection.
const MATRIX_SEED: Seed = [1; 32];

fn probe<T>(operation: impl Fn() -> T + 'static) -> Probe {
    Box::new(move || drop(black_box(operation())))
}

fn kem_key(set: Parameters, seed: Seed) -> DecapsulationKey {
    DecapsulationKey::generate(set, &MATRIX_SEED, &seed, seed)
}

fn encapsulation(seed: Seed) -> Probe {
    let key = kem_key(ML_KEM_768, [2; 32]);
    probe(move || key.public().encapsulate(&seed))
}

/// A key, its own ciphertext, and one that is forged if the seed is odd.
fn exchange(set: Parameters, seed: Seed) -> (DecapsulationKey, Vec<u8>, Vec<u8>) {
    let key = kem_key(set, seed);
    let genuine = key.public().encapsulate(&seed).ciphertext;
    let mut received = genuine.clone();
    received[0] ^= seed[0] & 1;
    (key, genuine, received)
}

fn decapsulation(set: Parameters, seed: Seed) -> Probe {
    let (key, _, received) = exchange(set, seed);
    probe(move || key.decapsulate(&received))
}

/// The classic mistake, to show that a test can fail: a comparison that stops at a difference.
fn planted_leak(seed: Seed) -> Probe {
    let (key, genuine, received) = exchange(ML_KEM_768, seed);
    probe(move || (key.decapsulate(&received), genuine.iter().eq(&received)))
}

/// s₁ and s₂, drawn without rejection.
fn short_vectors(seed: Seed) -> [Poly; L + K] {
    let mut stream = Sponge::new(SHAKE256, &[&seed]);
    array::from_fn(|_| {
        let bytes: Vec<u8> = stream.squeeze().iter().map(|byte| byte & 0x77).collect();
        let mut poly = ZERO_POLY;
        SHORT.decode(&bytes, &mut poly);
        poly
    })
}

fn signing_keygen(seed: Seed) -> Probe {
    let short = short_vectors(seed);
    probe(move || SigningKey::generate(MATRIX_SEED, seed, &short))
}

/// Every step of an attempt, whether or not an earlier one refused it.
fn signing_attempt(seed: Seed) -> Probe {
    let (key, _) = SigningKey::generate(MATRIX_SEED, seed, &short_vectors(seed));
    probe(move || {
        let mut attempt = Attempt::new(&key);
        let commitment =
            attempt.commit(&mut Masks::new(array::from_fn(|at| seed[at % 32])), &[3; 64]);
        attempt.set_challenge(&Draws {
            signs: u64::from_le_bytes(array::from_fn(|at| commitment[at])),
            places: array::from_fn(|at| commitment[at % commitment.len()] & 0x7f),
        });
        let rows: [bool; K] = array::from_fn(|row| attempt.hide_low_bits(row));
        let columns: [bool; L] = array::from_fn(|column| attempt.respond(column));
        (rows, columns, attempt.make_hints())
    })
}
