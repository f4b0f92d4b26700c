use std::time::{Duration, Instant, UNIX_EPOCH};

use skybridge_base::Time;

/// The wall clock, read once, plus a monotonic clock.
pub struct Clock {
    started: Instant,
    started_at: Time,
}

impl Default for Clock {
    fn default() -> Self {
        let started_at = Time(0) + UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { started: Instant::now(), started_at }
    }
}

impl Clock {
    pub fn now(&self) -> Time {
        self.started_at + self.started.elapsed()
    }

    /// With no time, for ever.
    pub async fn sleep_until(&self, time: Option<Time>) {
        tokio::time::sleep(time.map_or(Duration::MAX, |time| time.since(self.now()))).await;
    }
}
