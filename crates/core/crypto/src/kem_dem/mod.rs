//! SkyBridge Compass's sealed boxes. Version 1 is any KEM, HKDF and AES-256-GCM. Version 2 is
//! RFC 9180's base mode with X25519 and ChaCha20-Poly1305.

mod hpke;
mod sealed_box;

pub use sealed_box::{Body, MAX_AFTER_AUTHENTICATION, MAX_IN_HANDSHAKE, SealedBox};
use skybridge_base::{Failure, Result};

use crate::aead::{self, Nonce};
use crate::{Kem, KemKey, Label, Provider, Rng, Secret, kdf};

/// Encrypts to one recipient. `suite` only names the box, and `info` binds it to a purpose.
#[derive(Clone, Copy, Debug)]
pub struct Envelope<'a> {
    pub suite: u16,
    pub info: &'a [u8],
}

/// Both ends of a box also get a secret to build a session on.
#[derive(Debug)]
pub struct Exported<T> {
    pub value: T,
    pub secret: Secret<32>,
}

impl Envelope<'_> {
    /// Exports the KEM's own secret.
    pub async fn seal_v1(
        self,
        provider: &dyn Provider,
        kem: Kem,
        public: &[u8],
        plaintext: &[u8],
        rng: &mut Rng,
    ) -> Result<Exported<SealedBox>> {
        let sent = provider.fresh_encapsulation(kem, public, rng).await?;
        let body = Body::seal(&self.v1_key(kem, &sent.secret), rng.array(), plaintext);
        let value = SealedBox { suite: self.suite, enc: sent.ciphertext, body };
        Ok(Exported { value, secret: sent.secret })
    }

    /// `ephemeral` is a fresh X25519 key.
    pub async fn seal_v2(
        self,
        ephemeral: &dyn KemKey,
        public: &[u8],
        plaintext: &[u8],
    ) -> Result<Exported<SealedBox>> {
        let shared = ephemeral.decapsulate(public).await?;
        let context = hpke::Context::new(&shared, ephemeral.public(), public, self.info);
        let body = Body::V2 { sealed: context.seal(self.info, plaintext) };
        let value = SealedBox { suite: self.suite, enc: ephemeral.public().into(), body };
        Ok(Exported { value, secret: self.export(&context) })
    }

    /// Opens either version.
    pub async fn open(
        self,
        kem: Kem,
        key: &dyn KemKey,
        sealed_box: &SealedBox,
    ) -> Result<Exported<Vec<u8>>> {
        if sealed_box.suite != self.suite {
            return Err(does_not_open());
        }
        let shared = key.decapsulate(&sealed_box.enc).await?;
        match &sealed_box.body {
            body @ Body::V1 { .. } => {
                Ok(Exported { value: body.open(&self.v1_key(kem, &shared))?, secret: shared })
            }
            Body::V2 { sealed } => {
                let context = hpke::Context::new(&shared, &sealed_box.enc, key.public(), self.info);
                let value = context.open(self.info, sealed).ok_or_else(does_not_open)?;
                Ok(Exported { value, secret: self.export(&context) })
            }
        }
    }

    fn v1_key(self, kem: Kem, secret: &Secret<32>) -> Secret<32> {
        let hashed = kdf::hash(&[Label::CompassSalt.as_bytes(), self.info]);
        let salt: &[u8] = if kem == Kem::X25519 { &[] } else { &hashed };
        kdf::hkdf(secret.expose(), salt, &[self.info])
    }

    fn export(self, context: &hpke::Context) -> Secret<32> {
        let label = Label::CompassSessionRoot.as_bytes();
        context.export(&[label, &self.suite.to_le_bytes(), self.info].concat())
    }
}

impl Body {
    /// A version 1 body under a key that the caller derived.
    pub fn seal(key: &Secret<32>, nonce: Nonce, plaintext: &[u8]) -> Self {
        Self::V1 { nonce, sealed: aead::Key::new(key).seal(&nonce, &[], plaintext) }
    }

    /// The counterpart of [`Body::seal`]. Refuses version 2.
    pub fn open(&self, key: &Secret<32>) -> Result<Vec<u8>> {
        let Self::V1 { nonce, sealed } = self else { return Err(does_not_open()) };
        aead::Key::new(key).open(nonce, &[], sealed).ok_or_else(does_not_open)
    }
}

fn does_not_open() -> Failure {
    Failure::violation("a sealed box that does not open")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::{RustCrypto, at_once};

    const PROVIDER: &dyn Provider = &RustCrypto;
    const ENVELOPE: Envelope<'_> = Envelope { suite: 7, info: b"purpose" };

    fn assert_opens_only_as_sealed(kem: Kem, key: &dyn KemKey, sent: Exported<SealedBox>) {
        let opened = at_once(ENVELOPE.open(kem, key, &sent.value)).unwrap();
        assert_eq!((opened.value.as_slice(), opened.secret), (&b"hello"[..], sent.secret));

        for other in [Envelope { suite: 8, ..ENVELOPE }, Envelope { info: b"other", ..ENVELOPE }] {
            assert!(at_once(other.open(kem, key, &sent.value)).is_err());
        }
    }

    #[test]
    fn version_1_works_with_every_kem() {
        let mut rng = Rng::new(&Secret::from([1; 32]));
        for kem in [Kem::X25519, Kem::MlKem768, Kem::XWing] {
            let key = at_once(PROVIDER.fresh_kem_key(kem, &mut rng)).unwrap();
            let sent = at_once(ENVELOPE.seal_v1(PROVIDER, kem, key.public(), b"hello", &mut rng));
            assert_opens_only_as_sealed(kem, &*key, sent.unwrap());
        }
    }

    #[test]
    fn version_2_works_with_x25519() {
        let [key, ephemeral] =
            [1, 2].map(|seed| at_once(PROVIDER.kem_key(Kem::X25519, &[seed; 32])).unwrap());
        let sent = at_once(ENVELOPE.seal_v2(&*ephemeral, key.public(), b"hello"));
        assert_opens_only_as_sealed(Kem::X25519, &*key, sent.unwrap());
    }
}
