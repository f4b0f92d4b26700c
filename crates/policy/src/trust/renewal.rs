//! Pairing again with the same identity.
//!
//! Two devices cannot change their records at one instant. So each first stores the new pairing
//! as the *successor* of the old, and drops the old only on learning that the other holds the new.

use std::time::Duration;

use crate::{Grants, TrustRecord};

/// Far longer than the connection that made a successor can last.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

impl TrustRecord {
    /// Keeps `new` beside this pairing, in place of any earlier successor.
    pub fn renew(&mut self, new: Self) {
        self.successor = Some(new.into());
    }

    /// The new pairing, with the name, grants and limits that the device has here.
    pub fn successor(&self) -> Option<Self> {
        let mut next = *self.successor.clone()?;
        next.rename(self.name());
        next.keep_limits_of(self);
        (next.grants, next.signed_head) = (self.grants, self.signed_head.clone());
        Some(next)
    }

    /// This pairing, and then its successor. The peer holds at least one of them.
    pub fn pairings(&self) -> impl Iterator<Item = Self> {
        std::iter::once(self.clone()).chain(self.successor())
    }

    /// The peer has turned out to hold the successor with this fingerprint. The user here was
    /// never told of a new pairing, so the grants stay.
    pub fn adopt_successor(&mut self, fingerprint: &str) {
        if let Some(next) = self.successor().filter(|next| next.fingerprint() == fingerprint) {
            *self = next;
        }
    }

    /// Both sides hold the new pairing with this fingerprint, which grants nothing.
    pub fn complete_renewal(&mut self, fingerprint: &str) {
        self.adopt_successor(fingerprint);
        if self.fingerprint() == fingerprint {
            self.grants = Grants::default();
        }
    }

    pub fn drop_successor(&mut self, fingerprint: &str) {
        self.successor.take_if(|next| next.fingerprint() == fingerprint);
    }

    /// A session shows which pairing the peer holds. `copy` is the record on which it ran.
    pub(super) fn settle_renewal(&mut self, copy: &Self) {
        let (Some(next), Some(session)) = (&self.successor, copy.last_session()) else { return };
        if copy.pair_secret == next.pair_secret && Some(session) != next.last_session() {
            self.adopt_successor(&copy.fingerprint());
        } else if copy.pair_secret == self.pair_secret
            && session.since(next.created()) >= ABANDONED_AFTER
        {
            self.successor = None;
        }
    }
}
