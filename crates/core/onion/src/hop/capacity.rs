//! How many circuits a hop takes, how quickly, and how much they may queue between them.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};

use skybridge_base::Time;

/// Each caller may ask for one handshake, so these bound the handshakes too.
const CALLS_PER_SECOND: u32 = 200;
const CALLS_PER_SECOND_FROM_ONE: u32 = 50;
const MAX_QUEUED: usize = 256 << 20;

/// An IPv4 address or an IPv6 /64. There is none for this machine, whose callers may be a proxy's.
pub type Caller = Option<IpAddr>;

#[derive(Debug)]
pub struct Capacity {
    pub max_circuits: u32,
    circuits: Tally,
    second: u64,
    calls_this_second: Tally,
    queued: usize,
}

#[derive(Debug, Default)]
struct Tally {
    total: u32,
    by_caller: HashMap<IpAddr, u32>,
}

impl Tally {
    fn has_room(&self, caller: Caller, most: u32, most_from_one: u32) -> bool {
        let theirs = caller.and_then(|caller| self.by_caller.get(&caller));
        self.total < most && theirs.is_none_or(|&theirs| theirs < most_from_one)
    }

    fn add(&mut self, caller: Caller) {
        self.total += 1;
        if let Some(caller) = caller {
            *self.by_caller.entry(caller).or_default() += 1;
        }
    }

    fn remove(&mut self, caller: Caller) {
        self.total -= 1;
        if let Some(caller) = caller
            && let Some(theirs @ 2..) = self.by_caller.remove(&caller)
        {
            self.by_caller.insert(caller, theirs - 1);
        }
    }
}

impl Capacity {
    pub fn new(max_circuits: u32) -> Self {
        let (circuits, calls_this_second) = Default::default();
        Self { max_circuits, circuits, second: 0, calls_this_second, queued: 0 }
    }

    /// One caller may hold half of the circuits, since it may be a hop with many users behind it.
    pub fn admit(&mut self, now: Time, address: IpAddr) -> Option<Caller> {
        let caller = match address.to_canonical() {
            address if address.is_loopback() => None,
            IpAddr::V6(address) => Some(Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into()),
            address => Some(address),
        };
        if std::mem::replace(&mut self.second, now.0 / 1000) != self.second {
            self.calls_this_second = Tally::default();
        }
        let calls = &mut self.calls_this_second;
        let has_room = calls.has_room(caller, CALLS_PER_SECOND, CALLS_PER_SECOND_FROM_ONE)
            && self.circuits.has_room(caller, self.max_circuits, self.max_circuits.div_ceil(2));
        has_room.then(|| {
            calls.add(caller);
            self.circuits.add(caller);
            caller
        })
    }

    pub fn release(&mut self, caller: Caller, queued: usize) {
        self.circuits.remove(caller);
        self.queued -= queued;
    }

    /// Notes the change in one circuit's queues. When the hop is full, those over an even share
    /// are the ones to go.
    pub fn allows_queue(&mut self, before: usize, now: usize) -> bool {
        self.queued = self.queued - before + now;
        self.queued <= MAX_QUEUED || now <= MAX_QUEUED / self.circuits.total as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_hop_ends_only_the_circuits_that_hold_more_than_their_share() {
        let mut capacity = Capacity::new(4);
        let callers = [0; 4].map(|_| capacity.admit(Time(0), [127, 0, 0, 1].into()).unwrap());
        assert!(capacity.allows_queue(0, MAX_QUEUED));
        assert!(capacity.allows_queue(0, MAX_QUEUED / 4));
        assert!(!capacity.allows_queue(0, MAX_QUEUED / 4 + 1));
        capacity.release(callers[0], MAX_QUEUED);
        assert!(capacity.allows_queue(0, MAX_QUEUED / 3 + 1));
    }
}
