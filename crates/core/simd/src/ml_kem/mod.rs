//! ML-KEM. Names, sections and algorithm numbers are those of FIPS 203.

mod decapsulation;
mod encapsulation;
pub(crate) mod encoding;
pub(crate) mod ring;
pub(crate) mod sample;

pub use decapsulation::DecapsulationKey;
pub use encapsulation::EncapsulationKey;

use self::encoding::POLY_LEN;

/// Table 2.
#[derive(Clone, Copy, Debug)]
pub struct Parameters {
    /// k.
    rank: usize,
    eta1: u32,
    u_bits: u32,
    v_bits: u32,
}

pub const ML_KEM_512: Parameters = Parameters { rank: 2, eta1: 3, u_bits: 10, v_bits: 4 };
pub const ML_KEM_768: Parameters = Parameters { rank: 3, eta1: 2, u_bits: 10, v_bits: 4 };
pub const ML_KEM_1024: Parameters = Parameters { rank: 4, eta1: 2, u_bits: 11, v_bits: 5 };

const ETA2: u32 = 2;
const MAX_RANK: usize = 4;
const MAX_CIPHERTEXT_LEN: usize = ML_KEM_1024.ciphertext_len();
const STACK_DEPTH: usize = 24 * 1024;

impl Parameters {
    /// The parameters called `kem`, if that is ML-KEM.
    pub fn of(kem: skybridge_crypto::Kem) -> Option<Self> {
        use skybridge_crypto::Kem;
        match kem {
            Kem::MlKem512 => Some(ML_KEM_512),
            Kem::MlKem768 => Some(ML_KEM_768),
            Kem::MlKem1024 => Some(ML_KEM_1024),
            _ => None,
        }
    }

    const fn vector_len(self) -> usize {
        self.rank * POLY_LEN
    }

    const fn public_len(self) -> usize {
        self.vector_len() + 32
    }

    /// The bytes of each polynomial of u.
    const fn u_len(self) -> usize {
        32 * self.u_bits as usize
    }

    const fn ciphertext_len(self) -> usize {
        self.rank * self.u_len() + 32 * self.v_bits as usize
    }
}
