use skybridge_crypto::Scheme;

use crate::{KeyKind, Suite};

/// What an initiator proposes. It is post-quantum or classic, and that fixes the signature.
///
/// ```
/// use skybridge_policy::{Offer, PostQuantumSuite};
/// let _ = Offer::PostQuantum(PostQuantumSuite::DEFAULT);
/// ```
///
/// A classic suite cannot enter a post-quantum offer, even in disguise:
///
/// ```compile_fail,E0308
/// use skybridge_policy::{ClassicSuite, Offer};
/// let _ = Offer::PostQuantum(ClassicSuite::DEFAULT);
/// ```
///
/// ```compile_fail,E0423
/// use skybridge_policy::{Offer, PostQuantumSuite, Suite};
/// let _ = Offer::PostQuantum(PostQuantumSuite(Suite::CLASSIC));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer {
    PostQuantum(PostQuantumSuite),
    Classic(ClassicSuite),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PostQuantumSuite(Suite);

impl PostQuantumSuite {
    pub const DEFAULT: Self = Self(Suite::XWING_FS);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassicSuite(Suite);

impl ClassicSuite {
    pub const DEFAULT: Self = Self(Suite::CLASSIC);
}

impl From<Suite> for Offer {
    fn from(suite: Suite) -> Self {
        if suite.is_post_quantum() {
            Self::PostQuantum(PostQuantumSuite(suite))
        } else {
            Self::Classic(ClassicSuite(suite))
        }
    }
}

impl Offer {
    pub fn suite(self) -> Suite {
        match self {
            Self::PostQuantum(PostQuantumSuite(suite)) | Self::Classic(ClassicSuite(suite)) => {
                suite
            }
        }
    }

    pub fn signature(self) -> ProtocolSignature {
        match self {
            Self::PostQuantum(_) => ProtocolSignature::MlDsa65,
            Self::Classic(_) => ProtocolSignature::Ed25519,
        }
    }
}

/// The schemes that may authenticate a handshake.
///
/// ```
/// let _ = skybridge_policy::ProtocolSignature::MlDsa65;
/// ```
///
/// P-256 is not among them, and no other scheme converts to one (G7):
///
/// ```compile_fail,E0599
/// let _ = skybridge_policy::ProtocolSignature::P256;
/// ```
///
/// ```compile_fail,E0277
/// let _: skybridge_policy::ProtocolSignature = skybridge_crypto::Scheme::P256.into();
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProtocolSignature {
    Ed25519,
    MlDsa65,
}

impl ProtocolSignature {
    pub fn scheme(self) -> Scheme {
        match self {
            Self::Ed25519 => Scheme::Ed25519,
            Self::MlDsa65 => Scheme::MlDsa65,
        }
    }

    pub fn key_kind(self) -> KeyKind {
        match self {
            Self::Ed25519 => KeyKind::Ed25519,
            Self::MlDsa65 => KeyKind::MlDsa65,
        }
    }
}
