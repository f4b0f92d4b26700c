//! Keeps a relay link under a session. When the first is lost, both sides go to a room named
//! by their root, so no new code is needed.

use std::time::Duration;

use skybridge_base::{FailureCode, Time};
use skybridge_session::{LinkId, Path, Session, Wire};

use crate::Input;
use crate::liveness::{Liveness, Sign};
use crate::meeting_room::MeetingRoom;
use crate::outbox::Outbox;
use crate::relay::{RelayClient, RelayEvent, Retry, Room, Seat};

const LONGEST_RETRY: Duration = Duration::from_secs(4);
/// How far apart the closings of a killed process's sockets may be heard of.
const TOGETHER: Duration = Duration::from_secs(2);

pub struct RelayPath {
    pub client: RelayClient,
    pub liveness: Liveness,
    resume_room: Room,
    in_resume_room: bool,
    retry: Retry,
    /// Until the peer greets us, it may lack our last handshake frames. If the first link is lost
    /// meanwhile, we keep our seat there too, to hand them over.
    meeting_room: Option<MeetingRoom>,
    peer_left_at: Option<Time>,
    tcp_closed_at: Option<Time>,
}

impl RelayPath {
    pub fn new(mut meeting_room: MeetingRoom, liveness: Liveness, resume_room: Room) -> Self {
        meeting_room.client.always_pings = false;
        let idle = meeting_room.client.twin();
        Self {
            client: std::mem::replace(&mut meeting_room.client, idle),
            liveness,
            resume_room,
            in_resume_room: false,
            retry: Retry::new(LONGEST_RETRY),
            meeting_room: Some(meeting_room),
            peer_left_at: None,
            tcp_closed_at: None,
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        let meeting_room = self.meeting_room.as_ref().and_then(MeetingRoom::deadline);
        self.retry.due.or(self.client.deadline()).into_iter().chain(meeting_room).min()
    }

    pub fn tick<W: Wire>(&mut self, now: Time, session: &mut Session<W>, outbox: &mut Outbox<W>) {
        if session.proven_link(Path::Relay).is_some() {
            self.retry.reset();
        }
        if self.retry.take(now) {
            self.leave_first_room(now, outbox);
            self.client.dial(now, &self.resume_room, outbox);
        } else if let Some(link) = self.client.link()
            && let Some(event) = self.client.tick(now, outbox)
        {
            self.follow(now, link, event, session);
        }
        let event = self.meeting_room.as_mut().and_then(|room| room.tick(now, outbox));
        self.follow_meeting_room(now, event, outbox);
    }

    /// Passes over an input that is not about the relay.
    pub fn handle<W: Wire>(
        &mut self,
        now: Time,
        input: &Input,
        session: &mut Session<W>,
        outbox: &mut Outbox<W>,
    ) {
        if let Some(link) = self.client.link()
            && let Some(event) = self.client.handle(now, input, outbox)
        {
            self.follow(now, link, event, session);
        }
        let event = self.meeting_room.as_mut().and_then(|room| room.handle(now, input, outbox));
        self.follow_meeting_room(now, event, outbox);

        if matches!(input, Input::LinkClosed { link, .. } if session.proven_link(Path::Tcp) == Some(*link))
        {
            self.tcp_closed_at = Some(now);
            self.weigh_closings(now);
        }
    }

    /// A peer that speaks in the meeting room has our frames. Leaving sends it on to the other.
    pub fn note_message<W>(&mut self, now: Time, link: LinkId, outbox: &mut Outbox<W>) {
        if let Some(room) = self.meeting_room.as_mut().filter(|room| room.has(link)) {
            room.come_back(now, outbox);
        }
    }

    /// The peer has its session too, so the seat in the meeting room need not be kept.
    pub fn greeted<W>(&mut self, outbox: &mut Outbox<W>) {
        if !self.in_resume_room {
            self.client.release(outbox);
        }
        if let Some(mut room) = self.meeting_room.take() {
            room.client.release(outbox);
            room.client.hang_up(outbox);
        }
    }

    pub fn quit<W>(&self, outbox: &mut Outbox<W>) {
        self.client.quit(outbox);
        self.meeting_room.iter().for_each(|room| room.client.quit(outbox));
    }

    /// The session heard nothing, or nothing sound, on this socket.
    pub fn abandon<W>(&mut self, now: Time, outbox: &mut Outbox<W>) {
        self.client.hang_up(outbox);
        self.retry.schedule(now);
    }

    /// The link that carried the handshake cannot carry the session.
    pub fn move_on(&mut self, now: Time) {
        self.retry.due = Some(now);
    }

    fn follow<W: Wire>(
        &mut self,
        now: Time,
        link: LinkId,
        event: RelayEvent,
        session: &mut Session<W>,
    ) {
        self.liveness.note(now, &event, &self.client);
        match event {
            RelayEvent::Seated { peer_present: false, .. } => {}
            RelayEvent::Seated { peer_present: true, .. } | RelayEvent::PeerJoined => {
                session.add_link(now, link, Path::Relay);
            }
            RelayEvent::PeerLeft => {
                session.remove_link(now, link);
                self.peer_left_at = Some(now);
                self.weigh_closings(now);
                // A code room admits nobody twice. In the other, the peer can come back to us.
                if !self.in_resume_room {
                    self.move_on(now);
                }
            }
            RelayEvent::Lost(_) => {
                session.remove_link(now, link);
                self.retry.schedule(now);
            }
        }
    }

    fn follow_meeting_room<W>(
        &mut self,
        now: Time,
        event: Option<RelayEvent>,
        outbox: &mut Outbox<W>,
    ) {
        let Some(room) = &mut self.meeting_room else { return };
        match event {
            Some(RelayEvent::PeerLeft) if room.client.peer.has_quit => {
                self.liveness.note_sign(now, Sign::Quit);
            }
            Some(RelayEvent::Lost(failure)) if failure.code == FailureCode::RelayUnreachable => {
                room.come_back(now, outbox);
            }
            _ => {}
        }
    }

    fn leave_first_room<W>(&mut self, now: Time, outbox: &mut Outbox<W>) {
        if !std::mem::replace(&mut self.in_resume_room, true)
            && let Some(room) = self.meeting_room.as_mut().filter(|room| room.client.is_kept)
        {
            std::mem::swap(&mut self.client, &mut room.client);
            room.client.always_pings = true;
            if room.client.link().is_none() {
                room.come_back(now, outbox);
            }
        }
    }

    /// A program's socket to the relay inside it crosses no network, so that alone is a sign.
    fn weigh_closings(&mut self, now: Time) {
        let is_recent = |at: Option<Time>| at.is_some_and(|at| now.since(at) <= TOGETHER);
        let peer_runs_relay = self.client.is_embedded
            && matches!(self.resume_room, Room::Named { seat: Seat::B, .. })
            && !self.liveness.peer_is_page();
        if is_recent(self.peer_left_at) && (peer_runs_relay || is_recent(self.tcp_closed_at)) {
            self.liveness.note_sign(now, Sign::Killed);
        }
    }
}
