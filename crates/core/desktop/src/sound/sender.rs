use std::collections::VecDeque;
use std::time::Duration;

use skybridge_base::{Failure, Result, StreamId, Streams, Time};

use super::{Request, SoundEvent};
use crate::HostOutput;

/// How much longer than a round trip a packet may go unacknowledged before others are dropped.
const MAX_BACKLOG: Duration = Duration::from_millis(200);
/// Anything longer is taken for a queue, and not for distance.
const MAX_ROUND_TRIP: Duration = Duration::from_millis(500);
/// The path may have changed since.
const ROUND_TRIP_LIFE: Duration = Duration::from_secs(10);
/// Each start costs a connection to the sound server.
const START_GAP: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
pub struct SoundSender {
    is_offered: bool,
    is_wanted: bool,
    is_on: bool,
    next_start: Time,
    /// When each unacknowledged packet was sent.
    in_flight: VecDeque<Time>,
    /// The least of late, and when that is to be forgotten.
    round_trip: (Duration, Time),
    /// Whether the recorder's failure has yet to be answered by stopping it.
    has_failed: bool,
    outgoing: Vec<Vec<u8>>,
}

impl SoundSender {
    pub fn new(is_offered: bool) -> Self {
        Self { is_offered, ..Self::default() }
    }

    pub fn take(&mut self, now: Time, event: SoundEvent) {
        match event {
            _ if !self.is_on => return,
            SoundEvent::Packet { .. } if self.is_behind(now) => return,
            SoundEvent::Packet { .. } => self.in_flight.push_back(now),
            SoundEvent::Unavailable { .. } => (self.is_wanted, self.has_failed) = (false, true),
        }
        self.outgoing.push(event.encode());
    }

    /// Only for a viewer who has been let in.
    pub fn advance(&mut self, now: Time, streams: &mut dyn Streams) -> Result<Option<HostOutput>> {
        self.outgoing.drain(..).for_each(|bytes| streams.send(StreamId::DesktopSound, bytes));
        // A viewer who reads no answers is read no further.
        while streams.room(StreamId::DesktopSound) > 0
            && let Some(bytes) = streams.receive(StreamId::DesktopSound)
        {
            match Request::decode(&bytes)? {
                Some(Request::Listen { on: true }) if !self.is_offered => {
                    let reason = "The host does not share its sound.".into();
                    streams
                        .send(StreamId::DesktopSound, SoundEvent::Unavailable { reason }.encode());
                }
                Some(Request::Listen { on }) => self.is_wanted = on,
                Some(Request::Heard) => self.heard(now)?,
                None => {}
            }
        }
        Ok(self.switch(now).map(|on| HostOutput::WantSound { on }))
    }

    pub fn deadline(&self) -> Option<Time> {
        (self.is_wanted && !self.is_on).then_some(self.next_start)
    }

    fn switch(&mut self, now: Time) -> Option<bool> {
        let has_failed = std::mem::take(&mut self.has_failed);
        if self.is_on && (has_failed || !self.is_wanted) {
            (self.is_on, self.next_start) = (false, now + START_GAP);
        } else if self.deadline().is_some_and(|start| now >= start) {
            self.is_on = true;
        } else {
            return None;
        }
        Some(self.is_on)
    }

    fn is_behind(&self, now: Time) -> bool {
        self.in_flight
            .front()
            .is_some_and(|&sent| now.since(sent) > self.round_trip.0 + MAX_BACKLOG)
    }

    fn heard(&mut self, now: Time) -> Result<()> {
        let unsent = || Failure::violation("an acknowledgement of sound that was never sent");
        let sample = now.since(self.in_flight.pop_front().ok_or_else(unsent)?).min(MAX_ROUND_TRIP);
        let (least, expiry) = self.round_trip;
        if sample <= least || now >= expiry {
            self.round_trip = (sample, now + ROUND_TRIP_LIFE);
        }
        Ok(())
    }
}
