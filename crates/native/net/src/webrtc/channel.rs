use std::collections::VecDeque;

use str0m::channel::{ChannelConfig, ChannelId};
use str0m::{Rtc, RtcError};

/// What str0m may hold, unacknowledged bytes included. With more, sending to Chromium over a
/// long link gets slower.
pub const SEND_BUFFER: usize = 256 * 1024;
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

    /// Whether a message was handed over.
    pub fn write_next(&mut self, rtc: &mut Rtc) -> Result<bool, RtcError> {
        let Some(message) = self.waiting.front() else { return Ok(false) };
        let Some(mut channel) = self.id.and_then(|id| rtc.channel(id)) else { return Ok(false) };
        let is_taken = channel.write(true, message)?;
        if is_taken {
            self.waiting.pop_front();
        }
        Ok(is_taken)
    }

    pub fn is_flushed(&self, rtc: &mut Rtc) -> bool {
        let Some(mut channel) = self.id.and_then(|id| rtc.channel(id)) else { return true };
        self.waiting.is_empty() && channel.buffered_amount() <= LAST_PACKET
    }
}
