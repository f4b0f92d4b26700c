//! How a side proves who it is, in MessageA and MessageB alike.

use std::rc::Rc;

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::{Label, Scheme, Secret, SigningKey};
use skybridge_policy::{Family, KeyKind, Role};

use super::veil::{Fields, Veil};
use super::{IdentityField, Party, SessionKeys, Transcript};

/// The parts of the peer's message that authenticate it.
pub struct Presented<'a> {
    pub nonce: &'a [u8; 32],
    pub identity: &'a [u8],
    pub signed: Vec<u8>,
    pub signature: &'a [u8],
    pub proof: &'a [u8],
}

impl Party<'_> {
    pub fn our_veil(self, nonce: &[u8; 32]) -> Option<Veil> {
        Veil::of(self.attempt, self.attempt.role(), nonce)
    }

    pub fn their_veil(self, nonce: &[u8; 32]) -> Option<Veil> {
        Veil::of(self.attempt, self.attempt.role().opposite(), nonce)
    }

    pub async fn identity(self, nonce: &[u8; 32]) -> Result<Vec<u8>> {
        if let Some(veil) = self.our_veil(nonce) {
            return Ok(veil.hint());
        }
        let identity = IdentityField {
            scheme: self.attempt.offer().signature().scheme(),
            key: self.signer().await?.public().into(),
            proof_key: self.keyring.held_key(KeyKind::Proof).map(|key| key.public().into()),
        };
        Ok(identity.encode())
    }

    /// Returns the signature and the proof of possession, as they are sent.
    pub async fn sign(
        self,
        nonce: &[u8; 32],
        signed: Vec<u8>,
        coins: &Secret<32>,
    ) -> Result<(Vec<u8>, Vec<u8>)> {
        let signed = self.with_identities(signed).await?;
        let mut signature = self.signer().await?.sign(&signed, coins).await?;
        let mut proof = match self.keyring.held_key(KeyKind::Proof) {
            Some(key) => key.sign(&proof_message(self.attempt.role(), &signed), coins).await?,
            None => Vec::new(),
        };
        if let Some(veil) = self.our_veil(nonce) {
            veil.cover(Fields::SignatureAndProof, &mut signature, &mut proof);
        }
        Ok((signature, proof))
    }

    /// Checks the signature, then the pin (G2). Returns whether the proof of possession holds too.
    pub async fn verify(self, presented: Presented<'_>) -> Result<bool> {
        let Presented { nonce, identity, signed, signature, proof } = presented;
        let Some(veil) = self.their_veil(nonce) else {
            self.verify_in_the_open(identity, &signed, signature).await?;
            return self.verify_proof(&signed, proof).await;
        };

        // Junk stops here, before any lattice arithmetic.
        if !veil.is_hinted_by(identity) {
            return Err(self.attempt.identity_changed());
        }
        let [signature, proof] = veil.uncover(Fields::SignatureAndProof, signature, proof)?;
        let signed = self.with_identities(signed).await?;
        let scheme = self.attempt.offer().signature().scheme();
        if !self.provider.verify(scheme, self.pin()?, &signed, &signature).await? {
            return Err(self.attempt.identity_changed());
        }
        self.verify_proof(&signed, &proof).await
    }

    /// In `xwing-fs` the pairing's secret enters too, so the keys hold if either it or ML-DSA does.
    pub fn session_keys(self, transcript: &Transcript, shared: &Secret<32>) -> SessionKeys {
        if !self.is_veiled() {
            return transcript.derive(shared);
        }
        let mixed = kdf::extract(self.attempt.secret().expose(), &[shared.expose()]);
        transcript.derive(&mixed)
    }

    pub fn is_veiled(self) -> bool {
        self.attempt.suite().family() == Family::VeiledCompass
    }

    async fn verify_in_the_open(
        self,
        identity: &[u8],
        signed: &[u8],
        signature: &[u8],
    ) -> Result<()> {
        let IdentityField { scheme, key, .. } = IdentityField::decode(identity)?;
        // The offer fixes the scheme, so a P-256 identity can never pass (G7).
        if scheme != self.attempt.offer().signature().scheme()
            || !self.provider.verify(scheme, &key, signed, signature).await?
        {
            return Err(Failure::new(
                FailureCode::SignatureVerificationFailed,
                "The other side's signature is wrong, so the handshake was altered or forged. Try \
                 again, and if this repeats, use another relay or network.",
            ));
        }
        if key != self.pin()? {
            return Err(self.attempt.identity_changed());
        }
        Ok(())
    }

    /// Only the key from pairing counts, never one that the message presents.
    async fn verify_proof(self, signed: &[u8], proof: &[u8]) -> Result<bool> {
        let Ok(key) = self.attempt.pin(KeyKind::Proof) else { return Ok(false) };
        let message = proof_message(self.attempt.role().opposite(), signed);
        self.provider.verify(Scheme::P256, key, &message, proof).await
    }

    /// A veiled message carries no identity, so its signature covers both pinned ones.
    async fn with_identities(self, signed: Vec<u8>) -> Result<Vec<u8>> {
        if !self.is_veiled() {
            return Ok(signed);
        }
        let ours: Hash = kdf::hash(&[self.signer().await?.public()]);
        let theirs = *self.attempt.pin_digest(self.attempt.offer().signature().key_kind())?;
        let (initiator, responder) = match self.attempt.role() {
            Role::Initiator => (ours, theirs),
            Role::Responder => (theirs, ours),
        };
        Ok([Label::VeilSignature.as_bytes(), &initiator, &responder, &signed].concat())
    }

    async fn signer(self) -> Result<Rc<dyn SigningKey>> {
        self.keyring.signing_key(self.provider, self.attempt.offer().signature().key_kind()).await
    }

    fn pin(&self) -> Result<&[u8]> {
        self.attempt.pin(self.attempt.offer().signature().key_kind())
    }
}

fn proof_message(sender: Role, signed: &[u8]) -> Vec<u8> {
    let label = match sender {
        Role::Initiator => Label::CompassProofA,
        Role::Responder => Label::CompassProofB,
    };
    [label.as_bytes(), &kdf::hash(&[signed])].concat()
}
