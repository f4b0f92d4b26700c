use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use minicbor::{Decode, Decoder, Encode, Encoder, decode, encode};
use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::{Algorithm, Kem, Scheme};

/// What a static key is for. The numbers are on the wire, on disk and in key derivation, so no
/// two families of suites ever share a KEM key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KeyKind {
    MlDsa65 = 1,
    Ed25519 = 2,
    XWing = 3,
    MlKem768 = 4,
    /// A P-256 key that cannot leave its device.
    Proof = 5,
    /// The identity of an older Compass device. We never make one.
    LegacyP256 = 6,
    NoiseX25519 = 7,
    NoiseMlKem768 = 8,
}

impl KeyKind {
    pub const ALL: [Self; 8] = [
        Self::MlDsa65,
        Self::Ed25519,
        Self::XWing,
        Self::MlKem768,
        Self::Proof,
        Self::LegacyP256,
        Self::NoiseX25519,
        Self::NoiseMlKem768,
    ];

    pub fn algorithm(self) -> Algorithm {
        match self {
            Self::MlDsa65 => Scheme::MlDsa65.into(),
            Self::Ed25519 => Scheme::Ed25519.into(),
            Self::XWing => Kem::XWing.into(),
            Self::MlKem768 | Self::NoiseMlKem768 => Kem::MlKem768.into(),
            Self::NoiseX25519 => Kem::X25519.into(),
            Self::Proof | Self::LegacyP256 => Scheme::P256.into(),
        }
    }

    pub fn is_kem(self) -> bool {
        matches!(self.algorithm(), Algorithm::Kem(_))
    }

    fn public_len(self) -> usize {
        match self.algorithm() {
            Algorithm::Kem(kem) => kem.public_len(),
            Algorithm::Signature(scheme) => scheme.public_len(),
        }
    }
}

/// A device's public keys. Those of kinds that only a later version knows are kept.
#[derive(Clone, Default, PartialEq, Eq, Encode, Decode)]
#[cbor(transparent)]
pub struct PublicKeys(#[n(0)] BTreeMap<u16, PublicKey>);

impl PublicKeys {
    /// A key of the wrong length counts as absent.
    pub fn get(&self, kind: KeyKind) -> Option<&[u8]> {
        self.find(kind).map(|key| &key.bytes[..])
    }

    /// The key's SHA-256.
    pub fn digest(&self, kind: KeyKind) -> Option<&Hash> {
        self.find(kind).map(|key| key.digest.get_or_init(|| kdf::hash(&[&key.bytes])))
    }

    fn find(&self, kind: KeyKind) -> Option<&PublicKey> {
        self.0.get(&(kind as u16)).filter(|key| key.bytes.len() == kind.public_len())
    }

    pub fn has_all(&self, kinds: &[KeyKind]) -> bool {
        kinds.iter().all(|&kind| self.get(kind).is_some())
    }

    pub fn insert(&mut self, kind: KeyKind, key: &[u8]) {
        self.0.insert(kind as u16, key.into());
    }

    pub fn remove(&mut self, kind: KeyKind) {
        self.0.remove(&(kind as u16));
    }

    pub fn strongest_signing_key(&self) -> Option<&[u8]> {
        self.get(self.strongest_signing_kind()?)
    }

    pub fn device_id(&self) -> Option<String> {
        self.digest(self.strongest_signing_kind()?).map(id_from)
    }

    fn strongest_signing_kind(&self) -> Option<KeyKind> {
        [KeyKind::MlDsa65, KeyKind::Ed25519].into_iter().find(|&kind| self.find(kind).is_some())
    }

    /// 32 hexadecimal digits: the start of the SHA-256 of a device's strongest signing key.
    pub fn id_of(key: &[u8]) -> String {
        id_from(&kdf::hash(&[key]))
    }
}

fn id_from(digest: &Hash) -> String {
    hex::encode(&digest[..16])
}

/// Keeps its digest, which every event and signature of a handshake names it by.
#[derive(Clone, Eq)]
struct PublicKey {
    bytes: Vec<u8>,
    digest: OnceLock<Hash>,
}

impl From<&[u8]> for PublicKey {
    fn from(bytes: &[u8]) -> Self {
        Self { bytes: bytes.into(), digest: OnceLock::new() }
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl<C> Encode<C> for PublicKey {
    fn encode<W: encode::Write>(
        &self,
        encoder: &mut Encoder<W>,
        _: &mut C,
    ) -> Result<(), encode::Error<W::Error>> {
        encoder.bytes(&self.bytes)?.ok()
    }
}

impl<C> Decode<'_, C> for PublicKey {
    fn decode(decoder: &mut Decoder<'_>, _: &mut C) -> Result<Self, decode::Error> {
        decoder.bytes().map(Self::from)
    }
}

impl fmt::Debug for PublicKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// An ML-DSA-65 key for which a chain of certificates from the pinned one has been verified.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
#[cbor(map)]
pub struct CertifiedKey {
    #[cbor(n(0), with = "minicbor::bytes")]
    pub key: Vec<u8>,
    /// When the first certificate of that chain expires, as a [`skybridge_base::Time`].
    #[n(1)]
    pub expires: u64,
}
