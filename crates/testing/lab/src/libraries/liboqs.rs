//! Only pure signatures.

use std::cell::Cell;
use std::slice;

use oqs::ffi::rand::{OQS_randombytes_custom_algorithm, OQS_randombytes_switch_algorithm};
use oqs::kem::Algorithm;
use oqs::sig::Sig;
use skybridge_crypto::vectors::{Decapsulator, Keys, Library, Signer, Verifier};
use skybridge_crypto::{Encapsulation, Kem, Secret};

use crate::PURE;

pub struct LibOqs;

impl Library for LibOqs {
    fn kem_keys(&self, kem: Kem, seed: &[u8; 64]) -> Option<Keys> {
        let kem = ml_kem(kem)?;
        let (public, private) = kem.keypair_derand(kem.keypair_seed_from_bytes(seed)?).ok()?;
        Some(Keys { public: public.into_vec(), private: private.into_vec() })
    }

    fn encaps(&self, kem: Kem, public: &[u8], coins: &[u8; 32]) -> Option<Encapsulation> {
        let kem = ml_kem(kem)?;
        let public = kem.public_key_from_bytes(public)?;
        let (ciphertext, secret) = with_coins(coins, || kem.encapsulate(public)).ok()?;
        let secret = Secret::from_slice(secret.as_ref())?;
        Some(Encapsulation { ciphertext: ciphertext.into_vec(), secret })
    }

    fn decapsulator(&self, kem: Kem, private: &[u8]) -> Option<Decapsulator> {
        let kem = ml_kem(kem)?;
        let key = kem.secret_key_from_bytes(private)?.to_owned();
        Some(Box::new(move |sent| {
            Secret::from_slice(
                kem.decapsulate(&key, kem.ciphertext_from_bytes(sent)?).ok()?.as_ref(),
            )
        }))
    }

    fn signature_keys(&self, seed: &[u8; 32]) -> Option<Keys> {
        let (public, private) = with_coins(seed, || ml_dsa()?.keypair().ok())?;
        Some(Keys { public: public.into_vec(), private: private.into_vec() })
    }

    fn signer(&self, private: &[u8]) -> Option<Signer> {
        let dsa = ml_dsa()?;
        let key = dsa.secret_key_from_bytes(private)?.to_owned();
        Some(Box::new(move |message, coins| {
            let message = message.strip_prefix(PURE)?;
            Some(with_coins(coins, || dsa.sign(message, &key)).ok()?.into_vec())
        }))
    }

    fn verifier(&self, public: &[u8]) -> Option<Verifier> {
        let dsa = ml_dsa()?;
        let key = dsa.public_key_from_bytes(public)?.to_owned();
        Some(Box::new(move |message, signature| {
            let parsed = message.strip_prefix(PURE).zip(dsa.signature_from_bytes(signature));
            parsed.is_some_and(|(message, signature)| dsa.verify(message, signature, &key).is_ok())
        }))
    }
}

fn ml_kem(kem: Kem) -> Option<oqs::kem::Kem> {
    oqs::init();
    let algorithm = match kem {
        Kem::MlKem512 => Algorithm::MlKem512,
        Kem::MlKem768 => Algorithm::MlKem768,
        Kem::MlKem1024 => Algorithm::MlKem1024,
        _ => return None,
    };
    oqs::kem::Kem::new(algorithm).ok()
}

fn ml_dsa() -> Option<Sig> {
    oqs::init();
    Sig::new(oqs::sig::Algorithm::MlDsa65).ok()
}

thread_local! {
    static COINS: Cell<[u8; 32]> = const { Cell::new([0; 32]) };
}

/// liboqs takes no coins as arguments, so its generator is replaced during `work`. The generator
/// is the whole process's: no other thread may use liboqs meanwhile.
#[expect(unsafe_code, reason = "the bindings have no safe way to set the generator")]
fn with_coins<T>(coins: &[u8; 32], work: impl FnOnce() -> T) -> T {
    unsafe extern "C" fn give_coins(buffer: *mut u8, len: usize) {
        // SAFETY: liboqs passes a buffer of `len` bytes.
        unsafe { slice::from_raw_parts_mut(buffer, len) }.copy_from_slice(&COINS.get());
    }

    COINS.set(*coins);
    // SAFETY: this only stores the pointer.
    unsafe { OQS_randombytes_custom_algorithm(Some(give_coins)) };
    let result = work();
    // SAFETY: the name is a C string.
    unsafe { OQS_randombytes_switch_algorithm(c"system".as_ptr()) };
    result
}
