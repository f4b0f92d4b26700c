use std::time::Duration;

use skybridge_base::Time;

const FIRST: Duration = Duration::from_millis(250);

/// When to dial again. Each wait is twice the last.
pub struct Retry {
    longest: Duration,
    wait: Duration,
    pub due: Option<Time>,
}

impl Retry {
    pub fn new(longest: Duration) -> Self {
        Self { longest, wait: FIRST, due: None }
    }

    pub fn schedule(&mut self, now: Time) {
        self.due = Some(now + self.wait);
        self.wait = (self.wait * 2).min(self.longest);
    }

    pub fn reset(&mut self) {
        self.wait = FIRST;
    }

    pub fn take(&mut self, now: Time) -> bool {
        self.due.take_if(|due| now >= *due).is_some()
    }
}
