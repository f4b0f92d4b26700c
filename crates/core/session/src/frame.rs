//! The plaintext of a record: a sequence of frames.

use skybridge_base::{Failure, Reader, Result, StreamId};

const PADDING: u8 = 0;
const SEGMENT: u8 = 1;
const ACK: u8 = 2;
const PING: u8 = 3;
const PONG: u8 = 4;
const NEW_EPOCH: u8 = 5;
const CLOSE: u8 = 6;
const CLAIM: u8 = 7;
/// Types from here up carry a length and are skipped when unknown.
const FIRST_EXTENSION: u8 = 0x80;

pub const SEGMENT_HEADER: usize = 13;
pub const ACK_LEN: usize = 18;
/// A ping, a pong and a claim.
pub const PROBES_LEN: usize = 23;
/// Four segments and a tag fill a 64 KiB data channel message, with room left for acks.
pub const MAX_SEGMENT: usize = 16 * 1024 - 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment<'a> {
    pub stream: StreamId,
    pub offset: u64,
    pub ends_message: bool,
    pub data: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ack {
    pub stream: StreamId,
    /// Everything below this offset has arrived.
    pub received: u64,
    /// Nothing may be sent past this offset.
    pub limit: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame<'a> {
    Segment(Segment<'a>),
    Ack(Ack),
    Ping(u64),
    Pong(u64),
    /// Later records on this link use keys from this epoch's root.
    NewEpoch(u32),
    /// The sender has chosen this link by measurement, and asks the peer to use it too.
    /// Claims are numbered, as one on a slow link may arrive after a later one.
    Claim(u32),
    /// An empty code is an orderly end.
    Close {
        code: &'a str,
        message: &'a str,
    },
}

impl<'a> Frame<'a> {
    pub fn encode(&self, out: &mut Vec<u8>) {
        match *self {
            Frame::Segment(Segment { stream, offset, ends_message, data }) => {
                out.extend([SEGMENT, stream as u8, ends_message.into()]);
                out.extend(offset.to_le_bytes());
                put_vec16(out, data);
            }
            Frame::Ack(Ack { stream, received, limit }) => {
                out.extend([ACK, stream as u8]);
                out.extend(received.to_le_bytes());
                out.extend(limit.to_le_bytes());
            }
            Frame::Ping(stamp) => put_tagged(out, PING, &stamp.to_le_bytes()),
            Frame::Pong(stamp) => put_tagged(out, PONG, &stamp.to_le_bytes()),
            Frame::NewEpoch(epoch) => put_tagged(out, NEW_EPOCH, &epoch.to_le_bytes()),
            Frame::Claim(number) => put_tagged(out, CLAIM, &number.to_le_bytes()),
            Frame::Close { code, message } => {
                out.push(CLOSE);
                put_vec16(out, code.as_bytes());
                put_vec16(out, message.as_bytes());
            }
        }
    }

    pub fn parse_all(plaintext: &'a [u8]) -> Result<Vec<Self>> {
        let mut reader = Reader::new("record", plaintext);
        let mut frames = Vec::new();
        while !reader.is_empty() {
            match reader.u8()? {
                PADDING => break,
                FIRST_EXTENSION.. => drop(reader.vec16()?),
                kind => frames.push(Self::parse(kind, &mut reader)?),
            }
        }
        Ok(frames)
    }

    fn parse(kind: u8, reader: &mut Reader<'a>) -> Result<Self> {
        Ok(match kind {
            SEGMENT => Frame::Segment(Segment {
                stream: read_stream(reader)?,
                ends_message: read_bool(reader)?,
                offset: reader.u64()?,
                data: reader.vec16()?,
            }),
            ACK => Frame::Ack(Ack {
                stream: read_stream(reader)?,
                received: reader.u64()?,
                limit: reader.u64()?,
            }),
            PING => Frame::Ping(reader.u64()?),
            PONG => Frame::Pong(reader.u64()?),
            NEW_EPOCH => Frame::NewEpoch(reader.u32()?),
            CLAIM => Frame::Claim(reader.u32()?),
            CLOSE => Frame::Close { code: read_text(reader)?, message: read_text(reader)? },
            _ => return Err(reader.malformed()),
        })
    }
}

fn put_tagged(out: &mut Vec<u8>, kind: u8, value: &[u8]) {
    out.push(kind);
    out.extend_from_slice(value);
}

fn put_vec16(out: &mut Vec<u8>, bytes: &[u8]) {
    debug_assert!(bytes.len() <= u16::MAX.into());
    out.extend((bytes.len() as u16).to_le_bytes());
    out.extend_from_slice(bytes);
}

fn read_stream(reader: &mut Reader<'_>) -> Result<StreamId> {
    let number = usize::from(reader.u8()?);
    StreamId::ALL.get(number).copied().ok_or_else(|| Failure::violation("an unknown stream"))
}

fn read_bool(reader: &mut Reader<'_>) -> Result<bool> {
    match reader.u8()? {
        0 => Ok(false),
        1 => Ok(true),
        _ => Err(reader.malformed()),
    }
}

fn read_text<'a>(reader: &mut Reader<'a>) -> Result<&'a str> {
    str::from_utf8(reader.vec16()?).map_err(|_| reader.malformed())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn skips_extensions_and_stops_at_padding() {
        let record = [0x80, 2, 0, 9, 9, NEW_EPOCH, 7, 0, 0, 0, PADDING, 0xff];
        assert_eq!(Frame::parse_all(&record).unwrap(), [Frame::NewEpoch(7)]);
        assert!(Frame::parse_all(&[0x7f]).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn frames_round_trip_and_no_cut_inside_one_parses(
            stream in prop::sample::select(&StreamId::ALL[..]),
            (first, second, flag) in any::<(u64, u64, bool)>(),
            text in ".{0,20}",
        ) {
            let data = text.as_bytes();
            for frame in [
                Frame::Segment(Segment { stream, offset: first, ends_message: flag, data }),
                Frame::Ack(Ack { stream, received: first, limit: second }),
                Frame::Claim(second as u32),
                Frame::Ping(first),
                Frame::Pong(second),
                Frame::NewEpoch(first as u32),
                Frame::Close { code: "storage", message: &text },
            ] {
                let mut bytes = Vec::new();
                frame.encode(&mut bytes);
                prop_assert_eq!(Frame::parse_all(&bytes).unwrap(), [frame]);
                for cut in 1..bytes.len() {
                    prop_assert!(Frame::parse_all(&bytes[..cut]).is_err());
                }
            }
        }
    }
}
