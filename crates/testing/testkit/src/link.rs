use std::collections::BTreeMap;
use std::time::Duration;

use skybridge_base::Time;
use skybridge_crypto::{Rng, kdf};

/// Seeded chance.
#[derive(Debug)]
pub struct Dice(Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Rng::new(&kdf::hash(&[&seed.to_le_bytes()]).into()))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (u64::from_le_bytes(self.0.array()) % bound as u64) as usize
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    pub fn up_to(&mut self, longest: Duration) -> Duration {
        longest.mul_f64(self.fraction())
    }

    /// Changes one byte.
    pub fn corrupt(&mut self, bytes: &mut [u8]) {
        if !bytes.is_empty() {
            bytes[self.below(bytes.len())] ^= 1 + self.below(255) as u8;
        }
    }

    fn fraction(&mut self) -> f64 {
        f64::from(u32::from_le_bytes(self.0.array())) / 2f64.powi(32)
    }
}

/// What a link does to each frame. The default is a perfect link with no delay.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions {
    /// One way.
    pub delay: Duration,
    /// The most that is added to `delay`. It keeps frames in order.
    pub jitter: Duration,
    pub loss: f64,
    pub duplication: f64,
    pub corruption: f64,
    /// The chance that a frame is held back for `holdup`, while later ones overtake it.
    pub reordering: f64,
    pub holdup: Duration,
}

/// One direction of a network.
#[derive(Debug)]
pub struct Link {
    conditions: Conditions,
    dice: Dice,
    /// By time of arrival, then order of sending.
    in_flight: BTreeMap<(Time, u64), Vec<u8>>,
    sent: u64,
    last_in_order: Time,
}

impl Link {
    pub fn new(conditions: Conditions, seed: u64) -> Self {
        let (dice, in_flight) = (Dice::new(seed), BTreeMap::new());
        Self { conditions, dice, in_flight, sent: 0, last_in_order: Time(0) }
    }

    pub fn send(&mut self, now: Time, frame: Vec<u8>) {
        self.send_late(now, frame, Duration::ZERO);
    }

    /// Holds this one frame back by `extra`, while later ones overtake it.
    pub fn send_late(&mut self, now: Time, mut frame: Vec<u8>, extra: Duration) {
        let Self { conditions, dice, .. } = self;
        if dice.chance(conditions.loss) {
            return;
        }
        if dice.chance(conditions.corruption) {
            dice.corrupt(&mut frame);
        }
        let in_order = now + conditions.delay + dice.up_to(conditions.jitter);
        self.last_in_order = self.last_in_order.max(in_order);
        let mut arrival = self.last_in_order + extra;
        if dice.chance(conditions.reordering) {
            arrival = arrival + conditions.holdup;
        }
        let copies = if dice.chance(conditions.duplication) { 2 } else { 1 };
        for copy in std::iter::repeat_n(frame, copies) {
            self.sent += 1;
            self.in_flight.insert((arrival, self.sent), copy);
        }
    }

    pub fn next_arrival(&self) -> Option<Time> {
        self.in_flight.keys().next().map(|&(arrival, _)| arrival)
    }

    pub fn receive(&mut self, now: Time) -> Option<Vec<u8>> {
        self.in_flight.first_entry().filter(|next| next.key().0 <= now).map(|next| next.remove())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn carry(conditions: Conditions, seed: u64) -> Vec<u8> {
        let mut link = Link::new(conditions, seed);
        (0..200).for_each(|number| link.send(Time(number.into()), vec![number]));
        std::iter::from_fn(|| link.receive(Time(u64::MAX))).flatten().collect()
    }

    #[test]
    fn each_fault_shows_and_a_seed_repeats_it() {
        let (perfect, span) = (Conditions::default(), Duration::from_millis(50));
        let sent: Vec<u8> = (0..200).collect();
        assert_eq!(carry(Conditions { jitter: span, ..perfect }, 1), sent);
        assert_ne!(carry(Conditions { corruption: 0.1, ..perfect }, 1), sent);
        assert!(!carry(Conditions { reordering: 0.1, holdup: span, ..perfect }, 1).is_sorted());
        assert_eq!(carry(Conditions { duplication: 1.0, ..perfect }, 1).len(), 400);

        let lossy = Conditions { loss: 0.25, ..perfect };
        assert!((125..175).contains(&carry(lossy, 1).len()));
        assert_eq!(carry(lossy, 1), carry(lossy, 1));
        assert_ne!(carry(lossy, 1), carry(lossy, 2));
    }
}
