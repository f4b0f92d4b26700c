//! ML-KEM (FIPS 203) and ML-DSA-65 (FIPS 204) on WebAssembly's 128-bit SIMD.
//!
//! Both schemes share the kernels at this level, which see a vector as four 32-bit *units*: a unit
//! is one coefficient of ML-DSA, or two of ML-KEM. Coefficients are reduced only where they must
//! be, so each kernel states the range that it takes and gives. `checks` holds them to it.
//!
//! No branch, address or division depends on a secret. The exceptions are the standards' own
//! rejections, each marked "Reveals" with what it gives away.

#![cfg(all(target_arch = "wasm32", target_feature = "simd128"))]

#[cfg(feature = "checks")]
pub mod checks;
mod keccak;
pub mod ml_dsa;
pub mod ml_kem;
mod ntt;
mod packing;
mod provider;
mod rejection;
mod vector;
mod wipe;

pub use provider::Simd;
