//! Each message is a kind byte and a body. A later version adds kinds, and sends them to a peer
//! whose greeting named the feature. Unknown kinds are skipped.

use minicbor::{Decode, Encode};
use skybridge_base::{Failure, Reader, Result, cbor};

use crate::{Arrangement, DisplayLayout, Locks, ScreenPoint, ScreenRect, ScreenSize};

const MAX_GREETING: usize = 4096;
/// The feature of a viewer that can decode video.
pub const VP8: &str = "vp8";

/// Opens each direction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
#[cbor(map)]
pub struct Greeting {
    /// What the sender can do beyond the base protocol. Names that a reader does not know mean
    /// nothing to it.
    #[n(0)]
    pub features: Vec<String>,
}

impl Greeting {
    fn decode(body: &[u8]) -> Result<Self> {
        if body.len() > MAX_GREETING {
            return Err(Failure::violation("an oversized desktop greeting"));
        }
        cbor::decode("desktop greeting", body)
    }
}

/// What the viewer may do. The first one admits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
#[cbor(map)]
pub struct Access {
    #[n(0)]
    pub control: bool,
}

/// From host to viewer, on the screen stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostMessage<'a> {
    Greeting(Greeting),
    Access(Access),
    Size(ScreenSize),
    FramePart {
        compressed: &'a [u8],
        is_last: bool,
    },
    Cursor {
        size: ScreenSize,
        hotspot: ScreenPoint,
        compressed: &'a [u8],
    },
    PointerAt(ScreenPoint),
    /// Some or all of the VP8 frame that this frame's video steps draw from.
    Video {
        area: ScreenRect,
        data: &'a [u8],
    },
    Ping,
    Pong,
    Layout(DisplayLayout),
    /// Input counts again once the viewer has echoed this.
    Fence,
}

impl<'a> HostMessage<'a> {
    pub fn encode(&self) -> Vec<u8> {
        match self {
            Self::Greeting(greeting) => message(0, &cbor::encode(greeting)),
            Self::Access(access) => message(1, &cbor::encode(access)),
            Self::Size(size) => message(2, &words(&[size.width, size.height])),
            Self::FramePart { compressed, is_last: false } => message(3, compressed),
            Self::FramePart { compressed, is_last: true } => message(4, compressed),
            Self::Cursor { size, hotspot, compressed } => {
                let header = words(&[size.width, size.height, hotspot.x, hotspot.y]);
                [&[5], &header[..], compressed].concat()
            }
            Self::PointerAt(point) => message(6, &words(&[point.x, point.y])),
            Self::Video { area, data } => {
                [&[7], &words(&[area.x, area.y, area.width, area.height])[..], data].concat()
            }
            Self::Ping => vec![8],
            Self::Pong => vec![9],
            Self::Layout(layout) => message(10, &cbor::encode(layout)),
            Self::Fence => vec![64],
        }
    }

    /// `None` for a kind from a later version.
    pub fn decode(bytes: &'a [u8]) -> Result<Option<Self>> {
        let mut reader = Reader::new("screen message", bytes);
        let message = match reader.u8()? {
            0 => Self::Greeting(Greeting::decode(reader.take_rest())?),
            1 => Self::Access(cbor::decode("access message", reader.take_rest())?),
            2 => Self::Size(read_size(&mut reader)?),
            3 => Self::FramePart { compressed: reader.take_rest(), is_last: false },
            4 => Self::FramePart { compressed: reader.take_rest(), is_last: true },
            5 => Self::Cursor {
                size: read_size(&mut reader)?,
                hotspot: read_point(&mut reader)?,
                compressed: reader.take_rest(),
            },
            6 => Self::PointerAt(read_point(&mut reader)?),
            7 => Self::Video { area: read_rect(&mut reader)?, data: reader.take_rest() },
            8 => Self::Ping,
            9 => Self::Pong,
            10 => Self::Layout(DisplayLayout::read(reader.take_rest())?),
            64 => Self::Fence,
            _ => return Ok(None),
        };
        reader.finish()?;
        Ok(Some(message))
    }
}

/// From viewer to host, on the input stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ViewerMessage {
    Greeting(Greeting),
    /// The oldest unacknowledged frame has been drawn, which took this long.
    Drawn {
        millis: u8,
    },
    /// The viewer lost its picture.
    Refresh,
    Control(Control),
    Ping,
    Pong,
    Arrange(Arrangement),
    /// The viewer's video decoder failed.
    StopVideo,
    /// Follows [`Self::StopVideo`] if a new decoder may work.
    RetryVideo,
    Fence,
}

