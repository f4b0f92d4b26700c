use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use skybridge_base::Result;
use skybridge_crypto::provider::{Pending, RustCrypto, done, invalid_input};
use skybridge_crypto::{
    Algorithm, Encapsulation, Kem, KemKey, Provider, Scheme, Secret, SigningKey, xwing,
};

use crate::ml_dsa::{self, PURE, VerifyingKey};
use crate::ml_kem::{DecapsulationKey, EncapsulationKey, Parameters};

/// How many ML-DSA public keys stay expanded, at 38 KiB each.
const KEPT_VERIFIERS: usize = 4;

/// The lattice algorithms from this crate, and the curves from [`RustCrypto`]. It never waits.
#[derive(Debug, Default)]
pub struct Simd {
    /// The newest first. Expanding a key takes longer than verifying with it.
    verifiers: RefCell<VecDeque<(Vec<u8>, VerifyingKey)>>,
}

impl Simd {
    fn verify_ml_dsa(&self, public: &[u8], message: &[u8], signature: &[u8]) -> bool {
        let mut verifiers = self.verifiers.borrow_mut();
        if let Some((_, key)) = verifiers.iter().find(|(bytes, _)| bytes == public) {
            return key.verify(PURE, message, signature);
        }
        let Some(key) = VerifyingKey::from_bytes(public) else { return false };
        let is_right = key.verify(PURE, message, signature);
        verifiers.truncate(KEPT_VERIFIERS - 1);
        verifiers.push_front((public.into(), key));
        is_right
    }
}

impl Provider for Simd {
    fn name(&self) -> &'static str {
        "simd"
    }

    fn supports(&self, algorithm: Algorithm) -> bool {
        RustCrypto.supports(algorithm)
    }

    fn kem_key<'a>(&'a self, kem: Kem, seed: &'a [u8]) -> Pending<'a, Rc<dyn KemKey>> {
        match Parameters::of(kem) {
            Some(set) => done(sized(kem, seed).map(|seed| {
                Rc::new(MlKemKey { kem, key: DecapsulationKey::from_seed(set, seed) }) as _
            })),
            None if kem == Kem::XWing => xwing::key_on(self, seed),
            None => RustCrypto.kem_key(kem, seed),
        }
    }

    fn encapsulate<'a>(
        &'a self,
        kem: Kem,
        public: &'a [u8],
        coins: &'a [u8],
    ) -> Pending<'a, Encapsulation> {
        match Parameters::of(kem) {
            Some(set) => done(sized(kem, coins).and_then(|message| {
                let key = EncapsulationKey::from_bytes(set, public);
                key.map(|key| key.encapsulate(message)).ok_or_else(|| invalid_input(kem))
            })),
            None if kem == Kem::XWing => xwing::encapsulate_on(self, public, coins),
            None => RustCrypto.encapsulate(kem, public, coins),
        }
    }

    fn signing_key<'a>(
        &'a self,
        scheme: Scheme,
        seed: &'a Secret<32>,
    ) -> Pending<'a, Rc<dyn SigningKey>> {
        if scheme != Scheme::MlDsa65 {
            return RustCrypto.signing_key(scheme, seed);
        }
        let (key, public) = ml_dsa::SigningKey::from_seed(seed.expose());
        done(Ok(Rc::new(MlDsaKey { key, public }) as _))
    }

    fn verify<'a>(
        &'a self,
        scheme: Scheme,
        public: &'a [u8],
        message: &'a [u8],
        signature: &'a [u8],
    ) -> Pending<'a, bool> {
        if scheme != Scheme::MlDsa65 {
            return RustCrypto.verify(scheme, public, message, signature);
        }
        done(Ok(self.verify_ml_dsa(public, message, signature)))
    }
}

fn sized<const N: usize>(kem: Kem, bytes: &[u8]) -> Result<&[u8; N]> {
    bytes.try_into().map_err(|_| invalid_input(kem))
}

#[derive(Debug)]
struct MlKemKey {
    kem: Kem,
    key: DecapsulationKey,
}

impl KemKey for MlKemKey {
    fn public(&self) -> &[u8] {
        self.key.public().as_bytes()
    }

    fn decapsulate<'a>(&'a self, ciphertext: &'a [u8]) -> Pending<'a, Secret<32>> {
        done(self.key.decapsulate(ciphertext).ok_or_else(|| invalid_input(self.kem)))
    }
}

#[derive(Debug)]
struct MlDsaKey {
    key: ml_dsa::SigningKey,
    public: Vec<u8>,
}

impl SigningKey for MlDsaKey {
    fn public(&self) -> &[u8] {
        &self.public
    }

    fn sign<'a>(&'a self, message: &'a [u8], coins: &'a Secret<32>) -> Pending<'a, Vec<u8>> {
        done(Ok(self.key.sign(PURE, message, coins.expose())))
    }
}
