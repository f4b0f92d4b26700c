//! The messages of the exchange stream: a kind byte and a body. Unknown kinds are skipped.

use skybridge_base::{Failure, Reader, Result, cbor, text};

use super::{Allowance, CopyCounts, MAX_CLIP_BYTES, MAX_OFFERED, PasteTerms};

const MAX_ALLOWANCE_BYTES: usize = 256 * 1024;
const MAX_NAME_CHARS: usize = 255;
/// Stands for every offered name.
const ALL_ITEMS: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClipKind {
    Text = 0,
    Png = 1,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Message<'a> {
    Allowed(Allowance),
    Fetch { item: Option<u32> },
    Clip(ClipMessage<'a>),
}

#[derive(Debug, PartialEq, Eq)]
pub enum ClipMessage<'a> {
    /// Replaces any clip that is still on its way.
    Start {
        serial: u32,
        kind: ClipKind,
        length: usize,
    },
    Part(&'a [u8]),
    Answer {
        serial: u32,
        is_set: bool,
    },
    Cleared,
    Withheld,
    Counts(CopyCounts),
    /// They hold for the next clip.
    Terms(PasteTerms),
}

impl<'a> Message<'a> {
    pub fn encode(&self) -> Vec<u8> {
        match self {
            Self::Allowed(allowance) => [&[0], &cbor::encode(allowance)[..]].concat(),
            Self::Fetch { item } => [&[1], &item.unwrap_or(ALL_ITEMS).to_le_bytes()[..]].concat(),
            Self::Clip(ClipMessage::Start { serial, kind, length }) => {
                let numbers = [*serial, *length as u32].map(u32::to_le_bytes);
                [&[2], numbers.as_flattened(), &[*kind as u8]].concat()
            }
            Self::Clip(ClipMessage::Part(bytes)) => [&[3], *bytes].concat(),
            Self::Clip(ClipMessage::Answer { serial, is_set }) => {
                [&[4], &serial.to_le_bytes()[..], &[u8::from(*is_set)]].concat()
            }
            Self::Clip(ClipMessage::Cleared) => vec![5],
            Self::Clip(ClipMessage::Withheld) => vec![6],
            Self::Clip(ClipMessage::Counts(counts)) => with_counts(&[7], *counts),
            Self::Clip(ClipMessage::Terms(PasteTerms { clipboard, primary, heard })) => {
                with_counts(&[8, u8::from(*clipboard) | u8::from(*primary) << 1], *heard)
            }
        }
    }

    /// `None` for a kind from a later version.
    pub fn decode(bytes: &'a [u8]) -> Result<Option<Self>> {
        let mut reader = Reader::new("clipboard or file message", bytes);
        let message = match reader.u8()? {
            0 => Self::Allowed(read_allowance(reader.take_rest())?),
            1 => Self::Fetch { item: Some(reader.u32()?).filter(|item| *item != ALL_ITEMS) },
            2 => Self::Clip(read_start(&mut reader)?),
            3 => Self::Clip(ClipMessage::Part(reader.take_rest())),
            4 => {
                Self::Clip(ClipMessage::Answer { serial: reader.u32()?, is_set: reader.u8()? != 0 })
            }
            5 => Self::Clip(ClipMessage::Cleared),
            6 => Self::Clip(ClipMessage::Withheld),
            7 => Self::Clip(ClipMessage::Counts(read_counts(&mut reader)?)),
            8 => {
                let (bits, heard) = (reader.u8()?, read_counts(&mut reader)?);
                let (clipboard, primary) = (bits & 1 != 0, bits & 2 != 0);
                Self::Clip(ClipMessage::Terms(PasteTerms { clipboard, primary, heard }))
            }
            _ => return Ok(None),
        };
        reader.finish()?;
        Ok(Some(message))
    }
}

fn with_counts(start: &[u8], CopyCounts { clipboard, primary }: CopyCounts) -> Vec<u8> {
    [start, [clipboard, primary].map(u32::to_le_bytes).as_flattened()].concat()
}

fn read_counts(reader: &mut Reader) -> Result<CopyCounts> {
    Ok(CopyCounts { clipboard: reader.u32()?, primary: reader.u32()? })
}

fn read_allowance(body: &[u8]) -> Result<Allowance> {
    let oversized = || Failure::violation("an oversized list of offered files");
    if body.len() > MAX_ALLOWANCE_BYTES {
        return Err(oversized());
    }
    let mut allowance: Allowance = cbor::decode("allowance", body)?;
    if allowance.offered.len() > MAX_OFFERED {
        return Err(oversized());
    }
    for name in &mut allowance.offered {
        *name = text::excerpt(name, MAX_NAME_CHARS);
    }
    Ok(allowance)
}

fn read_start(reader: &mut Reader) -> Result<ClipMessage<'static>> {
    let (serial, length) = (reader.u32()?, reader.u32()? as usize);
    let kind = match reader.u8()? {
        0 => ClipKind::Text,
        1 => ClipKind::Png,
        _ => return Err(reader.malformed()),
    };
    if length > MAX_CLIP_BYTES {
        return Err(Failure::violation("a clipboard of over 16 MiB"));
    }
    Ok(ClipMessage::Start { serial, kind, length })
}
