//! Our seat in the room where the handshake runs, and the way back to it after a lost socket.
//!
//! Whenever the two sides find each other there, each sends all of its frames again. The peer
//! ignores those that it has, so it is still one handshake, and a code still allows one guess.

use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Time};
use skybridge_session::{LinkId, Wire};

use crate::outbox::Outbox;
use crate::relay::{RelayClient, RelayEvent, Retry, Room, Seat};
use crate::{Input, LinkCommand};

/// Short, since someone may be waiting for us.
const LONGEST_RETRY: Duration = Duration::from_secs(2);
/// A seat held for this long ends the back-off.
const STEADY: Duration = Duration::from_secs(10);
/// Frames are sent outside any credit, so a relay that asked for them without end and read nothing
/// could fill our memory.
const MAX_RESENDS: u32 = 256;

pub struct MeetingRoom {
    pub client: RelayClient,
    /// As it was first asked for, but with the number that the relay chose.
    room: Room,
    pub was_entered: bool,
    seated_at: Option<Time>,
    retry: Retry,
    sent: Vec<Vec<u8>>,
    resends: u32,
}

impl MeetingRoom {
    pub fn enter<W>(
        now: Time,
        mut client: RelayClient,
        room: Room,
        outbox: &mut Outbox<W>,
    ) -> Self {
        client.always_pings = true;
        client.dial(now, &room, outbox);
        Self {
            client,
            room,
            was_entered: false,
            seated_at: None,
            retry: Retry::new(LONGEST_RETRY),
            sent: Vec::new(),
            resends: 0,
        }
    }

    pub fn has(&self, link: LinkId) -> bool {
        self.client.link() == Some(link)
    }

    pub fn send<W: Wire>(&mut self, frame: Vec<u8>, outbox: &mut Outbox<W>) {
        self.transmit(&frame, outbox);
        self.sent.push(frame);
    }

    pub fn handle<W: Wire>(
        &mut self,
        now: Time,
        input: &Input,
        outbox: &mut Outbox<W>,
    ) -> Option<RelayEvent> {
        let event = self.client.handle(now, input, outbox)?;
        if let RelayEvent::Seated { room, .. } = &event {
            (self.was_entered, self.seated_at) = (true, Some(now));
            if let Room::NewCode { wanted } = &mut self.room {
                *wanted = room.parse().ok();
            }
        }
        if matches!(event, RelayEvent::Seated { peer_present: true, .. } | RelayEvent::PeerJoined) {
            self.resends += u32::from(!self.sent.is_empty());
            if self.resends > MAX_RESENDS {
                self.client.hang_up(outbox);
                let message = format!(
                    "The handshake was interrupted more than {MAX_RESENDS} times. Try another network or relay."
                );
                return Some(RelayEvent::Lost(Failure::new(FailureCode::LimitExceeded, message)));
            }
            self.sent.iter().for_each(|frame| self.transmit(frame, outbox));
        }
        Some(event)
    }

    pub fn tick<W>(&mut self, now: Time, outbox: &mut Outbox<W>) -> Option<RelayEvent> {
        if self.retry.take(now)
            && let Some(room) = self.way_back()
        {
            self.client.dial(now, &room, outbox);
        }
        self.client.tick(now, outbox)
    }

    /// Hangs up, and dials again soon. False if that would be in vain.
    pub fn come_back<W>(&mut self, now: Time, outbox: &mut Outbox<W>) -> bool {
        self.client.hang_up(outbox);
        if self.seated_at.take().is_some_and(|at| now.since(at) >= STEADY) {
            self.retry.reset();
        }
        self.retry.schedule(now);
        self.way_back().is_some()
    }

    pub fn deadline(&self) -> Option<Time> {
        self.retry.due.or(self.client.deadline())
    }

    /// A number may by now be someone else's, so only a code that is unused is asked for anew.
    fn way_back(&self) -> Option<Room> {
        let (name, seat) = match &self.room {
            room if !self.was_entered => return Some(room.clone()),
            room @ Room::NewCode { .. } if self.sent.is_empty() => return Some(room.clone()),
            Room::NewCode { wanted } => ((*wanted)?.to_string(), Seat::A),
            Room::Code(number) => (number.clone(), Seat::B),
            Room::Named { name, seat } | Room::Back { name, seat } => (name.clone(), *seat),
        };
        self.client.is_kept.then_some(Room::Back { name, seat })
    }

    fn transmit<W: Wire>(&self, frame: &[u8], outbox: &mut Outbox<W>) {
        if let Some(link) = self.client.link().filter(|_| self.client.is_seated()) {
            outbox.command(LinkCommand::Send { link, bytes: W::from_vec(frame.to_vec()) });
        }
    }
}
