//! Spreads a window of packets over the round trip. sctp-proto sends all that it may at once, which
//! overflows the peer's socket or a router's queue, and it recovers slowly from many losses.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// What may leave at once after a pause. Timers are not finer than this.
const BURST: Duration = Duration::from_millis(2);
/// Twice the largest window. A peer can ask for answers faster than they leave.
const MAX_WAITING: usize = 2048;

pub struct Pacer<Packet> {
    waiting: VecDeque<(Duration, Packet)>,
    free_at: Instant,
}

impl<Packet> Pacer<Packet> {
    pub fn new(now: Instant) -> Self {
        Self { waiting: VecDeque::new(), free_at: now }
    }

    /// `time` is how long the next packet is to wait after this one.
    pub fn push(&mut self, time: Duration, packet: Packet) {
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push_back((time, packet));
        }
    }

    pub fn pop(&mut self, now: Instant) -> Option<Packet> {
        let (time, packet) = self.waiting.pop_front_if(|_| self.free_at <= now + BURST)?;
        self.free_at = self.free_at.max(now) + time;
        Some(packet)
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.waiting.front().map(|_| self.free_at - BURST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_drops_packets() {
        let mut pacer = Pacer::new(Instant::now());
        (0..3000).for_each(|packet| pacer.push(Duration::ZERO, packet));
        assert_eq!(std::iter::from_fn(|| pacer.pop(Instant::now())).last(), Some(2047));
    }

    #[test]
    fn a_pause_saves_up_only_a_short_burst() {
        let (start, millis) = (Instant::now(), Duration::from_millis);
        let mut pacer = Pacer::new(start);
        (0..10).for_each(|packet| pacer.push(millis(1), packet));
        let mut sent_at = |at| Vec::from_iter(std::iter::from_fn(|| pacer.pop(start + millis(at))));
        assert_eq!([1000, 1000, 1001].map(&mut sent_at), [vec![0, 1, 2], vec![], vec![3]]);
        assert_eq!(pacer.deadline(), Some(start + millis(1002)));
    }
}
