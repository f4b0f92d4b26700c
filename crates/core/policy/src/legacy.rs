//! Signatures by the P-256 identity keys of older Compass devices (G7).
//!
//! This is the only function that accepts one. It yields no [`crate::Attempt`], so such a
//! signature can vouch for a statement but never authenticate a handshake.

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::{Provider, Scheme};

use crate::{KeyKind, Origin, TrustRecord};

/// How the key reached this device.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// In a pairing whose code or link has been verified.
    VerifiedPairing(Origin),
    UnverifiedPairing,
    KnownDevice(&'a TrustRecord),
    NetworkDiscovery,
    Stranger,
}

impl Source<'_> {
    /// Table 6 of the Compass paper.
    fn vouches_for(self, key: &[u8]) -> bool {
        match self {
            Self::VerifiedPairing(Origin::Code | Origin::Link) => true,
            Self::KnownDevice(record) => record.keys().get(KeyKind::LegacyP256) == Some(key),
            Self::UnverifiedPairing | Self::NetworkDiscovery | Self::Stranger => false,
        }
    }

    pub async fn verify(
        self,
        provider: &dyn Provider,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<()> {
        if !self.vouches_for(key) {
            return Err(Failure::new(
                FailureCode::PolicyRefused,
                "A legacy P-256 key is accepted only through pairing. Pair the device first.",
            ));
        }
        if !provider.verify(Scheme::P256, key, message, signature).await? {
            return Err(Failure::new(
                FailureCode::SignatureVerificationFailed,
                "The other device's legacy P-256 signature is wrong. Pair the device again.",
            ));
        }
        Ok(())
    }
}
