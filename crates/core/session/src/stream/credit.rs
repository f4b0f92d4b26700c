//! How much a stream may have on its way.

use std::time::Duration;

use skybridge_base::{StreamId, Time};

const KIB: u64 = 1024;
/// Enough for a gigabit a second at 130 ms.
pub const MAX_CREDIT: u64 = 32 * 1024 * KIB;
/// The first credit covers this much, and a nearby peer that is busy can seem as far.
const NEARBY: Duration = Duration::from_millis(30);
/// A shorter sample would measure a burst.
const SHORTEST_SAMPLE: Duration = Duration::from_millis(50);

/// What each side starts with. With a link's own window, they keep under the relay's cap.
pub fn first_credit(stream: StreamId) -> u64 {
    match stream {
        StreamId::Control | StreamId::Rekey | StreamId::DesktopInput => 64 * KIB,
        StreamId::DesktopSound => 64 * KIB,
        StreamId::TransferControl | StreamId::DesktopExchange => 256 * KIB,
        StreamId::DesktopScreen => 2048 * KIB,
        StreamId::TransferData => 4096 * KIB,
    }
}

/// About three times what is delivered in a round trip, which leaves room for the transport's own queue
/// and for growth. Only a long, fast link costs memory.
#[derive(Debug)]
pub struct Credit {
    stream: StreamId,
    pub bytes: u64,
    sample_start: Option<(Time, u64)>,
}

impl Credit {
    pub fn new(stream: StreamId) -> Self {
        Self { stream, bytes: first_credit(stream), sample_start: None }
    }

    pub fn tune(&mut self, now: Time, delivered: u64, rtt: Duration) {
        let (since, before) = *self.sample_start.get_or_insert((now, delivered));
        let span = now.since(since);
        if span >= rtt.max(SHORTEST_SAMPLE) {
            let covered = rtt.saturating_sub(NEARBY) * 3;
            let wanted = u128::from(delivered - before) * covered.as_millis() / span.as_millis();
            // Acknowledgements come in bursts, so one poor sample takes away only a little.
            let wanted = wanted.max(u128::from(self.bytes - self.bytes / 8));
            self.bytes = wanted.clamp(first_credit(self.stream).into(), MAX_CREDIT.into()) as u64;
            self.sample_start = Some((now, delivered));
        }
    }
}
