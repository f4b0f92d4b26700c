use std::fmt;
use std::rc::Rc;

use ml_dsa::{MlDsa65, Signer, Verifier};
use p256::ecdsa;
use skybridge_base::Result;

use crate::provider::{Pending, done, invalid_input};
use crate::{Scheme, Secret, SigningKey};

/// FIPS 204's prefix for a pure signature with an empty context.
const PURE_WITHOUT_CONTEXT: &[u8] = &[0, 0];

struct Key {
    secret: Private,
    public: Vec<u8>,
}

enum Private {
    Ed25519(Box<ed25519_dalek::SigningKey>),
    MlDsa65(Box<ml_dsa::SigningKey<MlDsa65>>),
    P256(ecdsa::SigningKey),
}

pub fn key_from_seed(scheme: Scheme, seed: &Secret<32>) -> Result<Rc<dyn SigningKey>> {
    let seed = seed.expose();
    let (public, secret) = match scheme {
        Scheme::Ed25519 => {
            let key = Box::new(ed25519_dalek::SigningKey::from_bytes(seed));
            (key.verifying_key().to_bytes().to_vec(), Private::Ed25519(key))
        }
        Scheme::MlDsa65 => {
            let key = Box::new(ml_dsa::SigningKey::<MlDsa65>::from_seed(seed.into()));
            let public: &ml_dsa::VerifyingKey<MlDsa65> = (*key).as_ref();
            (public.encode().to_vec(), Private::MlDsa65(key))
        }
        Scheme::P256 => {
            let key = ecdsa::SigningKey::from_slice(seed).map_err(|_| invalid_input(scheme))?;
            (key.verifying_key().to_sec1_point(false).as_bytes().to_vec(), Private::P256(key))
        }
    };
    Ok(Rc::new(Key { secret, public }))
}

/// The public key and FIPS 204's long form of the private key, for libraries that take no seed.
pub fn expand_ml_dsa_seed(seed: &Secret<32>) -> (Vec<u8>, Secret<4032>) {
    let key = ml_dsa::SigningKey::<MlDsa65>::from_seed(seed.expose().into());
    let public: &ml_dsa::VerifyingKey<MlDsa65> = key.as_ref();
    #[allow(deprecated)]
    (public.encode().to_vec(), key.expanded_key().to_expanded().0.into())
}

/// `Some` if the signature is well formed and right.
pub fn verify(scheme: Scheme, public: &[u8], message: &[u8], signature: &[u8]) -> Option<()> {
    match scheme {
        Scheme::Ed25519 => {
            let key = ed25519_dalek::VerifyingKey::try_from(public).ok()?;
            key.verify_strict(message, &signature.try_into().ok()?).ok()
        }
        Scheme::MlDsa65 => {
            let key = ml_dsa::VerifyingKey::<MlDsa65>::decode(public.try_into().ok()?);
            key.verify_with_context(message, &[], &signature.try_into().ok()?).then_some(())
        }
        Scheme::P256 => {
            let key = ecdsa::VerifyingKey::from_sec1_bytes(public).ok()?;
            key.verify(message, &ecdsa::Signature::from_der(signature).ok()?).ok()
        }
    }
}

impl SigningKey for Key {
    fn public(&self) -> &[u8] {
        &self.public
    }

    fn sign<'a>(&'a self, message: &'a [u8], coins: &'a Secret<32>) -> Pending<'a, Vec<u8>> {
        done(Ok(match &self.secret {
            Private::Ed25519(key) => key.sign(message).to_bytes().to_vec(),
            Private::MlDsa65(key) => {
                let parts = [PURE_WITHOUT_CONTEXT, message];
                key.expanded_key().sign_internal(&parts, coins.expose().into()).encode().to_vec()
            }
            Private::P256(key) => {
                let signature: ecdsa::Signature = key.sign(message);
                signature.to_der().as_bytes().to_vec()
            }
        }))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SigningKey")
    }
}
