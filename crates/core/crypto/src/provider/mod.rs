//! Who computes the public-key primitives. A provider never changes what is on the wire.

mod algorithm;
mod layered;
mod p256_format;
mod rust_crypto;

use std::fmt::Debug;
use std::future::ready;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

pub use algorithm::{Algorithm, Kem, Scheme};
pub use layered::{Layered, Limited, unavailable};
pub use p256_format::der_signature;
pub use rust_crypto::{RustCrypto, expand_ml_dsa_seed};
use skybridge_base::{Failure, FailureCode, Result};

use crate::{Rng, Secret};

/// A result that the platform may still be computing.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + 'a>>;

/// Keys come from seeds, so one stored identity works under every provider.
pub trait Provider: Debug {
    /// As `--provider` spells it.
    fn name(&self) -> &'static str;

    fn supports(&self, algorithm: Algorithm) -> bool;

    /// `seed` is [`Kem::seed_len`] long.
    fn kem_key<'a>(&'a self, kem: Kem, seed: &'a [u8]) -> Pending<'a, Rc<dyn KemKey>>;

    /// `coins` is [`Kem::coins_len`] long. A provider with randomness of its own may ignore it.
    fn encapsulate<'a>(
        &'a self,
        kem: Kem,
        public: &'a [u8],
        coins: &'a [u8],
    ) -> Pending<'a, Encapsulation>;

    fn signing_key<'a>(
        &'a self,
        scheme: Scheme,
        seed: &'a Secret<32>,
    ) -> Pending<'a, Rc<dyn SigningKey>>;

    /// A malformed key or signature is `false`, not an error.
    fn verify<'a>(
        &'a self,
        scheme: Scheme,
        public: &'a [u8],
        message: &'a [u8],
        signature: &'a [u8],
    ) -> Pending<'a, bool>;
}

impl dyn Provider + '_ {
    pub async fn fresh_kem_key(&self, kem: Kem, rng: &mut Rng) -> Result<Rc<dyn KemKey>> {
        let seed: Secret<64> = rng.secret();
        self.kem_key(kem, &seed.expose()[..kem.seed_len()]).await
    }

    pub async fn fresh_encapsulation(
        &self,
        kem: Kem,
        public: &[u8],
        rng: &mut Rng,
    ) -> Result<Encapsulation> {
        let coins: Secret<64> = rng.secret();
        self.encapsulate(kem, public, &coins.expose()[..kem.coins_len()]).await
    }
}

/// A handle to a private KEM key.
pub trait KemKey: Debug {
    fn public(&self) -> &[u8];

    fn decapsulate<'a>(&'a self, ciphertext: &'a [u8]) -> Pending<'a, Secret<32>>;
}

/// A handle to a private signing key, which may live outside this process.
pub trait SigningKey: Debug {
    fn public(&self) -> &[u8];

    /// `coins` hedges an ML-DSA signature. A signer may ignore it.
    fn sign<'a>(&'a self, message: &'a [u8], coins: &'a Secret<32>) -> Pending<'a, Vec<u8>>;
}

#[derive(Debug)]
pub struct Encapsulation {
    pub ciphertext: Vec<u8>,
    pub secret: Secret<32>,
}

/// Wraps a result that was computed on the spot.
pub fn done<'a, T: 'a>(result: Result<T>) -> Pending<'a, T> {
    Box::pin(ready(result))
}

/// Runs work that uses only synchronous providers, such as [`RustCrypto`].
pub fn at_once<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => Err(Failure::new(
            FailureCode::Internal,
            "An asynchronous provider was used where nothing can wait. Please report this.",
        )),
    }
}

/// What a provider returns for a key, seed or ciphertext that `algorithm` cannot take.
pub fn invalid_input(algorithm: impl Into<Algorithm>) -> Failure {
    Failure::violation(format_args!("an invalid {} key or ciphertext", algorithm.into()))
}
