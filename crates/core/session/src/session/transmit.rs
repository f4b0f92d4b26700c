//! From streams to records.

use skybridge_base::{Result, StreamId};

use super::Session;
use super::repair::INTERACTIVE;
use crate::frame::{ACK_LEN, Frame, PROBES_LEN};
use crate::{TAG_LEN, Wire};

/// What a record needs besides its segments.
const OVERHEAD: usize = StreamId::ALL.len() * ACK_LEN + PROBES_LEN + TAG_LEN;
/// Room for one full segment.
const SHORTEST_RECORD_LIMIT: usize = 17 * 1024;

impl<W: Wire> Session<W> {
    /// Sends at most one record on each link, so that urgent data never queues behind much here.
    pub(super) fn transmit(&mut self) -> Result<()> {
        let company = self.company();
        // The active link goes first, since a spare may have to repeat it.
        let first = self.active.and_then(|id| self.link_index(id)).unwrap_or_default();
        for index in (first..self.links.len()).chain(0..first) {
            let link = &mut self.links[index];
            let Some(records) = link.records() else { continue };
            records.follow_epoch(&self.roots, &mut self.outbox)?;

            let active = self.active == Some(link.id);
            let mut record = Vec::new();
            if active {
                self.write_segments(index, &mut record);
            } else {
                self.write_repeats(index, &mut record);
            }
            let link = &mut self.links[index];
            let segments_len = record.len();
            link.flow.record_sent(segments_len);
            link.write_probes(self.now, active, company, &mut self.rng, &mut record);
            if active {
                self.write_acks(&mut record);
            }
            if record.is_empty() {
                continue;
            }
            let link = &mut self.links[index];
            link.flow.record_sent(self.padding.record_len(record.len()) - segments_len);
            if let Some(records) = link.records() {
                records.seal(record, &mut self.outbox);
            }
        }
        Ok(())
    }

    fn write_segments(&mut self, index: usize, record: &mut Vec<u8>) {
        let (company, link) = (self.company(), &self.links[index]);
        let longest = link.path.max_record().min(self.padding.cap());
        let max_len = link.flow.record_len(company).clamp(SHORTEST_RECORD_LIMIT, longest);
        let carries_data = self.data_paths.contains(&link.path);

        let mut is_awaited = false;
        for (id, stream) in StreamId::ALL.into_iter().zip(&mut self.streams) {
            let before = record.len();
            let may_send = match id {
                StreamId::Control | StreamId::Rekey => true,
                StreamId::DesktopExchange | StreamId::TransferData => {
                    carries_data && link.flow.has_room(company)
                }
                _ => carries_data,
            };
            if may_send {
                stream.send.fill(link.id, record, max_len - OVERHEAD);
            }
            is_awaited |= INTERACTIVE.contains(&id) && record.len() > before;
        }
        if is_awaited {
            self.await_answer(index);
        }
    }

    fn write_acks(&mut self, record: &mut Vec<u8>) {
        let now = self.now;
        let mut acks_due = self.streams.iter().filter_map(|stream| stream.receive.ack_due());
        if !record.is_empty() || acks_due.any(|due| due <= now) {
            for ack in self.streams.iter_mut().filter_map(|stream| stream.receive.take_ack(now)) {
                Frame::Ack(ack).encode(record);
            }
        }
    }
}
