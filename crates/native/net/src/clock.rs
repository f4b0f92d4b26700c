use std::time::{Duration, SystemTime};

use skybridge_base::Time;
use tokio::time::Instant;

/// Longer sleeps are cut to this, so that no deadline can overflow an `Instant`.
const LONGEST_SLEEP: Duration = Duration::from_secs(24 * 60 * 60);

/// The wall clock, read once, plus a monotonic clock.
#[derive(Debug)]
pub struct Clock {
    started: Instant,
    started_at: Time,
}

impl Default for Clock {
    fn default() -> Self {
        Self::new()
    }
}

impl Clock {
    pub fn new() -> Self {
        let started_at = Time(0) + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { started: Instant::now(), started_at }
    }

    pub fn now(&self) -> Time {
        self.started_at + self.started.elapsed()
    }

    /// With no time, for ever.
    pub async fn sleep_until(&self, time: Option<Time>) {
        match time {
            Some(time) => tokio::time::sleep_until(self.instant_of(time)).await,
            None => std::future::pending().await,
        }
    }

    pub fn instant_of(&self, time: Time) -> Instant {
        self.started + time.since(self.started_at).min(self.started.elapsed() + LONGEST_SLEEP)
    }
}
