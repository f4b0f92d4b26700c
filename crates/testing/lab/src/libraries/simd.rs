use skybridge_crypto::vectors::{Decapsulator, Keys, Library, Signer, Verifier};
use skybridge_crypto::{Encapsulation, Kem};
use skybridge_simd::ml_dsa::{SigningKey, VerifyingKey};
use skybridge_simd::ml_kem::{DecapsulationKey, EncapsulationKey, Parameters};

pub struct Simd;

impl Library for Simd {
    fn kem_keys(&self, kem: Kem, seed: &[u8; 64]) -> Option<Keys> {
        let key = DecapsulationKey::from_seed(Parameters::of(kem)?, seed);
        Some(Keys { public: key.public().as_bytes().into(), private: key.to_expanded().to_vec() })
    }

    fn encaps(&self, kem: Kem, public: &[u8], coins: &[u8; 32]) -> Option<Encapsulation> {
        Some(EncapsulationKey::from_bytes(Parameters::of(kem)?, public)?.encapsulate(coins))
    }

    fn decapsulator(&self, kem: Kem, private: &[u8]) -> Option<Decapsulator> {
        let key = DecapsulationKey::from_expanded(Parameters::of(kem)?, private)?;
        Some(Box::new(move |ciphertext| key.decapsulate(ciphertext)))
    }

    fn signature_keys(&self, seed: &[u8; 32]) -> Option<Keys> {
        let (key, public) = SigningKey::from_seed(seed);
        Some(Keys { public, private: key.to_expanded().to_vec() })
    }

    fn signer(&self, private: &[u8]) -> Option<Signer> {
        let key = SigningKey::from_expanded(private)?;
        Some(Box::new(move |message, coins| Some(key.sign(&[], message, coins))))
    }

    fn verifier(&self, public: &[u8]) -> Option<Verifier> {
        let key = VerifyingKey::from_bytes(public)?;
        Some(Box::new(move |message, signature| key.verify(&[], message, signature)))
    }
}
