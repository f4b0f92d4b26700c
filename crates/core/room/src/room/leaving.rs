//! How a seat is given up, kept for a while, or taken away.

use std::time::Duration;

use skybridge_base::Time;

use super::{Context, Departure, Presence, Room};
use crate::protocol::{MAX_AWAY_SECONDS, Notice, PeerState, RoomKind, Seat};
use crate::{Counts, Occupant, Output, Refusal, SeatRequest, Settings, SocketId, close_code};

impl Room {
    /// The socket has ended, with the code and reason of its client's close frame if there was one.
    pub fn closed(
        &mut self,
        context: &mut Context,
        socket: SocketId,
        frame: Option<(u16, &str)>,
        now: Time,
    ) {
        let Some(seat) = self.seat_of(socket) else { return };
        match self.occupant(seat).and_then(|it| it.away) {
            // What a browser sends for a tab that is closed. One that it only suspends gets a reason.
            _ if frame == Some((close_code::GOING_AWAY, "")) => self.quit(context, seat, now),
            Some(seconds) => self.keep(context, seat, seconds, false, now),
            None => self.leave(context, seat, None, PeerState::default()),
        }
    }

    /// The alarm has gone off.
    pub fn wake(&mut self, context: &mut Context, now: Time) {
        // Whatever the room's state now, its owner must hear of it.
        self.alarm = Some(Time(u64::MAX));
        for seat in [Seat::A, Seat::B] {
            let Some(taken) = &self.seats[seat as usize] else { continue };
            match taken.presence {
                Presence::Absent { until, .. } if now < until => {}
                Presence::Absent { has_quit: true, .. } => self.dismiss(context, seat, None),
                Presence::Absent { .. } => self.leave(context, seat, None, PeerState::default()),
                Presence::Connected(_) => {}
            }
        }
        if self.expiry(&context.settings).is_some_and(|expiry| now >= expiry) {
            self.dismiss_all(context, Some(Refusal::Expired));
        }
    }

    pub(super) fn deadline(&self, settings: &Settings) -> Option<Time> {
        let absences = self.seats.iter().flatten().filter_map(|taken| match taken.presence {
            Presence::Absent { until, .. } => Some(until),
            Presence::Connected(_) => None,
        });
        absences.chain(self.expiry(settings)).min()
    }

    fn expiry(&self, settings: &Settings) -> Option<Time> {
        match self.occupant(Seat::A) {
            Some(it) if it.is_maker() && !it.has_answered => {
                Some(it.active_at + settings.code_life)
            }
            _ => Some(self.occupants().map(|it| it.active_at).max()? + settings.idle_life),
        }
    }

    pub(super) fn make_way_for(&mut self, context: &mut Context, request: &SeatRequest) {
        let was_connected = self.socket(request.seat).is_some();
        self.dismiss(context, request.seat, Some(Refusal::Replaced));
        if !was_connected {
            return;
        }
        self.tell_peer_of(context, request.seat, &Notice::PeerLeft(PeerState::away(request.away)));
        // A joiner has spoken to the maker's dead socket. Only clients that keep seats say it again.
        let both_keep_seats = request.away.and(self.occupant(Seat::B).and_then(|it| it.away));
        if request.is_maker() && both_keep_seats.is_none() {
            self.dismiss_all(context, None);
        }
    }

    pub(super) fn quit(&mut self, context: &mut Context, seat: Seat, now: Time) {
        // In a named room, an empty seat does not show a peer who comes later that nobody will.
        if self.occupant(seat).is_some_and(|it| it.kind == RoomKind::Named && it.away.is_some()) {
            self.keep(context, seat, MAX_AWAY_SECONDS, true, now);
        } else {
            self.leave(context, seat, None, PeerState::QUIT);
        }
    }

    fn keep(&mut self, context: &mut Context, seat: Seat, seconds: u32, has_quit: bool, now: Time) {
        context.outputs.extend(self.socket(seat).map(close_normally));
        if let Some(taken) = &mut self.seats[seat as usize] {
            let until = now + Duration::from_secs(seconds.into());
            taken.presence = Presence::Absent { until, has_quit };
        }
        let state = if has_quit { PeerState::QUIT } else { PeerState::away(Some(seconds)) };
        self.tell_peer_of(context, seat, &Notice::PeerLeft(state));
    }

    pub(super) fn leave(
        &mut self,
        context: &mut Context,
        seat: Seat,
        refusal: Option<Refusal>,
        state: PeerState,
    ) {
        let is_maker = self.occupant(seat).is_some_and(Occupant::is_maker);
        self.dismiss(context, seat, refusal);
        self.tell_peer_of(context, seat, &Notice::PeerLeft(state));
        if is_maker {
            self.dismiss_all(context, None);
        }
    }

    pub(super) fn dismiss_all(&mut self, context: &mut Context, refusal: Option<Refusal>) {
        self.dismiss(context, Seat::A, refusal);
        self.dismiss(context, Seat::B, refusal);
    }

    fn dismiss(&mut self, context: &mut Context, seat: Seat, refusal: Option<Refusal>) {
        let socket = self.socket(seat);
        if let Some(taken) = self.seats[seat as usize].take() {
            context.see_off(taken.occupant, socket, refusal);
        }
    }
}

impl Context {
    pub(super) fn see_off(
        &mut self,
        occupant: Occupant,
        socket: Option<SocketId>,
        refusal: Option<Refusal>,
    ) {
        match socket.zip(refusal) {
            Some((socket, refusal)) => self.outputs.extend(refusal.outputs(socket)),
            None => self.outputs.extend(socket.map(close_normally)),
        }
        let mut counts = Counts::default();
        counts.add("left", 1);
        counts.add("bytes", occupant.backlog.sent);
        if let Some(refusal) = socket.and(refusal) {
            counts.add(refusal.name(), 1);
        }
        self.departures.push(Departure { lease: occupant.lease, counts });
    }
}

fn close_normally(socket: SocketId) -> Output {
    Output::Close { socket, code: close_code::NORMAL, reason: "" }
}
