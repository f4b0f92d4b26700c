//! TCP over one leg of a circuit. A lost segment is sent again after Linux's least timeout, and
//! holds up all that follows. There is no congestion window: a circuit is built within the first.

use std::time::Duration;

use skybridge_testkit::Dice;

const SEGMENT: usize = 1448;
const LEAST_TIMEOUT: Duration = Duration::from_millis(200);
const SYN_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub struct Leg {
    /// One way.
    pub delay: Duration,
    pub bits_per_second: f64,
    pub loss: f64,
}

impl Leg {
    pub const LOCAL: Self = Self { delay: Duration::ZERO, bits_per_second: 1e12, loss: 0.0 };

    pub fn connect_time(self, dice: &mut Dice) -> Duration {
        let either_lost = 1.0 - (1.0 - self.loss).powi(2);
        2 * self.delay + retries(either_lost, SYN_TIMEOUT, dice)
    }
}

/// One direction of a connection.
#[derive(Default)]
pub struct Pipe {
    busy_until: Duration,
    last_arrival: Duration,
}

impl Pipe {
    pub fn arrival(&mut self, now: Duration, len: usize, leg: Leg, dice: &mut Dice) -> Duration {
        let sending = Duration::from_secs_f64(len as f64 * 8.0 / leg.bits_per_second);
        self.busy_until = self.busy_until.max(now) + sending;
        let segments = if leg.loss > 0.0 { len.div_ceil(SEGMENT) } else { 0 };
        let timeout = LEAST_TIMEOUT + 2 * leg.delay;
        let holdup = (0..segments).map(|_| retries(leg.loss, timeout, dice)).max();
        let arrival = self.busy_until + leg.delay + holdup.unwrap_or_default();
        self.last_arrival = self.last_arrival.max(arrival);
        self.last_arrival
    }
}

fn retries(loss: f64, timeout: Duration, dice: &mut Dice) -> Duration {
    (0..).take_while(|_| dice.chance(loss)).map(|doublings| timeout * (1 << doublings)).sum()
}
