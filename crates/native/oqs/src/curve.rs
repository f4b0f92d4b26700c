//! X25519 from AWS-LC, whose assembly is about twice as fast as portable code.

use std::fmt;
use std::rc::Rc;

use aws_lc_rs::agreement::{PrivateKey, PublicKey, UnparsedPublicKey, X25519, agree};
use skybridge_base::{Failure, Result};
use skybridge_crypto::provider::{Pending, done, invalid_input};
use skybridge_crypto::{Encapsulation, Kem, KemKey, Secret};

struct Key {
    secret: PrivateKey,
    public: PublicKey,
}

pub fn key_from_seed(seed: &[u8]) -> Result<Rc<dyn KemKey>> {
    Ok(Rc::new(Key::new(seed)?))
}

pub fn encapsulate(public: &[u8], coins: &[u8]) -> Result<Encapsulation> {
    let ephemeral = Key::new(coins)?;
    Ok(Encapsulation { secret: ephemeral.agree(public)?, ciphertext: ephemeral.public().into() })
}

impl Key {
    fn new(seed: &[u8]) -> Result<Self> {
        let secret = PrivateKey::from_private_key(&X25519, seed).map_err(|_| invalid())?;
        Ok(Self { public: secret.compute_public_key().map_err(|_| invalid())?, secret })
    }

    /// The library refuses a result of all zeros.
    fn agree(&self, public: &[u8]) -> Result<Secret<32>> {
        // It would also take a key in DER, which no other provider does.
        if public.len() != Kem::X25519.public_len() {
            return Err(invalid());
        }
        let keep = |shared: &[u8]| Secret::from_slice(shared).ok_or(());
        agree(&self.secret, UnparsedPublicKey::new(&X25519, public), (), keep)
            .map_err(|()| invalid())
    }
}

impl KemKey for Key {
    fn public(&self) -> &[u8] {
        self.public.as_ref()
    }

    fn decapsulate<'a>(&'a self, ciphertext: &'a [u8]) -> Pending<'a, Secret<32>> {
        done(self.agree(ciphertext))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").finish_non_exhaustive()
    }
}

fn invalid() -> Failure {
    invalid_input(Kem::X25519)
}
