//! The host's sound, on a stream of its own. Late sound is worse than none, so the host drops
//! what the link has no room for.

mod receiver;
mod sender;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use skybridge_base::{Failure, Reader, Result, text};

pub(crate) use receiver::SoundReceiver;
pub(crate) use sender::SoundSender;

/// The longest that Opus makes for one frame.
const MAX_PACKET: usize = 1276;
const MAX_REASON_CHARS: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum SoundEvent {
    /// 20 ms of stereo at 48 kHz. Silence is not sent.
    Packet {
        #[serde(with = "serde_bytes")]
        #[cfg_attr(feature = "typescript", tsify(type = "Uint8Array"))]
        opus: Vec<u8>,
    },
    /// Sound is off until the viewer asks again. The desktop carries on.
    Unavailable { reason: String },
}

impl SoundEvent {
    fn encode(&self) -> Vec<u8> {
        match self {
            Self::Packet { opus } => [&[65], &opus[..]].concat(),
            Self::Unavailable { reason } => [&[66], reason.as_bytes()].concat(),
        }
    }

    /// `None` for a kind from a later version.
    fn decode(bytes: &[u8]) -> Result<Option<Self>> {
        let mut reader = Reader::new("sound message", bytes);
        Ok(Some(match (reader.u8()?, reader.take_rest()) {
            (65, opus) if (1..=MAX_PACKET).contains(&opus.len()) => {
                Self::Packet { opus: opus.into() }
            }
            (65, _) => return Err(Failure::violation("a sound packet of an impossible size")),
            (66, reason) => {
                let reason = text::excerpt(&String::from_utf8_lossy(reason), MAX_REASON_CHARS);
                Self::Unavailable { reason }
            }
            _ => return Ok(None),
        }))
    }
}

/// From viewer to host.
#[derive(Clone, Copy, Debug)]
enum Request {
    Listen {
        on: bool,
    },
    /// The oldest unacknowledged packet has arrived.
    Heard,
}

impl Request {
    fn encode(self) -> Vec<u8> {
        match self {
            Self::Listen { on } => vec![65, on.into()],
            Self::Heard => vec![66],
        }
    }

    /// `None` for a kind from a later version.
    fn decode(bytes: &[u8]) -> Result<Option<Self>> {
        let mut reader = Reader::new("sound request", bytes);
        let request = match reader.u8()? {
            65 => Self::Listen { on: reader.u8()? != 0 },
            66 => Self::Heard,
            _ => return Ok(None),
        };
        reader.finish()?;
        Ok(Some(request))
    }
}
