//! How long a new TCP connection takes over short messages, packet by packet.

use std::time::Duration;

use crate::Dice;

const SEGMENT: usize = 1460;
/// IPv4 and TCP.
const HEADERS: usize = 40;
/// Linux's, as is the least margin of a timeout over the round trip.
const FIRST_TIMEOUT: Duration = Duration::from_secs(1);
const LEAST_MARGIN: Duration = Duration::from_millis(200);

/// A path that loses each packet independently. It models flights that fit the first congestion
/// window, and never loses a bare acknowledgement.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub round_trip: Duration,
    pub bits_per_second: f64,
    /// Below 1.
    pub loss: f64,
}

impl Route {
    /// The SYN and its answer.
    pub fn connect(&self, dice: &mut Dice) -> Duration {
        let mut time = self.round_trip;
        let mut timeout = FIRST_TIMEOUT;
        while dice.chance(self.loss) || dice.chance(self.loss) {
            time += timeout;
            timeout *= 2;
        }
        time
    }

    /// From sending `bytes` at once until the last of them has arrived.
    pub fn deliver(&self, bytes: usize, dice: &mut Dice) -> Duration {
        let mut missing = bytes.div_ceil(SEGMENT);
        let bits = 8 * (bytes + missing * HEADERS);
        let mut time =
            self.round_trip / 2 + Duration::from_secs_f64(bits as f64 / self.bits_per_second);
        let mut timeout = self.round_trip + LEAST_MARGIN.max(self.round_trip * 2);
        loop {
            let losses: Vec<bool> = (0..missing).map(|_| dice.chance(self.loss)).collect();
            missing = losses.iter().filter(|&&is_lost| is_lost).count();
            if missing == 0 {
                return time;
            }
            // A later packet's acknowledgement shows a gap (RACK). A lost tail has no witness.
            if losses.last() == Some(&true) {
                time += timeout;
                timeout *= 2;
            } else {
                time += self.round_trip * 5 / 4;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flight_is_late_as_often_as_any_of_its_packets_is_lost() {
        let round_trip = Duration::from_millis(100);
        let perfect = Route { round_trip, bits_per_second: 1e6, loss: 0.0 };
        let mut dice = Dice::new(0);
        let on_time = perfect.deliver(2 * SEGMENT, &mut dice);
        assert_eq!((perfect.connect(&mut dice), on_time.as_millis()), (round_trip, 74));

        let lossy = Route { loss: 0.1, ..perfect };
        let late = (0..2000).filter(|_| lossy.deliver(2 * SEGMENT, &mut dice) > on_time).count();
        assert!((330..430).contains(&late), "{late}, where 19% is 380");
        let slow = (0..2000).filter(|_| lossy.connect(&mut dice) > FIRST_TIMEOUT).count();
        assert!((330..430).contains(&slow), "{slow}");
    }
}
