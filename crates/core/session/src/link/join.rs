//! The first message each way on every link but the handshake's own. Both sides contribute to
//! the link's salt, so a recorded link cannot be played into a session again.

use skybridge_base::Reader;

const MAGIC: [u8; 4] = *b"SBJ1";
pub const JOIN_LEN: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Join {
    /// The epoch whose root keys the sender's first record.
    pub epoch: u32,
    pub salt: [u8; 16],
}

impl Join {
    pub fn encode(self) -> Vec<u8> {
        [&MAGIC[..], &self.epoch.to_le_bytes(), &self.salt].concat()
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader::new("join", bytes.strip_prefix(&MAGIC)?);
        let join = Self { epoch: reader.u32().ok()?, salt: reader.array().ok()? };
        reader.finish().ok().map(|()| join)
    }

    pub fn link_salt(initiator: Self, responder: Self) -> [u8; 32] {
        let mut salt = [0; 32];
        salt[..16].copy_from_slice(&initiator.salt);
        salt[16..].copy_from_slice(&responder.salt);
        salt
    }
}
