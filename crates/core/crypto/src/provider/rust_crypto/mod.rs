mod kem;
mod signature;

use std::rc::Rc;

use ml_kem::{MlKem512, MlKem768, MlKem1024};

use self::kem::{MlKemKey, X25519Key};
pub use self::signature::expand_ml_dsa_seed;
use super::{Algorithm, Encapsulation, Kem, KemKey, Pending, Provider, Scheme, SigningKey, done};
use crate::{Secret, xwing};

/// Every algorithm, in portable Rust. It never waits.
#[derive(Clone, Copy, Debug)]
pub struct RustCrypto;

impl Provider for RustCrypto {
    fn name(&self) -> &'static str {
        "rustcrypto"
    }

    fn supports(&self, _: Algorithm) -> bool {
        true
    }

    fn kem_key<'a>(&'a self, kem: Kem, seed: &'a [u8]) -> Pending<'a, Rc<dyn KemKey>> {
        match kem {
            Kem::X25519 => done(X25519Key::from_seed(seed)),
            Kem::MlKem512 => done(MlKemKey::<MlKem512>::from_seed(seed)),
            Kem::MlKem768 => done(MlKemKey::<MlKem768>::from_seed(seed)),
            Kem::MlKem1024 => done(MlKemKey::<MlKem1024>::from_seed(seed)),
            Kem::XWing => xwing::key_on(self, seed),
        }
    }

    fn encapsulate<'a>(
        &'a self,
        kem: Kem,
        public: &'a [u8],
        coins: &'a [u8],
    ) -> Pending<'a, Encapsulation> {
        match kem {
            Kem::X25519 => done(X25519Key::encapsulate(public, coins)),
            Kem::MlKem512 => done(MlKemKey::<MlKem512>::encapsulate(public, coins)),
            Kem::MlKem768 => done(MlKemKey::<MlKem768>::encapsulate(public, coins)),
            Kem::MlKem1024 => done(MlKemKey::<MlKem1024>::encapsulate(public, coins)),
            Kem::XWing => xwing::encapsulate_on(self, public, coins),
        }
    }

    fn signing_key<'a>(
        &'a self,
        scheme: Scheme,
        seed: &'a Secret<32>,
    ) -> Pending<'a, Rc<dyn SigningKey>> {
        done(signature::key_from_seed(scheme, seed))
    }

    fn verify<'a>(
        &'a self,
        scheme: Scheme,
        public: &'a [u8],
        message: &'a [u8],
        signature: &'a [u8],
    ) -> Pending<'a, bool> {
        done(Ok(signature::verify(scheme, public, message, signature).is_some()))
    }
}
