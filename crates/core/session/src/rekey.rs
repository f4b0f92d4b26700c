//! Replaces the root with one from a fresh KEM exchange, so that keys stolen at one time open
//! neither much earlier traffic nor, to a mere listener, later traffic.
//!
//! The initiator sends a public key and the responder a ciphertext, on their own stream. The
//! initiator then moves its links to the new root, and the responder follows when it sees that.
//! Data flows throughout.

use std::rc::Rc;
use std::time::Duration;

use skybridge_base::{Failure, Result, Time};
use skybridge_crypto::provider::{RustCrypto, at_once};
use skybridge_crypto::{Kem, KemKey, Provider, Rng};

use crate::keys::{Roots, Side};
use crate::stream::Stream;

/// How long the previous root is kept for a link that was joining under it.
const OLD_ROOT_GRACE: Duration = Duration::from_secs(30);
/// A session cannot wait for a provider.
const PROVIDER: &dyn Provider = &RustCrypto;

pub struct Rekey {
    kem: Kem,
    lifetime: Duration,
    /// When the root in use was settled.
    since: Time,
    offered: Option<Rc<dyn KemKey>>,
    /// The newest epoch that both sides are known to use.
    settled: u32,
    forget_old_at: Option<Time>,
}

impl Rekey {
    pub fn new(now: Time, kem: Kem, lifetime: Duration) -> Self {
        Self { kem, lifetime, since: now, offered: None, settled: 0, forget_old_at: None }
    }

    /// Returns the new epoch when an exchange has just been completed.
    pub fn advance(
        &mut self,
        now: Time,
        stream: &mut Stream,
        roots: &mut Roots,
        rng: &mut Rng,
    ) -> Result<Option<u32>> {
        if roots.peer_epoch() > self.settled {
            self.settled = roots.peer_epoch();
            self.since = now;
            self.forget_old_at = Some(now + OLD_ROOT_GRACE);
            return Ok(Some(self.settled));
        }
        // Each exchange costs work and a line in the audit log, so an early offer has to wait. It
        // is no error, since our own clock may have stood still while this device slept.
        let is_early = roots.side() == Side::Responder && now < self.since + self.lifetime / 10;
        if !is_early && let Some(message) = stream.receive.take(now) {
            self.receive(&message, stream, roots, rng)?;
        } else if self.may_offer(roots) && now >= self.since + self.lifetime {
            let key = at_once(PROVIDER.fresh_kem_key(self.kem, rng))?;
            stream.send.write(key.public().to_vec());
            self.offered = Some(key);
        }
        if self.forget_old_at.take_if(|at| now >= *at).is_some() {
            roots.forget_previous();
        }
        Ok(None)
    }

    pub fn deadline(&self, roots: &Roots) -> Option<Time> {
        self.may_offer(roots)
            .then_some(self.since + self.lifetime)
            .into_iter()
            .chain(self.forget_old_at)
            .min()
    }

    fn may_offer(&self, roots: &Roots) -> bool {
        roots.side() == Side::Initiator && self.offered.is_none() && self.is_settled(roots)
    }

    fn is_settled(&self, roots: &Roots) -> bool {
        roots.newest_epoch() == self.settled
    }

    fn receive(
        &mut self,
        message: &[u8],
        stream: &mut Stream,
        roots: &mut Roots,
        rng: &mut Rng,
    ) -> Result<()> {
        let malformed = |_| Failure::violation("a malformed rekey message");
        let secret = match (roots.side(), self.offered.take()) {
            (Side::Initiator, Some(key)) => at_once(key.decapsulate(message)).map_err(malformed)?,
            (Side::Responder, None) if self.is_settled(roots) => {
                let answer = at_once(PROVIDER.fresh_encapsulation(self.kem, message, rng));
                let answer = answer.map_err(malformed)?;
                stream.send.write(answer.ciphertext);
                answer.secret
            }
            _ => return Err(Failure::violation("a rekey message out of turn")),
        };
        self.forget_old_at = None;
        roots.advance(&secret)
    }
}
