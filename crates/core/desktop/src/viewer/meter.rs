//! Counts what arrives, and times the round trip when asked to.

use serde::Serialize;
use skybridge_base::Time;

/// Totals since the session began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ScreenStatistics {
    /// To the host and back, behind whatever frames were on their way.
    pub round_trip_ms: u64,
    pub frames: u64,
    /// Those of the frames that had video in them.
    pub video_frames: u64,
    /// Of the screen stream's messages.
    pub bytes: u64,
}

#[derive(Debug, Default)]
pub struct Meter {
    totals: ScreenStatistics,
    pinged_at: Option<Time>,
    /// The unanswered ping has waited out an outage.
    is_interrupted: bool,
}

impl Meter {
    pub fn count_bytes(&mut self, bytes: usize) {
        self.totals.bytes += bytes as u64;
    }

    pub fn count_frame(&mut self, has_video: bool) {
        self.totals.frames += 1;
        self.totals.video_frames += u64::from(has_video);
    }

    /// Whether to send a ping. Only one is ever unanswered.
    pub fn ping(&mut self, now: Time) -> bool {
        let is_free = self.pinged_at.is_none();
        self.pinged_at.get_or_insert(now);
        is_free
    }

    pub fn interrupt(&mut self) {
        self.is_interrupted = self.pinged_at.is_some();
    }

    pub fn ponged(&mut self, now: Time) -> Option<ScreenStatistics> {
        let round_trip_ms = now.since(self.pinged_at.take()?).as_millis() as u64;
        let statistics = ScreenStatistics { round_trip_ms, ..self.totals };
        (!std::mem::take(&mut self.is_interrupted)).then_some(statistics)
    }
}
