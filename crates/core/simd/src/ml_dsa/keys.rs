use std::arch::wasm32::*;
use std::fmt;

use bytemuck::must_cast;
use skybridge_crypto::Secret;
use zeroize::Zeroizing;

use super::encoding::{Format, SHORT, T0, T1};
use super::ring::{Poly, ZERO_POLY, canonical, inner_product, multiply, ntt, reaches};
use super::rounding::{Parts, power2round};
use super::{ETA, K, L, PUBLIC_LEN, STACK_DEPTH, sample};
use crate::keccak::{SHAKE256, hash};
use crate::wipe::{SecretPolys, wiping_stack};

/// s₁, s₂ and t₀.
const SECRETS: usize = L + 2 * K;
const EXPANDED_LEN: usize = 128 + (L + K) * SHORT.len() + K * T0.len();

/// A private key, with its matrix expanded and its vectors transformed.
pub struct SigningKey {
    /// ρ.
    matrix_seed: [u8; 32],
    pub(super) matrix: Vec<[Poly; L]>,
    /// K.
    pub(super) mask_key: Secret<32>,
    /// tr.
    pub(super) public_digest: [u8; 64],
    secrets: SecretPolys<64>,
}

impl SigningKey {
    /// Algorithm 6. Also gives the public key.
    pub fn from_seed(seed: &[u8; 32]) -> (Self, Vec<u8>) {
        wiping_stack::<STACK_DEPTH, _>(|| {
            let seeds: [[u8; 32]; 4] =
                must_cast(hash::<128>(SHAKE256, &[seed, &[K as u8, L as u8]]));
            let [matrix_seed, secret_seed @ .., mask_key] = seeds;
            let mut short = [ZERO_POLY; L + K];
            sample::secrets(secret_seed.as_flattened(), &mut short);
            Self::generate(matrix_seed, mask_key, &short)
        })
    }

    /// `short` is s₁ and then s₂.
    pub(crate) fn generate(
        matrix_seed: [u8; 32],
        mask_key: [u8; 32],
        short: &[Poly; L + K],
    ) -> (Self, Vec<u8>) {
        let matrix = sample::matrix(&matrix_seed);
        let mut secrets = SecretPolys::new(SECRETS);
        let (transformed, t0) = secrets.split_at_mut(L + K);
        transformed.copy_from_slice(short);
        transformed.iter_mut().for_each(ntt);
        let s1 = &transformed.as_chunks().0[0];

        let mut public = vec![0; PUBLIC_LEN];
        public[..32].copy_from_slice(&matrix_seed);
        let mut t = ZERO_POLY;
        for (row, bytes) in public[32..].chunks_mut(T1.len()).enumerate() {
            inner_product(&matrix[row], s1, &mut t);
            for ((t, t0), s2) in t.iter_mut().zip(&mut t0[row]).zip(&short[L + row]) {
                Parts { high: *t, low: *t0 } = power2round(canonical(i32x4_add(*t, *s2)));
            }
            T1.encode(&t, bytes);
            ntt(&mut t0[row]);
        }
        let public_digest = hash(SHAKE256, &[&public]);
        (Self { matrix_seed, matrix, mask_key: mask_key.into(), public_digest, secrets }, public)
    }

    /// Algorithm 25. `None` for the wrong length, or if s₁ or s₂ is out of range.
    pub fn from_expanded(bytes: &[u8]) -> Option<Self> {
        if bytes.len() != EXPANDED_LEN {
            return None;
        }
        let (matrix_seed, rest) = bytes.split_first_chunk()?;
        let (mask_key, rest) = rest.split_at(32);
        let (public_digest, mut rest) = rest.split_first_chunk()?;
        let mut secrets = SecretPolys::new(SECRETS);
        wiping_stack::<STACK_DEPTH, _>(|| {
            for (index, poly) in secrets.iter_mut().enumerate() {
                format_of(index).decode(rest.split_off(..format_of(index).len())?, poly);
                if index < L + K && reaches(poly, ETA + 1) {
                    return None;
                }
                ntt(poly);
            }
            Some(())
        })?;
        Some(Self {
            matrix_seed: *matrix_seed,
            matrix: sample::matrix(matrix_seed),
            mask_key: Secret::from_slice(mask_key)?,
            public_digest: *public_digest,
            secrets,
        })
    }

    /// Algorithm 24.
    pub fn to_expanded(&self) -> Zeroizing<Vec<u8>> {
        let mut bytes = Zeroizing::new(Vec::with_capacity(EXPANDED_LEN));
        bytes.extend(self.matrix_seed.iter().chain(self.mask_key.expose()));
        bytes.extend(self.public_digest);
        wiping_stack::<STACK_DEPTH, _>(|| {
            let (transformed_one, mut poly) = ([i32x4_splat(1); 64], ZERO_POLY);
            for (index, transformed) in self.secrets.iter().enumerate() {
                multiply(transformed, &transformed_one, &mut poly);
                let start = bytes.len();
                bytes.resize(start + format_of(index).len(), 0);
                format_of(index).encode(&poly, &mut bytes[start..]);
            }
        });
        bytes
    }

    pub(crate) fn s1(&self) -> &[Poly] {
        &self.secrets[..L]
    }

    pub(crate) fn s2(&self) -> &[Poly] {
        &self.secrets[L..L + K]
    }

    pub(crate) fn t0(&self) -> &[Poly] {
        &self.secrets[L + K..]
    }
}

fn format_of(secret: usize) -> Format {
    if secret < L + K { SHORT } else { T0 }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SigningKey")
    }
}
