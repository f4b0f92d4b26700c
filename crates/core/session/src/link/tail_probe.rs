//! Notices that an answer is overdue, and then makes the transport see its loss.
//!
//! SCTP resends a packet once three later ones have arrived, and otherwise only after a timeout of
//! up to a second. Nothing follows a key press or its echo, so pings are sent to be those three.

use std::time::Duration;

use skybridge_base::Time;

/// How late an answer may be from jitter and a busy peer alone.
const MARGIN: Duration = Duration::from_millis(15);
/// One more than SCTP needs, as they can be lost too.
const PINGS_PER_ROUND: u8 = 4;
const MAX_ROUNDS: u32 = 5;

/// When the oldest unanswered ping should have been answered, and the link's round trip.
pub type Expected = Option<(Time, Duration)>;

#[derive(Debug, Default)]
pub struct TailProbe {
    rounds: u32,
    pings_owed: u8,
}

impl TailProbe {
    /// Whether an answer was overdue, and none has come since.
    pub fn is_late(&self) -> bool {
        self.rounds > 0
    }

    /// Each round waits twice as long as the one before.
    pub fn deadline(&self, expected: Expected) -> Option<Time> {
        let (at, rtt) = expected.filter(|_| self.rounds < MAX_ROUNDS)?;
        Some(at + MARGIN + (rtt + MARGIN) * ((1 << self.rounds) - 1))
    }

    /// Whether a round has just begun.
    pub fn advance(&mut self, now: Time, expected: Expected) -> bool {
        let before = self.rounds;
        while self.deadline(expected).is_some_and(|due| now >= due) {
            (self.rounds, self.pings_owed) = (self.rounds + 1, PINGS_PER_ROUND);
        }
        self.rounds > before
    }

    /// Each must leave in a record of its own.
    pub fn take_ping(&mut self) -> bool {
        let is_owed = self.pings_owed > 0;
        self.pings_owed -= u8::from(is_owed);
        is_owed
    }
}
