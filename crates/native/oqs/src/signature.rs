use std::fmt;
use std::rc::Rc;

use oqs::sig::{Algorithm, Sig};
use skybridge_base::{Failure, Result};
use skybridge_crypto::provider::{Pending, done, expand_ml_dsa_seed, unavailable};
use skybridge_crypto::{Scheme, Secret, SigningKey};

use crate::LibOqs;

struct Key {
    public: Vec<u8>,
    secret: Secret<4032>,
}

pub fn key_from_seed(seed: &Secret<32>) -> Rc<dyn SigningKey> {
    let (public, secret) = expand_ml_dsa_seed(seed);
    Rc::new(Key { public, secret })
}

pub fn verify(public: &[u8], message: &[u8], signature: &[u8]) -> Result<bool> {
    let library = library()?;
    let parsed = library.public_key_from_bytes(public).zip(library.signature_from_bytes(signature));
    Ok(parsed.is_some_and(|(public, signature)| library.verify(message, signature, public).is_ok()))
}

impl SigningKey for Key {
    fn public(&self) -> &[u8] {
        &self.public
    }

    fn sign<'a>(&'a self, message: &'a [u8], _coins: &'a Secret<32>) -> Pending<'a, Vec<u8>> {
        done(library().and_then(|library| {
            let key = library.secret_key_from_bytes(self.secret.expose()).ok_or_else(broken)?;
            Ok(library.sign(message, key).map_err(|_| broken())?.into_vec())
        }))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").finish_non_exhaustive()
    }
}

fn library() -> Result<Sig> {
    Sig::new(Algorithm::MlDsa65).map_err(|_| broken())
}

fn broken() -> Failure {
    unavailable(&LibOqs, Scheme::MlDsa65)
}
