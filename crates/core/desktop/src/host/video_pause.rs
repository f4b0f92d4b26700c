//! When video may be used again after a frame of it was lost at either end.

use std::time::Duration;

use skybridge_base::Time;

const SHORTEST: Duration = Duration::from_millis(250);
const LONGEST: Duration = Duration::from_secs(30);

/// Each pause is twice the last, so that a codec that never works costs next to nothing.
#[derive(Debug, Default)]
pub struct VideoPause {
    length: Duration,
    ends_at: Time,
}

impl VideoPause {
    pub fn begin(&mut self, now: Time) {
        let was_long_ago = now.since(self.ends_at) > LONGEST;
        self.length =
            if was_long_ago { SHORTEST } else { (self.length * 2).clamp(SHORTEST, LONGEST) };
        self.ends_at = now + self.length;
    }

    pub fn is_over(&self, now: Time) -> bool {
        now >= self.ends_at
    }
}
