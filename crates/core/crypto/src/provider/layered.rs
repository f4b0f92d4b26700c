use std::rc::Rc;

use skybridge_base::{Advice, Failure, FailureCode};

use super::{
    Algorithm, Encapsulation, Kem, KemKey, Pending, Provider, RustCrypto, Scheme, SigningKey, done,
};
use crate::{Secret, xwing};

/// Completes a provider that has only some algorithms.
///
/// To add a platform, implement [`Provider`] with `supports` true for just what a probe found,
/// and wrap it in this. It is then called for nothing else: X-Wing is built from its ML-KEM-768
/// and X25519 where it has them, and [`RustCrypto`] does the rest. Its methods may return any
/// future, such as a JavaScript promise. It should report a malformed key or ciphertext as
/// [`super::invalid_input`] and a fault of its own as [`unavailable`].
#[derive(Debug)]
pub struct Layered<P>(pub P);

impl<P: Provider> Layered<P> {
    fn layer(&self, algorithm: impl Into<Algorithm>) -> &dyn Provider {
        if self.0.supports(algorithm.into()) { &self.0 } else { &RustCrypto }
    }

    fn composes(&self, kem: Kem) -> bool {
        kem == Kem::XWing && !self.0.supports(kem.into())
    }
}

impl<P: Provider> Provider for Layered<P> {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn supports(&self, _: Algorithm) -> bool {
        true
    }

    fn kem_key<'a>(&'a self, kem: Kem, seed: &'a [u8]) -> Pending<'a, Rc<dyn KemKey>> {
        if self.composes(kem) {
            return xwing::key_on(self, seed);
        }
        self.layer(kem).kem_key(kem, seed)
    }

    fn encapsulate<'a>(
        &'a self,
        kem: Kem,
        public: &'a [u8],
        coins: &'a [u8],
    ) -> Pending<'a, Encapsulation> {
        if self.composes(kem) {
            return xwing::encapsulate_on(self, public, coins);
        }
        self.layer(kem).encapsulate(kem, public, coins)
    }

    fn signing_key<'a>(
        &'a self,
        scheme: Scheme,
        seed: &'a Secret<32>,
    ) -> Pending<'a, Rc<dyn SigningKey>> {
        self.layer(scheme).signing_key(scheme, seed)
    }

    fn verify<'a>(
        &'a self,
        scheme: Scheme,
        public: &'a [u8],
        message: &'a [u8],
        signature: &'a [u8],
    ) -> Pending<'a, bool> {
        self.layer(scheme).verify(scheme, public, message, signature)
    }
}

/// [`RustCrypto`] with some algorithms withheld, where the order of selection ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limited {
    /// Nothing post-quantum.
    ClassicOnly,
    /// Nothing at all, so that a policy that requires post-quantum security has no fallback.
    Refusing,
}

impl Limited {
    fn guard<'a, T: 'a>(
        &self,
        algorithm: impl Into<Algorithm>,
        work: impl FnOnce() -> Pending<'a, T>,
    ) -> Pending<'a, T> {
        let algorithm = algorithm.into();
        if self.supports(algorithm) { work() } else { done(Err(unavailable(self, algorithm))) }
    }
}

impl Provider for Limited {
    fn name(&self) -> &'static str {
        match self {
            Self::ClassicOnly => "classic",
            Self::Refusing => "refusing",
        }
    }

    fn supports(&self, algorithm: Algorithm) -> bool {
        *self == Self::ClassicOnly && !algorithm.is_post_quantum()
    }

    fn kem_key<'a>(&'a self, kem: Kem, seed: &'a [u8]) -> Pending<'a, Rc<dyn KemKey>> {
        self.guard(kem, || RustCrypto.kem_key(kem, seed))
    }

    fn encapsulate<'a>(
        &'a self,
        kem: Kem,
        public: &'a [u8],
        coins: &'a [u8],
    ) -> Pending<'a, Encapsulation> {
        self.guard(kem, || RustCrypto.encapsulate(kem, public, coins))
    }

    fn signing_key<'a>(
        &'a self,
        scheme: Scheme,
        seed: &'a Secret<32>,
    ) -> Pending<'a, Rc<dyn SigningKey>> {
        self.guard(scheme, || RustCrypto.signing_key(scheme, seed))
    }

    fn verify<'a>(
        &'a self,
        scheme: Scheme,
        public: &'a [u8],
        message: &'a [u8],
        signature: &'a [u8],
    ) -> Pending<'a, bool> {
        self.guard(scheme, || RustCrypto.verify(scheme, public, message, signature))
    }
}

/// What a provider returns when it cannot compute `algorithm`. Never return this because of what
/// a peer sent.
pub fn unavailable(provider: &dyn Provider, algorithm: impl Into<Algorithm>) -> Failure {
    let message = format!(
        "The provider \"{}\" cannot compute {}. Choose another.",
        provider.name(),
        algorithm.into()
    );
    Failure::new(FailureCode::PqcProviderUnavailable, message).advising(Advice::ChooseProvider)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::at_once;

    /// Whether each of the provider's calls for `algorithm` succeeds, which must be all or none.
    fn computes(provider: &dyn Provider, algorithm: Algorithm) -> bool {
        let (seed, long_seed) = (Secret::from([1; 32]), [1; 64]);
        let results = match algorithm {
            Algorithm::Kem(kem) => {
                let (seed, coins) = (&long_seed[..kem.seed_len()], &long_seed[..kem.coins_len()]);
                let key = at_once(RustCrypto.kem_key(kem, seed)).unwrap();
                let sent = at_once(provider.encapsulate(kem, key.public(), coins));
                [at_once(provider.kem_key(kem, seed)).is_ok(), sent.is_ok()]
            }
            Algorithm::Signature(scheme) => {
                let key = at_once(RustCrypto.signing_key(scheme, &seed)).unwrap();
                let signature = at_once(key.sign(b"text", &seed)).unwrap();
                let verified = at_once(provider.verify(scheme, key.public(), b"text", &signature));
                [at_once(provider.signing_key(scheme, &seed)).is_ok(), verified == Ok(true)]
            }
        };
        assert_eq!(results[0], results[1], "{algorithm}");
        results[0]
    }

    #[test]
    fn limited_providers_compute_only_what_they_claim_and_a_layer_completes_them() {
        for algorithm in Algorithm::ALL {
            assert_eq!(computes(&Limited::ClassicOnly, algorithm), !algorithm.is_post_quantum());
            assert!(!computes(&Limited::Refusing, algorithm));
            assert!(computes(&Layered(Limited::ClassicOnly), algorithm));
        }
    }
}
