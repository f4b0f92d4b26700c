use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use str0m::channel::{ChannelConfig, ChannelId};
use str0m::{Rtc, RtcError};

/// What str0m may hold, unacknowledged bytes included. More only overflows a browser's socket.
pub const SEND_BUFFER: RangeInclusive<usize> = 256 * 1024..=1024 * 1024;
/// In bytes a millisecond. A browser reads little faster, and its socket holds little.
const AIMED_RATE: usize = 20_000;
/// The peer delays its ack of a last, lone packet, and closing does not wait for that.
const LAST_PACKET: usize = 1024;

/// Both sides make the channel themselves, with the same ID.
pub fn config() -> ChannelConfig {
    ChannelConfig { label: "skybridge".into(), negotiated: Some(0), ..ChannelConfig::default() }
}

/// Holds messages until str0m has room for them.
#[derive(Default)]
pub struct DataChannel {
    id: Option<ChannelId>,
    waiting: VecDeque<Vec<u8>>,
    /// The least time that the peer has taken to acknowledge a message.
    round_trip: Option<Duration>,
    /// When the message that is being timed was written, and how much has been from then on.
    timing: Option<(Instant, usize)>,
}

impl DataChannel {
    /// False for any further channel that the peer opens.
    pub fn open(&mut self, id: ChannelId) -> bool {
        let is_first = self.id.is_none();
        self.id.get_or_insert(id);
        is_first
    }

    pub fn queue(&mut self, message: Vec<u8>) {
        self.waiting.push_back(message);
    }

    /// The time in which the pacer lets `bytes` leave: a window in a little under a round trip.
    pub fn time_for(&self, bytes: usize) -> Duration {
        self.round_trip.unwrap_or_default().mul_f64(0.8 * bytes as f64 / self.window() as f64)
    }

    fn window(&self) -> usize {
        let millis = self.round_trip.unwrap_or_default().as_millis() as usize;
        AIMED_RATE.saturating_mul(millis).clamp(*SEND_BUFFER.start(), *SEND_BUFFER.end())
    }

    /// Whether a message was handed over.
    pub fn write_next(&mut self, rtc: &mut Rtc) -> Result<bool, RtcError> {
        let Some(mut channel) = self.id.and_then(|id| rtc.channel(id)) else { return Ok(false) };
        let unacknowledged = channel.buffered_amount();
        if let Some((since, _)) = self.timing.take_if(|(_, written)| unacknowledged < *written) {
            self.round_trip = self.round_trip.into_iter().chain([since.elapsed()]).min();
        }
        let fits = |message: &&Vec<u8>| unacknowledged + message.len() <= self.window();
        let Some(message) = self.waiting.front().filter(fits) else { return Ok(false) };
        let is_taken = channel.write(true, message)?;
        if is_taken {
            self.timing.get_or_insert_with(|| (Instant::now(), 0)).1 += message.len();
            self.waiting.pop_front();
        }
        Ok(is_taken)
    }

    pub fn is_flushed(&self, rtc: &mut Rtc) -> bool {
        let Some(mut channel) = self.id.and_then(|id| rtc.channel(id)) else { return true };
        self.waiting.is_empty() && channel.buffered_amount() <= LAST_PACKET
    }
}
