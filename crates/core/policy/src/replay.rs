use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Result, Time};

/// The openings that a responder has lately answered, each known by a MAC that covers its client
/// nonce (G4). Clones share one memory, so a listener gives a clone to each of its connections.
///
/// It spares the responder work and names the attack. Safety does not rest on it: a replay that
/// has been forgotten still fails at Finished, which depends on the responder's fresh nonce.
#[derive(Clone, Debug, Default)]
pub struct ReplayCache {
    oldest_first: Rc<RefCell<VecDeque<Seen>>>,
}

#[derive(Debug)]
struct Seen {
    nonce: [u8; 32],
    at: Time,
}

impl ReplayCache {
    pub const LIFETIME: Duration = Duration::from_secs(300);
    /// Beyond this many, the oldest is forgotten.
    pub const CAPACITY: usize = 4096;

    /// Call only with a nonce from an authenticated message, or a stranger could flush the cache.
    pub fn admit(&self, nonce: &[u8; 32], now: Time) -> Result<()> {
        let mut seen = self.oldest_first.borrow_mut();
        while seen.pop_front_if(|oldest| now.since(oldest.at) >= Self::LIFETIME).is_some() {}
        if seen.iter().any(|earlier| earlier.nonce == *nonce) {
            return Err(Failure::new(
                FailureCode::ReplayDetected,
                "Someone replayed an earlier attempt to connect, and it was refused. If this \
                 repeats, use another relay or network.",
            ));
        }
        if seen.len() == Self::CAPACITY {
            seen.pop_front();
        }
        seen.push_back(Seen { nonce: *nonce, at: now });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nonce(number: usize) -> [u8; 32] {
        let mut nonce = [0; 32];
        nonce[..2].copy_from_slice(&(number as u16).to_le_bytes());
        nonce
    }

    #[test]
    fn g4_clones_remember_a_nonce_for_five_minutes() {
        let cache = ReplayCache::default();
        cache.admit(&nonce(1), Time(1000)).unwrap();
        cache.admit(&nonce(2), Time(2000)).unwrap();

        let refused = cache.clone().admit(&nonce(1), Time(300_999)).unwrap_err();
        assert_eq!(refused.code, FailureCode::ReplayDetected);
        assert!(cache.admit(&nonce(1), Time(301_000)).is_ok());
        assert!(cache.admit(&nonce(2), Time(301_000)).is_err());
    }

    #[test]
    fn g4_a_full_cache_forgets_only_its_oldest() {
        let cache = ReplayCache::default();
        for number in 0..=ReplayCache::CAPACITY {
            cache.admit(&nonce(number), Time(0)).unwrap();
        }
        assert!(cache.admit(&nonce(1), Time(0)).is_err());
        assert!(cache.admit(&nonce(0), Time(0)).is_ok());
    }
}
