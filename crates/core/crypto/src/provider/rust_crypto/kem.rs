use std::fmt;
use std::rc::Rc;

use ml_kem::{
    Decapsulate, DecapsulationKey, EncapsulationKey, KeyExport, MlKem512, MlKem768, MlKem1024,
};
use skybridge_base::Result;
use x25519_dalek::{PublicKey, StaticSecret};

use crate::provider::{Pending, done, invalid_input};
use crate::{Encapsulation, Kem, KemKey, Secret};

pub struct X25519Key {
    secret: StaticSecret,
    public: PublicKey,
}

impl X25519Key {
    pub fn from_seed(seed: &[u8]) -> Result<Rc<dyn KemKey>> {
        Ok(Rc::new(Self::new(seed)?))
    }

    pub fn encapsulate(public: &[u8], coins: &[u8]) -> Result<Encapsulation> {
        let ephemeral = Self::new(coins)?;
        Ok(Encapsulation {
            ciphertext: ephemeral.public().into(),
            secret: ephemeral.agree(public)?,
        })
    }

    fn new(seed: &[u8]) -> Result<Self> {
        let secret = StaticSecret::from(Self::element(seed)?);
        Ok(Self { public: PublicKey::from(&secret), secret })
    }

    fn agree(&self, public: &[u8]) -> Result<Secret<32>> {
        let shared = self.secret.diffie_hellman(&Self::element(public)?.into());
        if !shared.was_contributory() {
            return Err(invalid_input(Kem::X25519));
        }
        Ok(shared.to_bytes().into())
    }

    fn element(bytes: &[u8]) -> Result<[u8; 32]> {
        bytes.try_into().map_err(|_| invalid_input(Kem::X25519))
    }
}

impl KemKey for X25519Key {
    fn public(&self) -> &[u8] {
        self.public.as_bytes()
    }

    fn decapsulate<'a>(&'a self, ciphertext: &'a [u8]) -> Pending<'a, Secret<32>> {
        done(self.agree(ciphertext))
    }
}

impl fmt::Debug for X25519Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("X25519Key")
    }
}

pub struct MlKemKey<P: ml_kem::Kem> {
    secret: P::DecapsulationKey,
    public: Vec<u8>,
}

impl<P: ml_kem::Kem> fmt::Debug for MlKemKey<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MlKemKey")
    }
}

// A macro, since the library keeps the trait that unites its parameter sets private.
macro_rules! ml_kem_key {
    ($($set:ident),*) => {$(
        impl MlKemKey<$set> {
            pub fn from_seed(seed: &[u8]) -> Result<Rc<dyn KemKey>> {
                let seed = seed.try_into().map_err(|_| invalid_input(Kem::$set))?;
                let secret = DecapsulationKey::<$set>::from_seed(seed);
                let public = secret.encapsulation_key().to_bytes().to_vec();
                Ok(Rc::new(Self { secret, public }))
            }

            pub fn encapsulate(public: &[u8], coins: &[u8]) -> Result<Encapsulation> {
                let invalid = || invalid_input(Kem::$set);
                let public = public.try_into().map_err(|_| invalid())?;
                let public = EncapsulationKey::<$set>::new(public).map_err(|_| invalid())?;
                let coins = coins.try_into().map_err(|_| invalid())?;
                let (ciphertext, secret) = public.encapsulate_deterministic(coins);
                Ok(Encapsulation { ciphertext: ciphertext.to_vec(), secret: secret.0.into() })
            }
        }

        impl KemKey for MlKemKey<$set> {
            fn public(&self) -> &[u8] {
                &self.public
            }

            fn decapsulate<'a>(&'a self, ciphertext: &'a [u8]) -> Pending<'a, Secret<32>> {
                let ciphertext = ciphertext.try_into().map_err(|_| invalid_input(Kem::$set));
                done(ciphertext.map(|ciphertext| self.secret.decapsulate(ciphertext).0.into()))
            }
        }
    )*};
}

ml_kem_key!(MlKem512, MlKem768, MlKem1024);
