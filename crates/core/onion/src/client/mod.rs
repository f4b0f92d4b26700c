//! The user's end: choose three hops, and build a circuit through them.

mod circuit;
mod guards;
mod output;
mod paths;
mod tunnel;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use skybridge_base::{Result, Time};
use skybridge_crypto::{Provider, Rng, Secret};

pub use self::output::TunnelOutput;
use self::paths::Paths;
pub use self::tunnel::Tunnel;
use crate::address::RoomUrl;
use crate::directory::{Source, Subscription, Via};
use crate::usage;

/// A process that stays up learns of new and revoked hops this often.
const REFETCH: Duration = Duration::from_secs(60 * 60);

/// What a process's circuits share: the list of hops, the guard, and which hops have failed.
#[derive(Clone, Debug)]
pub struct Client(Rc<RefCell<Shared>>);

#[derive(Debug)]
struct Shared {
    provider: Rc<dyn Provider>,
    rng: Rng,
    subscription: Subscription,
    fetched_at: Time,
    paths: Paths,
}

impl Shared {
    /// Where to fetch the list from, if that is due.
    fn due_source(&self, now: Time) -> Option<Source> {
        let is_fresh = self.subscription.current(now).is_some() && now < self.fetched_at + REFETCH;
        (!is_fresh).then(|| self.subscription.via.source())
    }

    /// A list that is held outlasts a failure, until it expires.
    fn take_list(&mut self, now: Time, fetched: Result<&[u8], &str>) -> Result<()> {
        self.fetched_at = now;
        let updated = self.subscription.update(&*self.provider, now, fetched).map(drop);
        if self.subscription.current(now).is_some() { Ok(()) } else { updated }
    }
}

impl Client {
    /// `via` is as [`Via::parse`] reads it, and `seed` is fresh from the system's generator.
    pub fn new(via: &str, provider: Rc<dyn Provider>, seed: &Secret<32>) -> Result<Self> {
        let subscription = Subscription::new(Via::parse(via)?);
        let shared = Shared {
            provider,
            rng: Rng::new(seed),
            subscription,
            fetched_at: Time(0),
            paths: Paths::default(),
        };
        Ok(Self(Rc::new(shared.into())))
    }

    /// Takes what [`Client::guards`] gave in this process or another. Call it before each `open`.
    pub fn recall_guards(&self, now: Time, stored: &[u8]) {
        self.0.borrow_mut().paths.guards.recall(now, stored);
    }

    /// What to store after each [`Tunnel::socket_opened`], unless the store is to be left alone.
    pub fn guards(&self) -> Option<Vec<u8>> {
        self.0.borrow().paths.guards.to_bytes()
    }

    /// Starts a circuit to `url`, the WebSocket address of a relay's room.
    pub fn open(&self, now: Time, url: &str) -> Result<Tunnel> {
        let room = RoomUrl::parse(url)
            .map_err(|_| usage("The relay's address is not one that an exit could list."))?;
        if self.0.borrow().subscription.via.is_served_by(&room.relay) {
            return Err(usage(format!(
                "Fetching the list of hops from the relay, {}, would show it your address. Put a \
                 hop's address before the pin, or name a file that holds the list.",
                room.relay
            )));
        }
        Ok(Tunnel::new(now, self.clone(), room))
    }
}