/// Modifiers and buttons travel as whole states and typed keys as whole strokes, so no lost or
/// late release can leave one held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Modifiers(u8),
    Stroke {
        keysym: u32,
    },
    Move(ScreenPoint),
    Buttons(u8),
    /// In 120ths of a notch, rightwards and downwards.
    Wheel {
        x: i16,
        y: i16,
    },
    /// By position, as an evdev code.
    Key {
        code: u16,
        down: bool,
    },
    /// The viewer's, or `None` for the host's own again.
    Locks(Option<Locks>),
    MoveBy {
        x: i16,
        y: i16,
    },
}

impl ViewerMessage {
    pub fn encode(&self) -> Vec<u8> {
        match self {
            Self::Greeting(greeting) => message(0, &cbor::encode(greeting)),
            Self::Drawn { millis } => vec![1, *millis],
            Self::Refresh => vec![2],
            Self::Ping => vec![8],
            Self::Pong => vec![9],
            Self::Arrange(arrangement) => message(10, &cbor::encode(arrangement)),
            Self::StopVideo => vec![11],
            Self::RetryVideo => vec![12],
            Self::Fence => vec![64],
            Self::Control(Control::Modifiers(held)) => vec![3, *held],
            Self::Control(Control::Stroke { keysym }) => message(4, &keysym.to_le_bytes()),
            Self::Control(Control::Move(point)) => message(5, &words(&[point.x, point.y])),
            Self::Control(Control::Buttons(held)) => vec![6, *held],
            Self::Control(Control::Wheel { x, y }) => {
                message(7, &words(&[x.cast_unsigned(), y.cast_unsigned()]))
            }
            Self::Control(Control::Key { code, down: true }) => message(32, &words(&[*code])),
            Self::Control(Control::Key { code, down: false }) => message(33, &words(&[*code])),
            Self::Control(Control::Locks(Some(Locks { caps, num }))) => {
                vec![35, u8::from(*caps) | u8::from(*num) << 1]
            }
            Self::Control(Control::Locks(None)) => vec![36],
            Self::Control(Control::MoveBy { x, y }) => {
                message(34, &words(&[x.cast_unsigned(), y.cast_unsigned()]))
            }
        }
    }

    /// `None` for a kind from a later version.
    pub fn decode(bytes: &[u8]) -> Result<Option<Self>> {
        let mut reader = Reader::new("input message", bytes);
        let message = match reader.u8()? {
            0 => Self::Greeting(Greeting::decode(reader.take_rest())?),
            1 => Self::Drawn { millis: reader.u8()? },
            2 => Self::Refresh,
            64 => Self::Fence,
            3 => Self::Control(Control::Modifiers(reader.u8()?)),
            4 => Self::Control(Control::Stroke { keysym: reader.u32()? }),
            5 => Self::Control(Control::Move(read_point(&mut reader)?)),
            6 => Self::Control(Control::Buttons(reader.u8()?)),
            7 => Self::Control(Control::Wheel {
                x: reader.u16()?.cast_signed(),
                y: reader.u16()?.cast_signed(),
            }),
            8 => Self::Ping,
            9 => Self::Pong,
            10 => Self::Arrange(Arrangement::read(reader.take_rest())?),
            11 => Self::StopVideo,
            12 => Self::RetryVideo,
            32 => Self::Control(Control::Key { code: reader.u16()?, down: true }),
            33 => Self::Control(Control::Key { code: reader.u16()?, down: false }),
            34 => Self::Control(Control::MoveBy {
                x: reader.u16()?.cast_signed(),
                y: reader.u16()?.cast_signed(),
            }),
            35 => {
                let bits = reader.u8()?;
                let locks = Locks { caps: bits & 1 != 0, num: bits & 2 != 0 };
                Self::Control(Control::Locks(Some(locks)))
            }
            36 => Self::Control(Control::Locks(None)),
            _ => return Ok(None),
        };
        reader.finish()?;
        Ok(Some(message))
    }
}

fn message(kind: u8, body: &[u8]) -> Vec<u8> {
    [&[kind], body].concat()
}

pub fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn read_point(reader: &mut Reader) -> Result<ScreenPoint> {
    Ok(ScreenPoint { x: reader.u16()?, y: reader.u16()? })
}

fn read_size(reader: &mut Reader) -> Result<ScreenSize> {
    Ok(ScreenSize { width: reader.u16()?, height: reader.u16()? })
}

pub fn read_rect(reader: &mut Reader) -> Result<ScreenRect> {
    let ScreenPoint { x, y } = read_point(reader)?;
    let ScreenSize { width, height } = read_size(reader)?;
    Ok(ScreenRect { x, y, width, height })
}
