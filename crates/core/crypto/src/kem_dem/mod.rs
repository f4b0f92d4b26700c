//! SkyBridge Compass's sealed boxes. Version 1 is AES-256-GCM under a key from the handshake.
//! Version 2 is RFC 9180's base mode with X25519 and ChaCha20-Poly1305.

mod hpke;
mod sealed_box;

pub use sealed_box::{Body, MAX_IN_HANDSHAKE, SealedBox};
use skybridge_base::{Failure, Result};

use crate::aead::{self, Nonce};
use crate::{KemKey, Label, Secret};

/// Makes version 2 boxes. `suite` only names the box, and `info` binds it to a purpose.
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
    /// `ephemeral` is a fresh X25519 key.
    pub async fn seal(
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

    /// `key` is an X25519 key.
    pub async fn open(self, key: &dyn KemKey, sealed_box: &SealedBox) -> Result<Exported<Vec<u8>>> {
        let Body::V2 { sealed } = &sealed_box.body else { return Err(does_not_open()) };
        if sealed_box.suite != self.suite {
            return Err(does_not_open());
        }
        let shared = key.decapsulate(&sealed_box.enc).await?;
        let context = hpke::Context::new(&shared, &sealed_box.enc, key.public(), self.info);
        let value = context.open(self.info, sealed).ok_or_else(does_not_open)?;
        Ok(Exported { value, secret: self.export(&context) })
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
    use crate::{Kem, Provider};

    const ENVELOPE: Envelope<'_> = Envelope { suite: 7, info: b"purpose" };

    #[test]
    fn a_box_opens_only_as_it_was_sealed() {
        let [key, ephemeral] =
            [1, 2].map(|seed| at_once(RustCrypto.kem_key(Kem::X25519, &[seed; 32])).unwrap());
        let sent = at_once(ENVELOPE.seal(&*ephemeral, key.public(), b"hello")).unwrap();
        let opened = at_once(ENVELOPE.open(&*key, &sent.value)).unwrap();
        assert_eq!((opened.value.as_slice(), opened.secret), (&b"hello"[..], sent.secret));

        for other in [Envelope { suite: 8, ..ENVELOPE }, Envelope { info: b"other", ..ENVELOPE }] {
            assert!(at_once(other.open(&*key, &sent.value)).is_err());
        }
    }
}
