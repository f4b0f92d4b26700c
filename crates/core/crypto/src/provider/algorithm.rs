use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kem {
    /// Plain Diffie-Hellman: the ciphertext is the other public key and the secret is the raw
    /// output, which is refused if it is all zeros.
    X25519,
    MlKem512,
    MlKem768,
    MlKem1024,
    XWing,
}

impl Kem {
    pub const fn public_len(self) -> usize {
        match self {
            Self::X25519 => 32,
            Self::MlKem512 => 800,
            Self::MlKem768 => 1184,
            Self::MlKem1024 => 1568,
            Self::XWing => 1216,
        }
    }

    pub const fn ciphertext_len(self) -> usize {
        match self {
            Self::X25519 => 32,
            Self::MlKem512 => 768,
            Self::MlKem768 => 1088,
            Self::MlKem1024 => 1568,
            Self::XWing => 1120,
        }
    }

    /// An ML-KEM seed is `d`, then `z`.
    pub const fn seed_len(self) -> usize {
        match self {
            Self::X25519 | Self::XWing => 32,
            Self::MlKem512 | Self::MlKem768 | Self::MlKem1024 => 64,
        }
    }

    /// The randomness that one encapsulation takes.
    pub const fn coins_len(self) -> usize {
        match self {
            Self::X25519 | Self::MlKem512 | Self::MlKem768 | Self::MlKem1024 => 32,
            Self::XWing => 64,
        }
    }
}

/// A signature scheme.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scheme {
    Ed25519,
    /// Pure, with an empty context.
    MlDsa65,
    /// ECDSA with SHA-256. Keys are uncompressed points and signatures are DER.
    P256,
}

impl Scheme {
    pub const fn public_len(self) -> usize {
        match self {
            Self::Ed25519 => 32,
            Self::MlDsa65 => 1952,
            Self::P256 => 65,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Algorithm {
    Kem(Kem),
    Signature(Scheme),
}

impl Algorithm {
    pub const ALL: [Self; 8] = [
        Self::Kem(Kem::X25519),
        Self::Kem(Kem::MlKem512),
        Self::Kem(Kem::MlKem768),
        Self::Kem(Kem::MlKem1024),
        Self::Kem(Kem::XWing),
        Self::Signature(Scheme::Ed25519),
        Self::Signature(Scheme::MlDsa65),
        Self::Signature(Scheme::P256),
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Kem(Kem::X25519) => "X25519",
            Self::Kem(Kem::MlKem512) => "ML-KEM-512",
            Self::Kem(Kem::MlKem768) => "ML-KEM-768",
            Self::Kem(Kem::MlKem1024) => "ML-KEM-1024",
            Self::Kem(Kem::XWing) => "X-Wing",
            Self::Signature(Scheme::Ed25519) => "Ed25519",
            Self::Signature(Scheme::MlDsa65) => "ML-DSA-65",
            Self::Signature(Scheme::P256) => "P-256",
        }
    }

    pub const fn is_post_quantum(self) -> bool {
        !matches!(self, Self::Kem(Kem::X25519) | Self::Signature(Scheme::Ed25519 | Scheme::P256))
    }
}

impl From<Kem> for Algorithm {
    fn from(kem: Kem) -> Self {
        Self::Kem(kem)
    }
}

impl From<Scheme> for Algorithm {
    fn from(scheme: Scheme) -> Self {
        Self::Signature(scheme)
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
