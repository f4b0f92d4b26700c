//! The Noise suites: twelve patterns in three variants.

use skybridge_crypto::Kem;
use skybridge_crypto::aead::Cipher;

use super::{Entry, Family};
use crate::{KeyKind, Role};

/// What a pattern does with one side's static key. Noise names each by its letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StaticKey {
    /// There is none.
    N,
    /// The other side knows it beforehand.
    K,
    /// It is transmitted under encryption.
    X,
    /// The initiator transmits it immediately, even if nothing can hide it yet.
    I,
}

/// One of the twelve fundamental interactive patterns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NoisePattern {
    initiator: StaticKey,
    responder: StaticKey,
}

impl NoisePattern {
    /// Never [`StaticKey::I`] for the responder.
    pub fn static_key(self, role: Role) -> StaticKey {
        match role {
            Role::Initiator => self.initiator,
            Role::Responder => self.responder,
        }
    }

    /// As in `XK`.
    pub fn name(self) -> String {
        format!("{:?}{:?}", self.initiator, self.responder)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NoiseVariant {
    /// Diffie-Hellman, as in Noise revision 34.
    Classic = 0,
    /// A KEM in its place: PQNoise.
    PostQuantum = 1,
    /// Both, side by side.
    Hybrid = 2,
}

impl NoiseVariant {
    const fn keys(self, static_key: StaticKey) -> &'static [KeyKind] {
        match (static_key, self) {
            (StaticKey::N, _) => &[],
            (_, Self::Classic) => &[KeyKind::NoiseX25519],
            (_, Self::PostQuantum) => &[KeyKind::NoiseMlKem768],
            (_, Self::Hybrid) => &[KeyKind::NoiseX25519, KeyKind::NoiseMlKem768],
        }
    }
}

macro_rules! suites {
    ($($name:literal $initiator:ident $responder:ident,)*) => {[$({
        let pattern =
            NoisePattern { initiator: StaticKey::$initiator, responder: StaticKey::$responder };
        [
            entry(concat!("noise-", $name), pattern, NoiseVariant::Classic),
            entry(concat!("noise-", $name, "-pq"), pattern, NoiseVariant::PostQuantum),
            entry(concat!("noise-", $name, "-hybrid"), pattern, NoiseVariant::Hybrid),
        ]
    }),*]};
}

pub(super) static SUITES: [[Entry; 3]; 12] = suites! {
    "nn" N N, "nk" N K, "nx" N X,
    "kn" K N, "kk" K K, "kx" K X,
    "xn" X N, "xk" X K, "xx" X X,
    "in" I N, "ik" I K, "ix" I X,
};

const fn entry(name: &'static str, pattern: NoisePattern, variant: NoiseVariant) -> Entry {
    let (key_exchange, kem) = match variant {
        NoiseVariant::Classic => ("X25519", Kem::X25519),
        NoiseVariant::PostQuantum => ("ML-KEM-768", Kem::MlKem768),
        NoiseVariant::Hybrid => ("X25519 and ML-KEM-768", Kem::MlKem768),
    };
    let NoisePattern { initiator, responder } = pattern;
    Entry {
        id: 0x2000 | (variant as u16) << 8 | (initiator as u16) << 4 | responder as u16,
        name,
        key_exchange,
        family: Family::Noise(pattern, variant),
        kem,
        cipher: Cipher::Aes256Gcm,
        forward_secret: true,
        initiator_keys: variant.keys(initiator),
        responder_keys: variant.keys(responder),
    }
}
