use skybridge_base::Result;
use skybridge_crypto::provider::{RustCrypto, at_once};
use skybridge_crypto::{Kem, Provider, Scheme, Secret};

use super::Check;
use crate::Simd;

pub const CHECKS: &[Check] = &[
    ("the provider's kept verifying keys", || assert_eq!(kept_keys(), Ok(()))),
    ("the provider's refusals", || assert_eq!(refusals(), Ok(()))),
];

/// More keys than are kept, each tried on every signature.
fn kept_keys() -> Result<()> {
    let simd = Simd::default();
    let mut signed = Vec::new();
    for seed in (0..6).map(|byte| Secret::from([byte; 32])) {
        let sign = |provider: &dyn Provider| {
            let key = at_once(provider.signing_key(Scheme::MlDsa65, &seed))?;
            at_once(key.sign(b"text", &seed)).map(|signature| (key.public().to_vec(), signature))
        };
        assert_eq!(sign(&simd)?, sign(&RustCrypto)?);
        signed.push(sign(&simd)?);
    }
    for (public, own) in signed.iter().chain(signed.iter().rev()) {
        for (_, signature) in &signed {
            let verify = |public| at_once(simd.verify(Scheme::MlDsa65, public, b"text", signature));
            assert_eq!(verify(public)?, signature == own);
            assert!(!verify(&public[1..])?);
        }
    }
    Ok(())
}

fn refusals() -> Result<()> {
    let simd = Simd::default();
    for kem in [Kem::MlKem512, Kem::MlKem768, Kem::MlKem1024] {
        let key = at_once(simd.kem_key(kem, &[1; 64]))?;
        assert!(at_once(simd.kem_key(kem, &[1; 63])).is_err());
        assert!(at_once(simd.encapsulate(kem, key.public(), &[1; 31])).is_err());
        assert!(at_once(simd.encapsulate(kem, &vec![0xff; kem.public_len()], &[1; 32])).is_err());
        assert!(at_once(key.decapsulate(&[])).is_err());
    }
    Ok(())
}
