//! How fast frames may go out and input may come in.

use std::collections::VecDeque;
use std::time::Duration;

use skybridge_base::{Failure, Result, Time};

/// One being drawn while the next is encoded.
const MIN_FRAMES: usize = 2;
const MAX_FRAMES: usize = 16;
/// The window grows by a frame for each of these in a round trip, for 60 frames a second.
const FRAME_INTERVAL_MS: u128 = 16;
/// More in flight than the link carries in a round trip and this long is a queue.
const ALLOWANCE: Duration = Duration::from_millis(60);
/// A frame this small takes no time to transmit, so it measures the round trip and not the rate.
const SMALL_FRAME: usize = 1024;
/// After this long, the round trip may be that of another path.
const ROUND_TRIP_LIFE: Duration = Duration::from_secs(3);

/// The frames that the viewer has not drawn yet, and what earlier ones have shown of the link.
#[derive(Debug, Default)]
pub struct FrameWindow {
    in_flight: VecDeque<SentFrame>,
    /// And when it was measured.
    round_trip: Option<(Duration, Time)>,
    pinged_at: Option<Time>,
    /// How many of the oldest frames have waited out an outage, and so say nothing of the link.
    interrupted: usize,
    /// The window stays shut until it is empty, so that a ping can have the link to itself.
    is_draining: bool,
    last_drawn_at: Time,
    rate: Rate,
}

#[derive(Debug)]
struct SentFrame {
    at: Time,
    bytes: usize,
    had_link_to_itself: bool,
}

impl FrameWindow {
    pub fn is_open(&self) -> bool {
        if self.is_draining {
            return self.in_flight.is_empty();
        }
        let intervals = self.round_trip().as_millis() / FRAME_INTERVAL_MS;
        let limit = MIN_FRAMES + intervals.min((MAX_FRAMES - MIN_FRAMES) as u128) as usize;
        let bytes: usize = self.in_flight.iter().map(|frame| frame.bytes).sum();
        self.in_flight.len() < limit && bytes <= self.carries_in(self.round_trip() + ALLOWANCE)
    }

    /// In bytes.
    pub fn carries_in(&self, span: Duration) -> usize {
        (self.rate.bytes * span.as_secs_f64() / self.rate.seconds) as usize
    }

    pub fn sent(&mut self, now: Time, bytes: usize) {
        let had_link_to_itself = self.in_flight.is_empty();
        self.in_flight.push_back(SentFrame { at: now, bytes, had_link_to_itself });
    }

    /// `drawing` is how long the viewer took, which says nothing about the link.
    pub fn drawn(&mut self, now: Time, drawing: Duration) -> Result<()> {
        let Some(frame) = self.in_flight.pop_front() else {
            return Err(Failure::violation("an acknowledgement of a frame that was never sent"));
        };
        if self.interrupted > 0 {
            (self.interrupted, self.last_drawn_at) = (self.interrupted - 1, now);
            return Ok(());
        }
        // Time spent behind other frames must not widen the window, or the queue feeds itself.
        let sample = now.since(frame.at).saturating_sub(drawing);
        let is_clean = frame.had_link_to_itself && frame.bytes <= SMALL_FRAME;
        if is_clean || self.round_trip.is_none_or(|(known, _)| sample < known) {
            self.round_trip = Some((sample, now));
        }
        self.is_draining |= self.is_stale(now) && sample > self.round_trip() + ALLOWANCE / 2;
        if frame.bytes > SMALL_FRAME {
            let its_turn = self.last_drawn_at.max(frame.at + self.round_trip());
            self.rate.add(frame.bytes, now.since(its_turn).saturating_sub(drawing));
        }
        self.last_drawn_at = now;
        Ok(())
    }

    pub fn interrupt(&mut self) {
        (self.interrupted, self.pinged_at) = (self.in_flight.len(), None);
    }

    /// Whether to send a ping. Large frames alone cannot tell a long link from a slow one.
    pub fn ping(&mut self, now: Time) -> bool {
        self.is_draining = false;
        let is_due = self.is_stale(now) && self.in_flight.is_empty();
        if is_due {
            self.pinged_at = Some(now);
        }
        is_due
    }

    pub fn ponged(&mut self, now: Time) {
        if let Some(at) = self.pinged_at.take() {
            self.round_trip = Some((now.since(at), now));
        }
    }

    fn is_stale(&self, now: Time) -> bool {
        let is_old = self.round_trip.is_none_or(|(_, at)| now.since(at) >= ROUND_TRIP_LIFE);
        is_old && self.pinged_at.is_none()
    }

    fn round_trip(&self) -> Duration {
        self.round_trip.unwrap_or_default().0
    }
}

/// Fading sums, so that large frames count for more than small ones, and new for more than old.
#[derive(Debug)]
struct Rate {
    bytes: f64,
    seconds: f64,
}

impl Default for Rate {
    /// A guess of 20 Mbit/s, which the first frames outweigh.
    fn default() -> Self {
        Self { bytes: 50_000.0, seconds: 0.02 }
    }
}

impl Rate {
    fn add(&mut self, bytes: usize, time: Duration) {
        const KEPT: f64 = 0.75;
        self.bytes = self.bytes * KEPT + bytes as f64;
        // The clock counts whole milliseconds.
        self.seconds = self.seconds * KEPT + time.as_secs_f64().max(0.001);
    }
}

const PERIOD: Duration = Duration::from_millis(100);
const COST_PER_PERIOD: usize = 400;

/// Holds a viewer to 4,000 messages and actions a second. The excess waits in its stream.
#[derive(Debug, Default)]
pub struct InputBudget {
    period_end: Time,
    spent: usize,
}

impl InputBudget {
    pub fn has_room(&mut self, now: Time) -> bool {
        if now >= self.period_end {
            *self = Self { period_end: now + PERIOD, spent: 0 };
        }
        self.spent < COST_PER_PERIOD
    }

    pub fn spend(&mut self, cost: usize) {
        self.spent += cost;
    }

    /// When a budget that has run out is renewed.
    pub fn deadline(&self) -> Option<Time> {
        (self.spent >= COST_PER_PERIOD).then_some(self.period_end)
    }
}
