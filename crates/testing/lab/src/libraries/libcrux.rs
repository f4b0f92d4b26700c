//! Only ML-KEM-768, and only pure signatures. It leaves the checks of keys to its caller, so they
//! are made here, as the other libraries make them.

use libcrux_ml_dsa::ml_dsa_65::{
    self, MLDSA65Signature, MLDSA65SigningKey, MLDSA65VerificationKey,
};
use libcrux_ml_kem::mlkem768;
use skybridge_crypto::vectors::{Decapsulator, Keys, Library, Signer, Verifier};
use skybridge_crypto::{Encapsulation, Kem};

use crate::PURE;

pub struct Libcrux;

impl Library for Libcrux {
    fn kem_keys(&self, kem: Kem, seed: &[u8; 64]) -> Option<Keys> {
        let pair = (kem == Kem::MlKem768).then(|| mlkem768::generate_key_pair(*seed))?;
        Some(Keys { public: pair.pk().into(), private: pair.sk().into() })
    }

    fn encaps(&self, _: Kem, public: &[u8], coins: &[u8; 32]) -> Option<Encapsulation> {
        let key = public.try_into().ok().filter(mlkem768::validate_public_key)?;
        let (ciphertext, secret) = mlkem768::encapsulate(&key, *coins);
        Some(Encapsulation { ciphertext: ciphertext.as_slice().into(), secret: secret.into() })
    }

    fn decapsulator(&self, _: Kem, private: &[u8]) -> Option<Decapsulator> {
        let key = private.try_into().ok().filter(mlkem768::portable::validate_private_key_only)?;
        Some(Box::new(move |sent| Some(mlkem768::decapsulate(&key, &sent.try_into().ok()?).into())))
    }

    fn signature_keys(&self, seed: &[u8; 32]) -> Option<Keys> {
        let pair = ml_dsa_65::generate_key_pair(*seed);
        let public = pair.verification_key.as_slice().into();
        Some(Keys { public, private: pair.signing_key.as_slice().into() })
    }

    fn signer(&self, private: &[u8]) -> Option<Signer> {
        let key = MLDSA65SigningKey::new(private.try_into().ok()?);
        Some(Box::new(move |message, coins| {
            let signature = ml_dsa_65::sign(&key, message.strip_prefix(PURE)?, &[], *coins).ok()?;
            Some(signature.as_slice().into())
        }))
    }

    fn verifier(&self, public: &[u8]) -> Option<Verifier> {
        let key = MLDSA65VerificationKey::new(public.try_into().ok()?);
        Some(Box::new(move |message, signature| {
            let signature = signature.try_into().ok().map(MLDSA65Signature::new);
            message.strip_prefix(PURE).zip(signature).is_some_and(|(message, signature)| {
                ml_dsa_65::verify(&key, message, &[], &signature).is_ok()
            })
        }))
    }
}
