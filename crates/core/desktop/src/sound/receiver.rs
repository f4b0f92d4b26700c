use std::time::Duration;

use skybridge_base::{Result, StreamId, Streams, Time};

use super::{Request, SoundEvent};
use crate::ViewerOutput;

/// Twice what is played in that time. The excess is dropped.
const PACKETS_PER_PERIOD: u32 = 100;
const PERIOD: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub struct SoundReceiver {
    is_on: bool,
    owes_request: bool,
    packets_in_period: u32,
    period_ends_at: Time,
}

impl SoundReceiver {
    pub fn listen(&mut self, on: bool) {
        (self.is_on, self.owes_request) = (on, true);
    }

    pub fn advance(&mut self, now: Time, streams: &mut dyn Streams) -> Result<Vec<ViewerOutput>> {
        if std::mem::take(&mut self.owes_request) {
            streams.send(StreamId::DesktopSound, Request::Listen { on: self.is_on }.encode());
        }
        if now >= self.period_ends_at {
            (self.packets_in_period, self.period_ends_at) = (0, now + PERIOD);
        }
        let mut outputs = Vec::new();
        while streams.room(StreamId::DesktopSound) > 0
            && let Some(bytes) = streams.receive(StreamId::DesktopSound)
        {
            let Some(event) = SoundEvent::decode(&bytes)? else { continue };
            let is_wanted = match event {
                SoundEvent::Packet { .. } => {
                    streams.send(StreamId::DesktopSound, Request::Heard.encode());
                    self.packets_in_period = self.packets_in_period.saturating_add(1);
                    self.is_on && self.packets_in_period <= PACKETS_PER_PERIOD
                }
                SoundEvent::Unavailable { .. } => std::mem::take(&mut self.is_on),
            };
            outputs.extend(is_wanted.then_some(ViewerOutput::Sound { event }));
        }
        Ok(outputs)
    }
}
