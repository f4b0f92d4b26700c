//! Reliable message streams above the links.
//!
//! A message is cut into segments once, so a resent segment is the same segment and never
//! overlaps another. Offsets and credit count [`weight`], not bytes.

mod credit;
mod receive;
mod send;

use std::time::Duration;

use skybridge_base::StreamId;

pub use self::credit::MAX_CREDIT;
pub use self::receive::ReceiveHalf;
pub use self::send::SendHalf;

/// Charging for each segment's bookkeeping lets credit bound memory even for one-byte messages.
const SEGMENT_COST: u64 = 64;

fn weight(data_len: usize) -> u64 {
    data_len as u64 + SEGMENT_COST
}

/// Busy streams hold their acks back, in the hope of sharing a record. The others are answered at
/// once, since an orderly close waits for them.
fn ack_delay(stream: StreamId) -> Duration {
    match stream {
        StreamId::Control | StreamId::Rekey | StreamId::TransferControl => Duration::ZERO,
        StreamId::DesktopSound | StreamId::DesktopExchange | StreamId::TransferData => {
            Duration::from_millis(25)
        }
        // An ack is as long as a typed glyph, and these only free memory.
        StreamId::DesktopInput | StreamId::DesktopScreen => Duration::from_millis(400),
    }
}

#[derive(Debug)]
pub struct Stream {
    pub send: SendHalf,
    pub receive: ReceiveHalf,
}

impl Stream {
    pub fn new(id: StreamId) -> Self {
        Self { send: SendHalf::new(id), receive: ReceiveHalf::new(id) }
    }
}
