use skybridge_crypto::Kem;
use skybridge_policy::{Family, NoisePattern, NoiseVariant, Suite};

use super::Cipher;

/// A pattern with its algorithms. The curve is X25519 and the hash SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Protocol {
    pub pattern: NoisePattern,
    pub variant: NoiseVariant,
    /// Of no account in the classic variant. The paper's figures are for [`Kem::MlKem512`].
    pub kem: Kem,
    pub cipher: Cipher,
}

impl Protocol {
    /// `None` for a suite of another family.
    pub fn of(suite: Suite) -> Option<Self> {
        let Family::Noise(pattern, variant) = suite.family() else { return None };
        Some(Self { pattern, variant, kem: suite.kem(), cipher: Cipher::AesGcm })
    }

    /// As in `Noise_XX_25519_AESGCM_SHA256`. It is the start of the handshake hash.
    pub fn name(&self) -> String {
        let kem = match self.kem {
            Kem::X25519 => "25519",
            Kem::MlKem512 => "MLKEM512",
            Kem::MlKem768 => "MLKEM768",
            Kem::MlKem1024 => "MLKEM1024",
            Kem::XWing => "XWING",
        };
        let cipher = match self.cipher {
            Cipher::AesGcm => "AESGCM",
            Cipher::ChaChaPoly => "ChaChaPoly",
        };
        let pattern = self.pattern.name();
        let exchange = match self.variant {
            NoiseVariant::Classic => format!("{pattern}_25519"),
            NoiseVariant::PostQuantum => format!("pq{pattern}_{kem}"),
            // Not clatter's `hybridXX`, whose tokens come in another order.
            NoiseVariant::Hybrid => format!("{pattern}h_25519+{kem}"),
        };
        format!("Noise_{exchange}_{cipher}_SHA256")
    }
}
