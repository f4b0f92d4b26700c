//! Chooses the hops of a circuit.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use skybridge_base::{Advice, Failure, FailureCode, Result, Time};
use skybridge_crypto::Rng;

use super::guards::Guards;
use crate::HOPS;
use crate::address::Address;
use crate::directory::{Listing, Via};
use crate::ntor::HopId;

/// For this long, a hop that has failed is chosen only if no other will do.
const DISFAVOUR: Duration = Duration::from_secs(120);
/// For this long, a hop that has been the guard is never the exit. It could otherwise break a
/// circuit as the one, and know the next by its timing as the other.
const EXPOSURE: Duration = Duration::from_secs(10 * 60);

/// The guard, the middle and the exit.
pub type Path = [Listing; HOPS];

#[derive(Debug, Default)]
pub struct Paths {
    /// Kept while it works, so that as few hops as possible ever see the user's address.
    guard: Option<HopId>,
    failed_at: HashMap<HopId, Time>,
    pub guards: Guards,
}

impl Paths {
    /// Circuits that are begun before this one is built share its guard.
    pub fn dialled(&mut self, path: &Path) {
        self.guard = Some(path[0].keys.id);
    }

    pub fn guard_answered(&mut self, now: Time, path: &Path) {
        self.guards.answered(now, path[0].keys.id);
    }

    pub fn worked(&mut self, path: &Path) {
        self.failed_at.retain(|id, _| path.iter().all(|hop| hop.keys.id != *id));
    }

    pub fn failed(&mut self, now: Time, hop: HopId) {
        self.failed_at.retain(|_, at| now < *at + DISFAVOUR);
        self.failed_at.insert(hop, now);
    }

    /// Several hops could not be reached through one guard, which is the likelier to be at fault.
    pub fn blame_guard(&mut self, now: Time, guard: HopId, suspects: &[HopId]) {
        self.failed_at.retain(|id, _| !suspects.contains(id));
        self.failed(now, guard);
    }

    /// The hop that served the list has seen the user's address, so it is the guard or is not used.
    pub fn choose(
        &self,
        now: Time,
        mut hops: Vec<&Listing>,
        (via, relay): (&Via, &Address),
        rng: &mut Rng,
    ) -> Result<Path> {
        let is_source = |hop: &Listing| via.is_served_by(&hop.address);
        let answered_at = |hop: &Listing| self.guards.answered_at(hop.keys.id);
        let as_guard = |hop: &Listing| (self.guard == Some(hop.keys.id), answered_at(hop));
        let failed_at = |hop: &Listing| {
            self.failed_at.get(&hop.keys.id).copied().filter(|&at| now < at + DISFAVOUR)
        };
        let knows_user = |hop: &Listing| {
            is_source(hop) || answered_at(hop).is_some_and(|at| now < at + EXPOSURE)
        };
        let is_exit = |hop: &Listing| hop.exits.contains(relay);
        if !hops.iter().any(|hop| is_exit(hop)) {
            return Err(unavailable(format!(
                "No hop in the list is an exit to {relay}. Use a relay that one is, or have a hop \
                 started with that address as its exit."
            ))
            .advising(Advice::HopExit));
        }
        hops.sort_by_cached_key(|_| rng.array::<8>());

        let exit = take_best(&mut hops, |hop| {
            (is_exit(hop) && !knows_user(hop)).then(|| (failed_at(hop), as_guard(hop)))
        });
        let exit = exit.ok_or_else(|| {
            unavailable(format!(
                "Every exit to {relay} knows your address, as it gave the list or has just been \
                 your first hop. Put another hop's address before the pin, or try again later."
            ))
        })?;
        let guard = take_best(&mut hops, |hop| {
            let is_beside_relay = hop.address.is_same_machine(relay);
            // An exit that serves as the guard is one exit fewer.
            let rank = (
                is_beside_relay,
                failed_at(hop),
                !is_source(hop),
                is_exit(hop),
                Reverse(as_guard(hop)),
            );
            (!hop.address.is_same_server(relay)).then_some(rank)
        });
        let middle = take_best(&mut hops, |hop| (!is_source(hop)).then(|| failed_at(hop)));
        match (guard, middle) {
            (Some(guard), Some(middle)) => Ok([guard, middle, exit]),
            // Three hops, of which the source has failed before: it is the guard all the same.
            (Some(middle), None) if hops.len() == 1 => Ok([hops[0].clone(), middle, exit]),
            _ => Err(unavailable("The list has too few hops for a circuit to that relay.".into())),
        }
    }
}

/// Takes the hop of least rank. One with no rank will not do.
fn take_best<Rank: Ord>(
    hops: &mut Vec<&Listing>,
    rank: impl Fn(&Listing) -> Option<Rank>,
) -> Option<Listing> {
    let ranked = hops.iter().enumerate().filter_map(|(index, hop)| Some((rank(hop)?, index)));
    let (_, index) = ranked.min()?;
    Some(hops.remove(index).clone())
}

fn unavailable(message: String) -> Failure {
    Failure::new(FailureCode::PathUnavailable, message)
}
