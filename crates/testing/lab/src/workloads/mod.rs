//! Work to be timed.

pub mod handshake;
mod lattice;
mod provider;
#[cfg(all(feature = "rivals", not(target_family = "wasm")))]
mod tls;

use std::hint::black_box;

use skybridge_base::Result;
use skybridge_crypto::{Algorithm, Kem, Scheme};
use skybridge_handshake::Suite;

use crate::{library, parse_operation, provider, wrong_result};

/// Does one operation each time it is called. What need not be timed has been done beforehand.
pub type Workload = Box<dyn FnMut() -> Result<()>>;

/// `subject` is a library for ML-KEM and ML-DSA, and a provider for all else.
pub fn prepare(subject: &str, operation: &str) -> Result<Workload> {
    match (subject, operation) {
        #[cfg(all(feature = "rivals", not(target_family = "wasm")))]
        ("rustls", "handshake") => return tls::mutual(),
        (_, "handshake") => return handshake::between_paired_devices(subject, Suite::XWING_FS),
        (_, "first contact") => return Ok(handshake::by_code(subject)),
        _ => {}
    }
    if let Some(suite) = operation.strip_prefix("handshake ") {
        return handshake::between_paired_devices(subject, suite.parse()?);
    }
    let (algorithm, step) = parse_operation(operation)?;
    match algorithm {
        Algorithm::Kem(kem @ (Kem::X25519 | Kem::XWing)) => {
            provider::kem(provider(subject)?, kem, step)
        }
        Algorithm::Kem(kem) => lattice::kem(library(subject)?, kem, step),
        Algorithm::Signature(Scheme::MlDsa65) => lattice::signature(library(subject)?, step),
        Algorithm::Signature(scheme) => provider::signature(provider(subject)?, scheme, step),
    }
}

/// Keeps a workload from being timed while it computes the wrong thing.
fn ensure(holds: bool) -> Result<()> {
    holds.then_some(()).ok_or_else(wrong_result)
}

/// Stops the compiler from dropping the work behind an unused result.
fn keep<T>(result: Option<T>) -> Result<()> {
    ensure(black_box(result).is_some())
}

/// Gives other bytes at every call, since the time of rejection sampling depends on them.
#[derive(Default)]
struct Inputs(u64);

impl Inputs {
    fn draw<const N: usize>(&mut self) -> [u8; N] {
        self.0 += 1;
        let mut bytes = [1; N];
        bytes[8..16].copy_from_slice(&self.0.to_le_bytes());
        bytes
    }
}
