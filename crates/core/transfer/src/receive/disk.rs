//! Keeps track of what the store has been asked and has yet to answer.

use std::collections::VecDeque;

use skybridge_base::Result;

use crate::{StoreRequest, StoreStep, WritePiece, unexpected};

const MAX_UNWRITTEN_BYTES: usize = 2 << 20;
const MAX_UNWRITTEN_REQUESTS: usize = 32;

#[derive(Debug)]
struct Write {
    bytes: usize,
    /// File contents, as against the journal.
    is_payload: bool,
}

/// Stands for all the writes asked for up to some moment.
#[derive(Clone, Copy, Debug)]
pub struct Ticket(u64);

#[derive(Debug, Default)]
pub struct Disk {
    requests: VecDeque<StoreRequest>,
    writes: VecDeque<Write>,
    writes_done: u64,
    unwritten_bytes: usize,
    pub payload_written: u64,
}

impl Disk {
    pub fn ask(&mut self, request: StoreRequest) {
        self.requests.push_back(request);
    }

    pub fn apply(&mut self, steps: Vec<StoreStep>) {
        self.ask(StoreRequest::Apply { steps });
    }

    pub fn write(&mut self, pieces: Vec<WritePiece>, data: Vec<u8>, is_payload: bool) {
        self.unwritten_bytes += data.len();
        self.writes.push_back(Write { bytes: data.len(), is_payload });
        self.ask(StoreRequest::Write { pieces, data });
    }

    /// Cuts one of the staging folder's own files to `offset`, and adds `data`.
    pub fn write_state(&mut self, path: String, offset: u64, data: Vec<u8>) {
        let piece = WritePiece {
            path,
            offset,
            length: data.len() as u32,
            first: true,
            last: true,
            size: None,
            modified: None,
            mode: Some(0o600),
        };
        self.write(vec![piece], data, false);
    }

    pub fn written(&mut self) -> Result<()> {
        let write = self.writes.pop_front().ok_or_else(|| unexpected("the end of a write"))?;
        self.writes_done += 1;
        self.unwritten_bytes -= write.bytes;
        if write.is_payload {
            self.payload_written += write.bytes as u64;
        }
        Ok(())
    }

    pub fn is_behind(&self) -> bool {
        self.unwritten_bytes >= MAX_UNWRITTEN_BYTES || self.writes.len() >= MAX_UNWRITTEN_REQUESTS
    }

    pub fn ticket(&self) -> Ticket {
        Ticket(self.writes_done + self.writes.len() as u64)
    }

    pub fn has_written(&self, ticket: Ticket) -> bool {
        self.writes_done >= ticket.0
    }

    pub fn next_request(&mut self) -> Option<StoreRequest> {
        self.requests.pop_front()
    }
}
