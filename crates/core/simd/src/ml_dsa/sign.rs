//! Algorithm 7.
//!
//! It is computed as in section 5.1 of the Dilithium specification (round 3), which decomposes w
//! once: the low bits of w − cs₂ pass their test just when w₀ − cs₂ does, and then equal it.

use std::arch::wasm32::*;

use bytemuck::must_cast;

use super::encoding::{W1, Z, encode_hints};
use super::ring::{Poly, ZERO_POLY, canonical, inner_product, multiply, ntt, reaches};
use super::rounding::{Parts, decompose, make_hint};
use super::sample::{Draws, Masks};
use super::{
    BETA, COMMITMENT_LEN, DROPPED_BITS, GAMMA1, GAMMA2, K, L, OMEGA, SIGNATURE_LEN, STACK_DEPTH,
    SigningKey, TAU,
};
use crate::keccak::{SHAKE256, hash};
use crate::vector::{ZERO, combine};
use crate::wipe::wiping_stack;

// With these parameters ct₀ cannot reach γ₂, so line 28 need not test it.
const _: () = assert!((TAU as i32) << (DROPPED_BITS - 1) < GAMMA2);

impl SigningKey {
    /// `coins` hedges the signature: it is fresh randomness, or zeros.
    pub fn sign(&self, prefix: &[u8], message: &[u8], coins: &[u8; 32]) -> Vec<u8> {
        wiping_stack::<STACK_DEPTH, _>(|| {
            let mu = hash(SHAKE256, &[&self.public_digest, prefix, message]);
            let mut masks = Masks::new(hash(SHAKE256, &[self.mask_key.expose(), coins, &mu]));
            let mut attempt = Attempt::new(self);
            loop {
                let commitment = attempt.commit(&mut masks, &mu);
                attempt.set_challenge(&Draws::new(&commitment));
                // Reveals which polynomial of an attempt was refused. The chance of that does not
                // depend on the key. The test that fails most often goes first.
                if (0..K).all(|row| attempt.hide_low_bits(row))
                    && (0..L).all(|column| attempt.respond(column))
                    && attempt.make_hints()
                {
                    return attempt.encode(&commitment);
                }
            }
        })
    }
}

/// The values of one attempt. Each step is the same work whatever they are.
pub struct Attempt<'a> {
    key: &'a SigningKey,
    /// y, and later z.
    response: [Poly; L],
    /// w₁.
    high: [Poly; K],
    /// w₀, then w₀ − cs₂, and last the hints.
    low: [Poly; K],
    /// ĉ.
    challenge: Poly,
    product: Poly,
}

impl<'a> Attempt<'a> {
    pub fn new(key: &'a SigningKey) -> Self {
        Self {
            key,
            response: [ZERO_POLY; L],
            high: [ZERO_POLY; K],
            low: [ZERO_POLY; K],
            challenge: ZERO_POLY,
            product: ZERO_POLY,
        }
    }

    /// Lines 11 to 15. Gives c̃.
    pub fn commit(&mut self, masks: &mut Masks, mu: &[u8; 64]) -> [u8; COMMITMENT_LEN] {
        self.response.iter_mut().for_each(|y| masks.draw(y));
        let mut transformed = self.response;
        transformed.iter_mut().for_each(ntt);

        let mut encoded = [[0; W1.len()]; K];
        for (row, bytes) in encoded.iter_mut().enumerate() {
            inner_product(&self.key.matrix[row], &transformed, &mut self.product);
            let parts = self.high[row].iter_mut().zip(&mut self.low[row]);
            for ((high, low), w) in parts.zip(&self.product) {
                Parts { high: *high, low: *low } = decompose(canonical(*w));
            }
            W1.encode(&self.high[row], bytes);
        }
        hash(SHAKE256, &[mu, encoded.as_flattened()])
    }

    /// Lines 16 and 17.
    pub fn set_challenge(&mut self, draws: &Draws) {
        self.challenge = draws.challenge();
        ntt(&mut self.challenge);
    }

    /// Lines 19, 21 and 23: whether this row of r₀ is small enough.
    pub fn hide_low_bits(&mut self, row: usize) -> bool {
        multiply(&self.challenge, &self.key.s2()[row], &mut self.product);
        combine(&mut self.low[row], &self.product, |a, b| i32x4_sub(a, b));
        !reaches(&self.low[row], GAMMA2 - BETA)
    }

    /// Lines 18, 20 and 23: whether this polynomial of z is small enough.
    pub fn respond(&mut self, column: usize) -> bool {
        multiply(&self.challenge, &self.key.s1()[column], &mut self.product);
        combine(&mut self.response[column], &self.product, |a, b| i32x4_add(a, b));
        !reaches(&self.response[column], GAMMA1 - BETA)
    }

    /// Lines 25 to 28: whether the hints are few enough.
    pub fn make_hints(&mut self) -> bool {
        let mut counts = ZERO;
        for ((t0, high), low) in self.key.t0().iter().zip(&self.high).zip(&mut self.low) {
            multiply(&self.challenge, t0, &mut self.product);
            for ((low, high), ct0) in low.iter_mut().zip(high).zip(&self.product) {
                *low = make_hint(*high, i32x4_add(*low, *ct0));
                counts = i32x4_sub(counts, *low);
            }
        }
        must_cast::<_, [usize; 4]>(counts).iter().sum::<usize>() <= OMEGA
    }

    /// Algorithm 26.
    fn encode(&self, commitment: &[u8; COMMITMENT_LEN]) -> Vec<u8> {
        let mut signature = vec![0; SIGNATURE_LEN];
        signature[..COMMITMENT_LEN].copy_from_slice(commitment);
        let (response, hints) = signature[COMMITMENT_LEN..].split_at_mut(L * Z.len());
        for (z, bytes) in self.response.iter().zip(response.chunks_mut(Z.len())) {
            Z.encode(z, bytes);
        }
        encode_hints(&self.low, hints);
        signature
    }
}
