// Private keys here are in the expanded form, which the libraries deprecate.
#![allow(deprecated)]

use ml_dsa::{ExpandedSigningKey, MlDsa65, Signature, VerifyingKey};
use ml_kem::{
    Decapsulate, DecapsulationKey, EncapsulationKey, ExpandedKeyEncoding, KeyExport, MlKem512,
    MlKem768, MlKem1024,
};

use crate::provider::{RustCrypto, expand_ml_dsa_seed};
use crate::{Encapsulation, Kem, Secret};

/// ML-KEM and ML-DSA-65 as their standards define them, below what a [`crate::Provider`] shows:
/// keys are the standards' encodings, and a message is FIPS 204's M′, with its prefix.
///
/// `None` is a refusal of the input.
pub trait Library {
    fn kem_keys(&self, kem: Kem, seed: &[u8; 64]) -> Option<Keys>;
    fn encaps(&self, kem: Kem, public: &[u8], coins: &[u8; 32]) -> Option<Encapsulation>;
    fn decapsulator(&self, kem: Kem, private: &[u8]) -> Option<Decapsulator>;
    fn signature_keys(&self, seed: &[u8; 32]) -> Option<Keys>;
    fn signer(&self, private: &[u8]) -> Option<Signer>;
    fn verifier(&self, public: &[u8]) -> Option<Verifier>;
}

#[derive(Debug)]
pub struct Keys {
    pub public: Vec<u8>,
    pub private: Vec<u8>,
}

/// Takes a ciphertext.
pub type Decapsulator = Box<dyn Fn(&[u8]) -> Option<Secret<32>>>;
/// Takes a message and coins.
pub type Signer = Box<dyn Fn(&[u8], &[u8; 32]) -> Option<Vec<u8>>>;
/// Takes a message and a signature.
pub type Verifier = Box<dyn Fn(&[u8], &[u8]) -> bool>;

macro_rules! for_set {
    ($kem:expr, |$set:ident| $body:expr) => {
        for_set!($kem, $set, $body, MlKem512 MlKem768 MlKem1024)
    };
    ($kem:expr, $set:ident, $body:expr, $($name:ident)*) => {
        match $kem {
            $(Kem::$name => {
                type $set = $name;
                $body
            })*
            _ => None,
        }
    };
}

impl Library for RustCrypto {
    fn kem_keys(&self, kem: Kem, seed: &[u8; 64]) -> Option<Keys> {
        for_set!(kem, |Set| {
            let key = DecapsulationKey::<Set>::from_seed((*seed).into());
            let public = key.encapsulation_key().to_bytes().to_vec();
            Some(Keys { public, private: key.to_expanded_bytes().to_vec() })
        })
    }

    fn encaps(&self, kem: Kem, public: &[u8], coins: &[u8; 32]) -> Option<Encapsulation> {
        for_set!(kem, |Set| {
            let key = EncapsulationKey::<Set>::new(public.try_into().ok()?).ok()?;
            let (ciphertext, secret) = key.encapsulate_deterministic(coins.into());
            Some(Encapsulation { ciphertext: ciphertext.to_vec(), secret: secret.0.into() })
        })
    }

    fn decapsulator(&self, kem: Kem, private: &[u8]) -> Option<Decapsulator> {
        for_set!(kem, |Set| {
            let key = DecapsulationKey::<Set>::from_expanded(private.try_into().ok()?).ok()?;
            Some(Box::new(move |sent| Some(key.decapsulate(sent.try_into().ok()?).0.into())))
        })
    }

    fn signature_keys(&self, seed: &[u8; 32]) -> Option<Keys> {
        let (public, private) = expand_ml_dsa_seed(&Secret::from(*seed));
        Some(Keys { public, private: private.expose().into() })
    }

    fn signer(&self, private: &[u8]) -> Option<Signer> {
        let key = ExpandedSigningKey::<MlDsa65>::from_expanded(private.try_into().ok()?);
        Some(Box::new(move |message, coins| {
            Some(key.sign_internal(&[message], coins.into()).encode().to_vec())
        }))
    }

    fn verifier(&self, public: &[u8]) -> Option<Verifier> {
        let key = VerifyingKey::<MlDsa65>::decode(public.try_into().ok()?);
        Some(Box::new(move |message, signature| {
            Signature::try_from(signature).is_ok_and(|parsed| key.verify_internal(message, &parsed))
        }))
    }
}
