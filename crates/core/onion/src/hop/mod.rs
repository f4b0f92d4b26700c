//! A hop: its keys, the list that it pins, and the circuits that it admits.

mod capacity;
mod outbox;
mod passage;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::net::IpAddr;
use std::rc::Rc;

use skybridge_base::{Advice, Result, Time};
use skybridge_crypto::{Label, Provider, Rng, Secret};

use self::capacity::Capacity;
pub use self::outbox::{PassageOutput, Side};
pub use self::passage::Passage;
use crate::address::Address;
use crate::directory::{Listing, MAX_EXITS, Seed, Source, Subscription, Via};
use crate::ntor::PrivateKeys;
use crate::usage;

const DEFAULT_MAX_CIRCUITS: u32 = 400;
const MOST_CIRCUITS: u32 = 100_000;

#[derive(Clone, Debug)]
pub struct HopConfig {
    /// Where others reach it.
    pub address: String,
    /// The only relays to which it connects.
    pub exits: Vec<String>,
    /// The list of the only hops to which it extends, as [`Via::parse`] reads it.
    pub directory: String,
    pub max_circuits: Option<u32>,
}

/// What came of fetching the list, and how long to wait before the next fetch.
#[derive(Debug)]
pub struct Refresh {
    /// Absent if nothing has changed.
    pub event: Option<DirectoryEvent>,
    pub wait_ms: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DirectoryEvent {
    /// `listed` is whether this hop is in the list, as it now describes itself.
    Loaded {
        hops: usize,
        expires: Time,
        listed: bool,
    },
    Trouble {
        message: String,
    },
}

#[derive(Clone, Debug)]
pub struct Hop(Rc<RefCell<Shared>>);

#[derive(Debug)]
struct Shared {
    provider: Rc<dyn Provider>,
    rng: Rng,
    keys: PrivateKeys,
    listing: Listing,
    descriptor: String,
    subscription: Subscription,
    last_event: Option<DirectoryEvent>,
    failed_fetches: u32,
    capacity: Capacity,
}

impl Hop {
    /// `entropy` is fresh from the system's generator.
    pub fn new(
        config: &HopConfig,
        seed: &Seed,
        provider: Rc<dyn Provider>,
        entropy: &Secret<32>,
    ) -> Result<Self> {
        let address = Address::parse(&config.address)?;
        let exits = config.exits.iter().map(|it| Address::parse(it)).collect::<Result<Vec<_>>>()?;
        let max_circuits = config.max_circuits.unwrap_or(DEFAULT_MAX_CIRCUITS);
        if address.is_wildcard() {
            return Err(
                usage("Say where other machines reach this hop.").advising(Advice::HopAddress)
            );
        }
        if exits.len() > MAX_EXITS {
            return Err(usage(format!("A hop is an exit to at most {MAX_EXITS} relays.")));
        }
        if !(1..=MOST_CIRCUITS).contains(&max_circuits) {
            let message =
                format!("A hop's limit of circuits is a number from 1 to {MOST_CIRCUITS}.");
            return Err(usage(message).advising(Advice::HopCircuits));
        }
        let subscription = Subscription::new(Via::parse(&config.directory)?);

        let mut rng = Rng::new(entropy);
        let signer = seed.signing_key(&*provider, Label::HopKey)?;
        let keys =
            PrivateKeys::new(&*provider, Listing::id_of(signer.public()), &seed.onion_seed())?;
        let listing = Listing { keys: keys.public().clone(), address, exits };
        Ok(Self(Rc::new(RefCell::new(Shared {
            descriptor: listing.to_descriptor(&*signer, &mut rng)?,
            provider,
            rng,
            keys,
            listing,
            subscription,
            last_event: None,
            failed_fetches: 0,
            capacity: Capacity::new(max_circuits),
        }))))
    }

    pub fn descriptor(&self) -> String {
        self.0.borrow().descriptor.clone()
    }

    pub fn directory_source(&self) -> Source {
        self.0.borrow().subscription.via.source()
    }

    /// Takes what the source gave, or why it gave nothing. A list that is held outlasts a failure.
    pub fn refresh(&self, now: Time, fetched: Result<&[u8], &str>) -> Refresh {
        let Shared { provider, subscription, listing, last_event, failed_fetches, .. } =
            &mut *self.0.borrow_mut();
        let (usual_wait_ms, longest_retry_ms) = match subscription.via.source() {
            Source::File { .. } => (5000, 500),
            Source::Socket { .. } => (300_000, 30_000),
        };
        let (event, wait_ms) = match subscription.update(&**provider, now, fetched) {
            Ok(list) => {
                *failed_fetches = 0;
                let (hops, listed) = (list.hops.len(), list.hops.contains(listing));
                (DirectoryEvent::Loaded { hops, expires: list.expires, listed }, usual_wait_ms)
            }
            Err(failure) => {
                *failed_fetches = failed_fetches.saturating_add(1);
                let outlook = match subscription.current(now) {
                    Some(_) => "Keeping the list that is held",
                    None => "No circuit is extended yet",
                };
                let cause = failure.message.trim_end_matches('.');
                let message = format!("{outlook}: {cause}. Still trying.");
                let wait_ms = failed_fetches.saturating_mul(250).min(longest_retry_ms);
                (DirectoryEvent::Trouble { message }, wait_ms)
            }
        };
        let is_new = last_event.replace(event.clone()).as_ref() != Some(&event);
        Refresh { event: is_new.then_some(event), wait_ms }
    }

    /// `None` if the caller is to be turned away. Its place is free when the passage is dropped.
    pub fn admit(&self, now: Time, caller: IpAddr) -> Option<Passage> {
        let caller = self.0.borrow_mut().capacity.admit(now, caller)?;
        Some(Passage::new(now, self.clone(), caller))
    }
}
