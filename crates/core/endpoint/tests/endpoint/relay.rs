//! Just enough of the relay's rooms to seat two endpoints. A kept seat never lapses.

use std::collections::HashMap;

use serde_json::{Value, json};
use skybridge_endpoint::LinkId;

/// A device, by its index, and its own name for the socket.
pub type Socket = (usize, LinkId);
pub type Notices = Vec<(Socket, String)>;

#[derive(Default)]
pub struct Relay {
    rooms: HashMap<String, [Option<Occupant>; 2]>,
    /// Someone else has the usual number.
    pub number_is_taken: bool,
    pub is_embedded: bool,
    /// As the last release's did not.
    pub keeps_no_seats: bool,
}

#[derive(Clone)]
struct Occupant {
    socket: Option<Socket>,
    token: String,
    away: Option<u32>,
    has_quit: bool,
}

impl Relay {
    pub fn join(&mut self, socket: Socket, url: &str) -> Notices {
        let (room, query) = url.rsplit('/').next().unwrap().split_once('?').unwrap();
        let field = |name: &str| query.split('&').find_map(|it| it.strip_prefix(name));
        let (room, seat) = match room {
            "new" if self.number_is_taken => ("420", 0),
            "new" => ("42", 0),
            named if field("seat=") == Some("a") => (named, 0),
            other => (other, 1),
        };
        let token = field("token=").unwrap().to_owned();
        let away = field("away=").filter(|_| !self.keeps_no_seats).map(|it| it.parse().unwrap());
        let seats = self.rooms.entry(room.into()).or_default();
        let is_own = seats[seat].as_ref().is_some_and(|own| own.token == token);
        let lacks_maker = is_code(room) && seat == 1 && seats[0].is_none();
        if lacks_maker || (field("back=").is_some() && !is_own) {
            return vec![(socket, json!({"type": "refused", "reason": "noSuchRoom"}).to_string())];
        }

        let old =
            seats[seat].replace(Occupant { socket: Some(socket), token, away, has_quit: false });
        let other = seats[1 - seat].as_ref();
        let peer = other.and_then(|other| other.socket);
        let quit = other.is_some_and(|other| other.has_quit);
        let mut welcome = json!({
            "type": "welcome", "room": room, "peer": peer.is_some(), "embedded": self.is_embedded,
            "kept": away.is_some(), "away": other.filter(|_| !quit).and_then(|it| it.away), "quit": quit,
        });
        if field("access=").is_some() && is_code(room) && seat == 0 {
            welcome["ticket"] = format!("ticket-{:032}", 1).into();
        }
        let mut notices = vec![(socket, welcome.to_string())];
        let was_there = old.is_some_and(|old| old.socket.is_some());
        let mut tell = |notice: Value| notices.extend(peer.map(|peer| (peer, notice.to_string())));
        if was_there {
            tell(json!({"type": "peerLeft", "away": away}));
        }
        tell(json!({"type": "peerJoined", "away": away}));
        notices
    }

    pub fn hear(&mut self, socket: Socket, text: &str) -> Notices {
        if text == "ping" {
            return vec![(socket, "pong".into())];
        }
        if text.contains("quit") {
            return Vec::from_iter(self.vacate(socket, true));
        }
        let occupants = self.rooms.values_mut().flatten().flatten();
        for occupant in occupants.filter(|it| it.socket == Some(socket) && text.contains("release"))
        {
            occupant.away = None;
        }
        Vec::new()
    }

    pub fn leave(&mut self, socket: Socket) -> Option<(Socket, String)> {
        self.vacate(socket, false)
    }

    pub fn restart(&mut self) {
        self.rooms.clear();
    }

    pub fn peer_of(&self, socket: Socket) -> Option<Socket> {
        let sockets = |seats: &[Option<Occupant>; 2]| seats.clone().map(|it| it?.socket);
        let seats = self.rooms.values().map(sockets).find(|it| it.contains(&Some(socket)))?;
        seats.into_iter().flatten().find(|seated| *seated != socket)
    }

    pub fn sockets(&self) -> Vec<Socket> {
        let mut sockets: Vec<_> =
            self.rooms.values().flatten().flatten().filter_map(|it| it.socket).collect();
        sockets.sort_by_key(|(device, link)| (*device, link.0));
        sockets
    }

    fn vacate(&mut self, socket: Socket, quit: bool) -> Option<(Socket, String)> {
        let peer = self.peer_of(socket);
        let mut seats = self
            .rooms
            .iter_mut()
            .flat_map(|(name, seats)| seats.iter_mut().map(move |seat| (name, seat)));
        let (room, seat) =
            seats.find(|(_, seat)| seat.as_ref().is_some_and(|it| it.socket == Some(socket)))?;
        let kept = seat.take().filter(|it| it.away.is_some() && !(quit && is_code(room)));
        let away = kept.as_ref().filter(|_| !quit).and_then(|it| it.away);
        *seat = kept.map(|it| Occupant { socket: None, has_quit: quit, ..it });
        Some((peer?, json!({"type": "peerLeft", "away": away, "quit": quit}).to_string()))
    }
}

fn is_code(room: &str) -> bool {
    room.len() < 32
}
