//! The room that paired devices share is only a doorbell. A caller rings with the name of a fresh
//! room, and the connection happens there, so a listener never leaves its seat and can take any
//! number of calls. Neither room grants anything.

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::{Label, Secret, kdf};

use crate::Purpose;
use crate::relay::{Room, Seat};

const RING: u8 = 1;

/// One day's room for one of a listener's purposes, so that two programs on one device can each
/// listen for their own.
#[derive(PartialEq, Eq)]
pub struct Bell {
    name: [u8; 16],
    /// The same after a restart, so that a listener can oust its own dead socket.
    pub listener_token: [u8; 16],
    /// The relay never sees this, so it cannot make up a ring.
    key: Secret<16>,
}

impl Bell {
    pub fn new(pair_room: &str, listener: Purpose) -> Self {
        let purpose = listener.to_string();
        let derive = |part: u8| {
            let context = [&[part], purpose.as_bytes()];
            kdf::derive::<16>(pair_room.as_bytes(), Label::Bell, &context)
        };
        Self { name: *derive(0).expose(), listener_token: *derive(1).expose(), key: derive(2) }
    }

    pub fn name(&self) -> String {
        hex::encode(self.name)
    }

    pub fn room(&self, seat: Seat) -> Room {
        Room::Named { name: self.name(), seat }
    }

    pub(super) fn ring(&self, ticket: Ticket) -> Vec<u8> {
        [&[RING], &ticket.0[..], self.tag(ticket).expose()].concat()
    }

    /// What a later version adds after the tag is passed over.
    pub(super) fn hear(&self, message: &[u8]) -> Option<Ticket> {
        let (name, rest) = message.strip_prefix(&[RING])?.split_first_chunk()?;
        let ticket = Ticket(*name);
        (Secret::from(*rest.first_chunk::<16>()?) == self.tag(ticket)).then_some(ticket)
    }

    fn tag(&self, ticket: Ticket) -> Secret<16> {
        kdf::derive(self.key.expose(), Label::Bell, &[&ticket.0])
    }
}

/// The name of one call's room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub [u8; 16]);

impl Ticket {
    pub fn parse(text: &str) -> Result<Self> {
        let mut name = [0; 16];
        hex::decode_to_slice(text, &mut name)
            .map_err(|_| Failure::new(FailureCode::Usage, "That is not the ticket of a call."))?;
        Ok(Self(name))
    }

    pub(super) fn to_hex(self) -> String {
        hex::encode(self.0)
    }

    pub fn room(self, seat: Seat) -> Room {
        Room::Named { name: self.to_hex(), seat }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_pair_can_ring() {
        let bell = Bell::new("room", Purpose::Receive);
        let ring = bell.ring(Ticket([7; 16]));
        assert!(bell.hear(&ring) == Some(Ticket([7; 16])));
        assert!(Bell::new("other", Purpose::Receive).hear(&ring).is_none());
        for index in 0..ring.len() {
            let mut forged = ring.clone();
            forged[index] ^= 1;
            assert!(bell.hear(&forged).is_none() && bell.hear(&ring[..index]).is_none());
        }
    }
}
