use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use skybridge_base::{Failure, Result, StreamId, Time};

use super::credit::{Credit, first_credit};
use super::weight;
use crate::LinkId;
use crate::frame::{Ack, Frame, MAX_SEGMENT, SEGMENT_HEADER, Segment};

/// Keeps what was written until the peer acknowledges it, so that any link can carry it again.
pub struct SendHalf {
    id: StreamId,
    unacked: VecDeque<Outgoing>,
    /// Every segment before this index is on some link.
    cursor: usize,
    written: u64,
    sent: u64,
    acked: u64,
    limit: u64,
    credit: Credit,
}

struct Outgoing {
    offset: u64,
    message: Rc<Vec<u8>>,
    range: Range<usize>,
    carrier: Option<LinkId>,
}

impl Outgoing {
    fn end(&self) -> u64 {
        self.offset + weight(self.range.len())
    }

    fn encoded_len(&self) -> usize {
        SEGMENT_HEADER + self.range.len()
    }

    fn encode(&self, stream: StreamId, record: &mut Vec<u8>) {
        let ends_message = self.range.end == self.message.len();
        let data = &self.message[self.range.clone()];
        Frame::Segment(Segment { stream, offset: self.offset, ends_message, data }).encode(record);
    }
}

impl SendHalf {
    pub fn new(id: StreamId) -> Self {
        let (unacked, limit, credit) = (VecDeque::new(), first_credit(id), Credit::new(id));
        Self { id, unacked, cursor: 0, written: 0, sent: 0, acked: 0, limit, credit }
    }

    /// Bounded by our own reckoning too, so that a generous peer cannot make us buffer more.
    pub fn room(&self) -> usize {
        let limit = self.limit.min(self.acked + self.credit.bytes);
        limit.saturating_sub(self.written) as usize
    }

    pub fn tune_credit(&mut self, now: Time, rtt: Duration) {
        self.credit.tune(now, self.acked, rtt);
    }

    pub fn has_been_used(&self) -> bool {
        self.written > 0
    }

    pub fn is_delivered(&self) -> bool {
        self.unacked.is_empty()
    }

    pub fn write(&mut self, message: Vec<u8>) {
        let message = Rc::new(message);
        for start in (0..message.len().max(1)).step_by(MAX_SEGMENT) {
            let range = start..message.len().min(start + MAX_SEGMENT);
            let segment =
                Outgoing { offset: self.written, message: message.clone(), range, carrier: None };
            self.written = segment.end();
            self.unacked.push_back(segment);
        }
    }

    /// Appends waiting segments to `record` while credit lasts and it stays within `max_len`.
    pub fn fill(&mut self, link: LinkId, record: &mut Vec<u8>, max_len: usize) {
        while let Some(segment) = self.unacked.get_mut(self.cursor) {
            if segment.carrier.is_none() {
                let fits = record.len() + segment.encoded_len() <= max_len;
                if !fits || segment.end() > self.limit {
                    return;
                }
                if segment.range.len() == MAX_SEGMENT {
                    // One allocation for a bulk record, with slack for its acks and tag.
                    record.reserve_exact(max_len + 256 - record.len());
                }
                segment.encode(self.id, record);
                segment.carrier = Some(link);
                self.sent = self.sent.max(segment.end());
            }
            self.cursor += 1;
        }
    }

    /// Appends as many of the last segments that were sent as fit in `budget`, unchanged.
    pub fn repeat_latest(&self, record: &mut Vec<u8>, mut budget: usize) {
        let fits = |segment: &&Outgoing| {
            budget = budget.saturating_sub(segment.encoded_len());
            budget > 0
        };
        let count = self.unacked.range(..self.cursor).rev().take_while(fits).count();
        for segment in self.unacked.range(self.cursor - count..self.cursor) {
            segment.encode(self.id, record);
        }
    }

    /// Acks overtake each other across links, so an old one is harmless.
    pub fn acknowledge(&mut self, ack: Ack) -> Result<()> {
        if ack.received > self.sent {
            return Err(Failure::violation("an acknowledgement of data that was never sent"));
        }
        self.limit = self.limit.max(ack.limit);
        while let Some(segment) = self.unacked.pop_front_if(|first| first.end() <= ack.received) {
            self.acked = segment.end();
            self.cursor = self.cursor.saturating_sub(1);
        }
        Ok(())
    }

    /// Queues again whatever `link` may have swallowed.
    pub fn recall_from(&mut self, link: LinkId) {
        for segment in &mut self.unacked {
            segment.carrier.take_if(|carrier| *carrier == link);
        }
        self.cursor = 0;
    }
}

impl std::fmt::Debug for SendHalf {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { id, written, acked, limit, .. } = self;
        write!(f, "{id:?} written to {written}, acknowledged to {acked}, credit to {limit}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STREAM: StreamId = StreamId::Control;

    #[test]
    fn refuses_an_ack_for_unsent_data() {
        let mut half = SendHalf::new(STREAM);
        half.write(vec![1]);
        assert!(half.acknowledge(Ack { stream: STREAM, received: 65, limit: 0 }).is_err());
    }

    #[test]
    fn generous_credit_does_not_grow_the_buffer() {
        let mut half = SendHalf::new(STREAM);
        half.acknowledge(Ack { stream: STREAM, received: 0, limit: u64::MAX }).unwrap();
        assert_eq!(half.room() as u64, first_credit(STREAM));
    }
}
