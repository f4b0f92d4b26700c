use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use skybridge_base::{Failure, MAX_MESSAGE, Result, StreamId, Time};

use super::credit::{Credit, first_credit};
use super::{ack_delay, weight};
use crate::frame::{Ack, MAX_SEGMENT, Segment};

const EARLIEST_ACK: Duration = Duration::from_millis(150);

/// Puts segments from any link back in order, and grants credit as messages are taken.
pub struct ReceiveHalf {
    id: StreamId,
    /// Segments that overtook others on a faster link, by offset.
    early: BTreeMap<u64, (Vec<u8>, bool)>,
    partial: Vec<u8>,
    /// Of the last message that took several segments. The next is most likely as long.
    usual_len: usize,
    /// Whole messages, each with the offset at which it ends.
    ready: VecDeque<(Vec<u8>, u64)>,
    received: u64,
    consumed: u64,
    credit: Credit,
    reported: Ack,
    ack_due: Option<Time>,
}

impl ReceiveHalf {
    pub fn new(id: StreamId) -> Self {
        Self {
            id,
            early: BTreeMap::new(),
            partial: Vec::new(),
            usual_len: 0,
            ready: VecDeque::new(),
            received: 0,
            consumed: 0,
            credit: Credit::new(id),
            reported: Ack { stream: id, received: 0, limit: first_credit(id) },
            ack_due: None,
        }
    }

    pub fn accept(&mut self, now: Time, segment: Segment<'_>) -> Result<()> {
        let Segment { offset, ends_message, data, .. } = segment;
        let end = offset.saturating_add(weight(data.len()));
        if data.len() > MAX_SEGMENT || end > self.limit() {
            return Err(Failure::violation("more data than was allowed"));
        }
        if offset == self.received {
            self.check_fits_before_early(offset, end)?;
            self.append(data, ends_message)?;
            while let Some((data, ends_message)) = self.early.remove(&self.received) {
                self.append(&data, ends_message)?;
            }
        } else if offset > self.received && !self.early.contains_key(&offset) {
            self.check_fits_before_early(offset, end)?;
            self.early.insert(offset, (data.to_vec(), ends_message));
        }
        // A duplicate is acknowledged too: it means that the last ack was lost with its link.
        self.schedule_ack(now);
        Ok(())
    }

    pub fn take(&mut self, now: Time) -> Option<Vec<u8>> {
        let (message, end) = self.ready.pop_front()?;
        self.consumed = end;
        self.schedule_ack(now);
        Some(message)
    }

    pub fn tune_credit(&mut self, now: Time, rtt: Duration) {
        self.credit.tune(now, self.consumed, rtt);
    }

    pub fn ack_due(&self) -> Option<Time> {
        self.ack_due
    }

    /// An ack that is due or soon will be, for a record that is leaving anyway.
    pub fn take_ack(&mut self, now: Time) -> Option<Ack> {
        self.ack_due.take_if(|due| *due <= now + EARLIEST_ACK)?;
        self.reported = Ack { stream: self.id, received: self.received, limit: self.limit() };
        Some(self.reported)
    }

    pub fn repeat_ack(&mut self, now: Time) {
        if self.received > 0 {
            self.ack_due = Some(now);
        }
    }

    /// With no whole message waiting, the partial one counts as consumed. Otherwise a message
    /// longer than the window could never finish.
    fn limit(&self) -> u64 {
        let consumed = if self.ready.is_empty() { self.received } else { self.consumed };
        self.reported.limit.max(consumed + self.credit.bytes)
    }

    /// Overlapping segments would let a peer store the same window many times over.
    fn check_fits_before_early(&self, offset: u64, end: u64) -> Result<()> {
        match self.early.range(..end).next_back() {
            Some((start, (data, _))) if start + weight(data.len()) > offset => {
                Err(Failure::violation("overlapping segments"))
            }
            _ => Ok(()),
        }
    }

    fn append(&mut self, data: &[u8], ends_message: bool) -> Result<()> {
        if self.partial.len() + data.len() > MAX_MESSAGE {
            return Err(Failure::violation("a message over 1 MiB"));
        }
        if self.partial.is_empty() && !ends_message {
            self.partial.reserve_exact(self.usual_len);
        }
        self.partial.extend_from_slice(data);
        self.received += weight(data.len());
        if ends_message {
            let mut message = std::mem::take(&mut self.partial);
            if message.len() > data.len() {
                self.usual_len = message.len();
            }
            // Credit must bound what is held, and not only what is used.
            message.shrink_to_fit();
            self.ready.push_back((message, self.received));
        }
        Ok(())
    }

    fn schedule_ack(&mut self, now: Time) {
        let unreported =
            (self.received - self.reported.received).max(self.limit() - self.reported.limit);
        let is_much = unreported >= first_credit(self.id) / 8;
        let due = if is_much { now } else { now + ack_delay(self.id) };
        self.ack_due = Some(self.ack_due.map_or(due, |earlier| earlier.min(due)));
    }
}

impl std::fmt::Debug for ReceiveHalf {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { id, received, consumed, .. } = self;
        write!(f, "{id:?} received to {received}, consumed to {consumed}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STREAM: StreamId = StreamId::Control;
    const NOW: Time = Time(0);

    fn segment(offset: u64, ends_message: bool, data: &[u8]) -> Segment<'_> {
        Segment { stream: STREAM, offset, ends_message, data }
    }

    #[test]
    fn reorders_and_drops_duplicates() {
        let mut half = ReceiveHalf::new(STREAM);
        for (offset, ends, data) in [(65, true, b"b"), (65, true, b"b"), (0, false, b"a")] {
            assert_eq!(half.take(NOW), None);
            half.accept(NOW, segment(offset, ends, data)).unwrap();
        }
        half.accept(NOW, segment(0, false, b"a")).unwrap();
        assert_eq!(half.take(NOW).unwrap(), b"ab");
        assert_eq!(half.take(NOW), None);
    }

    #[test]
    fn refuses_overlapping_segments() {
        for offset in [0, 99, 101] {
            let mut half = ReceiveHalf::new(STREAM);
            half.accept(NOW, segment(100, true, &[0; 50])).unwrap();
            assert!(half.accept(NOW, segment(offset, true, &[0; 50])).is_err());
        }
    }

    #[test]
    fn unread_messages_use_up_the_credit() {
        let mut half = ReceiveHalf::new(STREAM);
        let accepted = (0..)
            .take_while(|index| half.accept(NOW, segment(index * 65, true, b"x")).is_ok())
            .count();
        assert_eq!(accepted as u64, first_credit(STREAM) / 65);
    }

    #[test]
    fn refuses_an_endless_message() {
        let mut half = ReceiveHalf::new(STREAM);
        let data = [0; 1024];
        let accepted = (0..)
            .take_while(|index| half.accept(NOW, segment(index * 1088, false, &data)).is_ok())
            .count();
        assert_eq!(accepted * data.len(), MAX_MESSAGE);
    }
}
