use std::fmt;
use std::rc::Rc;

use oqs::kem::{Algorithm, SharedSecret};
use skybridge_base::Result;
use skybridge_crypto::provider::{Pending, done, invalid_input, unavailable};
use skybridge_crypto::{Encapsulation, Kem, KemKey, Secret};
use zeroize::Zeroizing;

use crate::LibOqs;

struct Key {
    kem: Kem,
    public: Vec<u8>,
    secret: Zeroizing<Vec<u8>>,
}

pub fn algorithm(kem: Kem) -> Option<Algorithm> {
    match kem {
        Kem::MlKem512 => Some(Algorithm::MlKem512),
        Kem::MlKem768 => Some(Algorithm::MlKem768),
        Kem::MlKem1024 => Some(Algorithm::MlKem1024),
        Kem::X25519 | Kem::XWing => None,
    }
}

pub fn key_from_seed(kem: Kem, seed: &[u8]) -> Result<Rc<dyn KemKey>> {
    let library = library(kem)?;
    let seed = library.keypair_seed_from_bytes(seed).ok_or_else(|| invalid_input(kem))?;
    let (public, secret) = library.keypair_derand(seed).map_err(|_| unavailable(&LibOqs, kem))?;
    Ok(Rc::new(Key { kem, public: public.into_vec(), secret: secret.into_vec().into() }))
}

pub fn encapsulate(kem: Kem, public: &[u8]) -> Result<Encapsulation> {
    let library = library(kem)?;
    let public = library.public_key_from_bytes(public).ok_or_else(|| invalid_input(kem))?;
    let (ciphertext, secret) = library.encapsulate(public).map_err(|_| invalid_input(kem))?;
    Ok(Encapsulation { ciphertext: ciphertext.into_vec(), secret: keep(kem, secret)? })
}

impl Key {
    fn open(&self, ciphertext: &[u8]) -> Result<Secret<32>> {
        let (library, invalid) = (library(self.kem)?, || invalid_input(self.kem));
        let key = library.secret_key_from_bytes(&self.secret).ok_or_else(invalid)?;
        let ciphertext = library.ciphertext_from_bytes(ciphertext).ok_or_else(invalid)?;
        keep(self.kem, library.decapsulate(key, ciphertext).map_err(|_| invalid())?)
    }
}

impl KemKey for Key {
    fn public(&self) -> &[u8] {
        &self.public
    }

    fn decapsulate<'a>(&'a self, ciphertext: &'a [u8]) -> Pending<'a, Secret<32>> {
        done(self.open(ciphertext))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").field("kem", &self.kem).finish_non_exhaustive()
    }
}

fn library(kem: Kem) -> Result<oqs::kem::Kem> {
    let library = algorithm(kem).and_then(|algorithm| oqs::kem::Kem::new(algorithm).ok());
    library.ok_or_else(|| unavailable(&LibOqs, kem))
}

/// Moves a secret out of the library's buffer, which nothing else would wipe.
fn keep(kem: Kem, secret: SharedSecret) -> Result<Secret<32>> {
    Secret::from_slice(&Zeroizing::new(secret.into_vec())).ok_or_else(|| unavailable(&LibOqs, kem))
}
