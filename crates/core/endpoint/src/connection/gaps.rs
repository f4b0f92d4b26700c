//! Notices when what the peer sent may have been held up for long.

use std::time::Duration;

use skybridge_base::Time;

/// A peer on a working link is heard every 2 s. This also finds a gap in which it was this side
/// that slept, and is a little less than the peer takes to call that a stall.
const LONG: Duration = Duration::from_secs(4);

pub struct Gaps {
    last_heard: Time,
    was_answering: bool,
}

impl Gaps {
    pub fn new(now: Time) -> Self {
        Self { last_heard: now, was_answering: true }
    }

    /// Whether the peer has fallen silent, or been heard after a long silence, since the last call.
    pub fn has_new(&mut self, last_heard: Time, is_answering: bool) -> bool {
        let was_long = last_heard.since(self.last_heard) > LONG;
        let fell_silent = self.was_answering && !is_answering;
        *self = Self { last_heard, was_answering: is_answering };
        was_long || fell_silent
    }
}
