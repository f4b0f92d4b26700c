//! What one client, which is one address, may ask of the relay.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skybridge_base::Time;

use crate::bucket::Bucket;
use crate::http::parse_address;
use crate::{Refusal, Request, Settings};

pub const MINUTE: Duration = Duration::from_secs(60);

/// A client's claim on one seat.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lease {
    pub client: String,
    pub id: String,
}

/// One client's recent joins, and the seats that it holds.
#[derive(Debug, Default)]
pub struct Account {
    joins: Bucket,
    /// When each lapses, in case a restart loses word that its seat was left.
    leases: BTreeMap<String, Time>,
}

impl Account {
    /// The lease is brief until [`Account::confirm`] says that it led to a seat.
    pub fn lease(&mut self, id: &str, settings: &Settings, now: Time) -> Result<(), Refusal> {
        if !self.joins.admits(now, settings.joins_per_minute, MINUTE) {
            return Err(Refusal::RateLimited);
        }
        if self.is_full(settings, now) {
            return Err(Refusal::TooManyRooms);
        }
        self.restore(id, now + MINUTE);
        Ok(())
    }

    /// Gives the time at which the lease lapses, unless its seat has been left already.
    pub fn confirm(&mut self, id: &str, settings: &Settings, now: Time) -> Option<Time> {
        let lapses_at = self.leases.get_mut(id)?;
        *lapses_at = now + settings.idle_life;
        Some(*lapses_at)
    }

    pub fn restore(&mut self, id: &str, lapses_at: Time) {
        self.leases.insert(id.into(), lapses_at);
    }

    pub fn release(&mut self, id: &str) {
        self.leases.remove(id);
    }

    pub fn is_full(&mut self, settings: &Settings, now: Time) -> bool {
        self.seats(now) >= settings.rooms_per_client as usize
    }

    /// When its joins so far will no longer count against it.
    pub fn joins_lapse_at(&self, settings: &Settings) -> Time {
        self.joins.empty_at(settings.joins_per_minute, MINUTE)
    }

    pub(crate) fn seats(&mut self, now: Time) -> usize {
        self.leases.retain(|_, lapses_at| *lapses_at > now);
        self.leases.len()
    }
}

/// Whose account a request is charged to, if anyone's.
pub fn client_of(request: &Request, trusts_proxy: bool, settings: &Settings) -> Option<String> {
    let direct = parse_address(&request.address);
    // The last forwarded address is the one that the proxy saw; the client wrote any before it.
    let forwarded = request.forwarded_for.as_deref().and_then(|all| all.rsplit(',').next());
    let address = match forwarded.map(str::trim).filter(|it| !it.is_empty()) {
        Some(forwarded) if trusts_proxy || direct.is_loopback() => parse_address(forwarded),
        _ => direct,
    };
    (settings.limits_loopback || !address.is_loopback()).then(|| match address {
        IpAddr::V4(address) => address.to_string(),
        // An IPv6 subscriber has a whole /64.
        IpAddr::V6(address) => {
            let [a, b, c, d, ..] = address.segments();
            format!("{a:x}:{b:x}:{c:x}:{d:x}")
        }
    })
}
