//! Each implementation of ML-KEM and ML-DSA behind one interface.

#[cfg(feature = "rivals")]
mod libcrux;
#[cfg(not(target_family = "wasm"))]
mod liboqs;
#[cfg(target_feature = "simd128")]
mod simd;

use skybridge_base::Result;
use skybridge_crypto::provider::RustCrypto;
use skybridge_crypto::vectors::Library;

use crate::unknown;

pub fn library(name: &str) -> Result<&'static dyn Library> {
    match name {
        "rustcrypto" => Ok(&RustCrypto),
        #[cfg(feature = "rivals")]
        "libcrux" => Ok(&libcrux::Libcrux),
        #[cfg(not(target_family = "wasm"))]
        "liboqs" => Ok(&liboqs::LibOqs),
        #[cfg(target_feature = "simd128")]
        "simd" => Ok(&simd::Simd),
        _ => Err(unknown(name)),
    }
}
