use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use skybridge_base::{Failure, FailureCode, Result, Time};
use skybridge_crypto::Secret;

use crate::{CertifiedKey, KeyKind, Offer, Policy, PublicKeys, Role, Suite};

/// How a session came by its keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum Assurance {
    /// There has been no session.
    #[n(0)]
    Unknown,
    #[n(1)]
    PqcStrict,
    /// Post-quantum, to a KEM key that a classic channel has just fetched.
    #[n(2)]
    BootstrapAssisted,
    #[n(3)]
    LegacyClassic,
}

/// Permission for one handshake, with the pinned keys that it must use. Only a [`super::Gate`]
/// makes one, and it cannot be copied:
///
/// ```compile_fail,E0451
/// use skybridge_policy::{Attempt, Suite};
/// fn weaken(attempt: Attempt) -> Attempt {
///     Attempt { offer: Suite::CLASSIC.into(), ..attempt }
/// }
/// ```
///
/// ```compile_fail,E0599
/// fn twice(attempt: skybridge_policy::Attempt) {
///     let _ = attempt.clone();
/// }
/// ```
#[derive(Debug)]
pub struct Attempt {
    pub(super) offer: Offer,
    pub(super) role: Role,
    pub(super) policy: Policy,
    pub(super) peer_name: String,
    pub(super) pins: PublicKeys,
    pub(super) certified: Option<CertifiedKey>,
    pub(super) secret: Secret<32>,
    pub(super) fetches_keys_for: Option<Suite>,
}

impl Attempt {
    pub fn offer(&self) -> Offer {
        self.offer
    }

    pub fn suite(&self) -> Suite {
        self.offer.suite()
    }

    pub fn role(&self) -> Role {
        self.role
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Known only to the two devices, and different in each direction.
    pub fn secret(&self) -> &Secret<32> {
        &self.secret
    }

    /// If set, this handshake makes no session: it only carries that suite's KEM keys.
    pub fn fetches_keys_for(&self) -> Option<Suite> {
        self.fetches_keys_for
    }

    /// The peer's key. No pin means no session (G2).
    pub fn pin(&self, kind: KeyKind) -> Result<&[u8]> {
        self.pins.get(kind).ok_or_else(|| self.identity_changed())
    }

    /// The SHA-256 of [`Self::pin`].
    pub fn pin_digest(&self, kind: KeyKind) -> Result<&[u8; 32]> {
        self.pins.digest(kind).ok_or_else(|| self.identity_changed())
    }

    /// A key that the pinned one certified in an earlier session, until that expires.
    pub fn certified_key(&self, now: Time) -> Option<&CertifiedKey> {
        self.certified.as_ref().filter(|certified| now.0 < certified.expires)
    }

    /// For a peer that does not hold what was pinned.
    pub fn identity_changed(&self) -> Failure {
        identity_changed(&self.peer_name)
    }
}

pub(super) fn identity_changed(name: &str) -> Failure {
    let message = format!(
        "The other side does not hold the keys that were pinned for \"{name}\". That device may \
         have been reset, or someone may be posing as it. If you know that it was reset, revoke \
         it and pair again."
    );
    Failure::new(FailureCode::IdentityMismatch, message)
}
