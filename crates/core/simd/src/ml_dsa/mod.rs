//! ML-DSA-65. Names, sections and algorithm numbers are those of FIPS 204.
//!
//! Signing and verifying are the standard's internal functions: their message is M′, in two
//! parts. For a pure signature with no context, the first is [`PURE`].

pub(crate) mod encoding;
mod keys;
pub(crate) mod ring;
pub(crate) mod rounding;
pub(crate) mod sample;
pub(crate) mod sign;
mod verify;

pub use keys::SigningKey;
pub use verify::VerifyingKey;

use self::encoding::{HINTS_LEN, T1, Z};
use self::ring::Q;

pub const PURE: &[u8] = &[0, 0];

// Table 1.
pub(crate) const K: usize = 6;
pub(crate) const L: usize = 5;
const DROPPED_BITS: u32 = 13;
const TAU: usize = 49;
const ETA: i32 = 4;
pub(crate) const BETA: i32 = TAU as i32 * ETA;
pub(crate) const GAMMA1: i32 = 1 << 19;
pub(crate) const GAMMA2: i32 = (Q - 1) / 32;
const OMEGA: usize = 55;

/// The length of c̃.
const COMMITMENT_LEN: usize = 48;
const PUBLIC_LEN: usize = 32 + K * T1.len();
const SIGNATURE_LEN: usize = COMMITMENT_LEN + L * Z.len() + HINTS_LEN;

const STACK_DEPTH: usize = 64 * 1024;
