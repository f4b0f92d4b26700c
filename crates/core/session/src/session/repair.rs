//! Keeps a desktop from freezing when a data channel loses a packet. TCP probes for its own losses.

use skybridge_base::{StreamId, Time};

use super::Session;
use crate::link::{Company, Link};
use crate::{Path, Wire};

/// The streams on which a person waits.
pub const INTERACTIVE: [StreamId; 2] = [StreamId::DesktopInput, StreamId::DesktopScreen];
/// For each stream. It holds keys and glyphs. Larger frames are left to the transport.
const MAX_REPEAT: usize = 4096;

impl<W: Wire> Session<W> {
    /// Follows interactive data with a ping, whose answer shows that it has arrived.
    pub(super) fn await_answer(&mut self, index: usize) {
        if self.watched_link() == Some(index) {
            self.links[index].ping_wanted = true;
            self.repeat_owed |= self.links[index].tail_probe.is_late();
        }
    }

    pub(super) fn watch_for_loss(&mut self) {
        if let Some(index) = self.watched_link() {
            let Link { tail_probe, flow, .. } = &mut self.links[index];
            self.repeat_owed |= tail_probe.advance(self.now, flow.expected_answer());
        }
    }

    pub(super) fn repair_deadline(&self) -> Option<Time> {
        let link = &self.links[self.watched_link()?];
        link.tail_probe.deadline(link.flow.expected_answer())
    }

    /// A spare link overtakes the transport's own repair, which can be lost in its turn.
    pub(super) fn write_repeats(&mut self, index: usize, record: &mut Vec<u8>) {
        if self.is_usable(&self.links[index]) && std::mem::take(&mut self.repeat_owed) {
            for id in INTERACTIVE {
                self.streams[id as usize].send.repeat_latest(record, MAX_REPEAT);
            }
        }
    }

    fn watched_link(&self) -> Option<usize> {
        let index = self.link_index(self.active?)?;
        let is_watched = self.links[index].path == Path::Webrtc;
        (is_watched && self.company() == Company::Interactive).then_some(index)
    }
}
