//! A WebSocket's messages, cut into cells between the client and the exit, under credit.

use std::collections::VecDeque;

use serde::Serialize;
use skybridge_base::{Failure, Result};

use crate::cell::{CELL_LEN, Cell, Content, MAX_BATCH, MAX_BODY, Piece, out_of_turn};

/// Data cells that may be on their way in each direction: 2 MiB.
pub const WINDOW: u16 = 512;
const CREDIT_STEP: u16 = WINDOW / 8;
/// What may wait at either end for the other's credit. A session and a relay stop sooner by
/// themselves.
const MAX_QUEUED: usize = 12 << 20;
/// The longest that a relay carries.
const MAX_MESSAGE: usize = 257 * 1024;

/// One WebSocket message.
#[derive(Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Message {
    Binary(#[serde(with = "serde_bytes")] Vec<u8>),
    Text(String),
}

impl Message {
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Message::Binary(bytes) => bytes,
            Message::Text(text) => text.as_bytes(),
        }
    }

    /// What it counts for in a queue, where even an empty one takes memory.
    pub(crate) fn weight(&self) -> usize {
        self.as_bytes().len() + 128
    }
}

impl std::fmt::Debug for Message {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Message({} B)", self.as_bytes().len())
    }
}

#[derive(Debug)]
pub struct Stream {
    outgoing: VecDeque<Message>,
    /// How much of the first outgoing message has left.
    offset: usize,
    queued: usize,
    credit: u16,
    incoming: Vec<u8>,
    /// Cells taken for which no credit has gone back.
    owed: u16,
}

impl Stream {
    pub fn new() -> Self {
        let (outgoing, incoming) = (VecDeque::new(), Vec::new());
        Self { outgoing, offset: 0, queued: 0, credit: WINDOW, incoming, owed: 0 }
    }

    pub fn send(&mut self, message: Message) {
        self.queued += message.weight();
        self.outgoing.push_back(message);
    }

    /// The weight of the messages that have yet to leave in full.
    pub fn queued(&self) -> usize {
        self.queued
    }

    pub fn is_overfull(&self) -> bool {
        self.queued > MAX_QUEUED
    }

    /// Returns the message that `content` completes, if it does.
    pub fn receive(&mut self, content: Content<'_>) -> Result<Option<Message>> {
        match content {
            Content::Data { piece, bytes } => self.take_data(piece, bytes),
            Content::Credit { cells } if cells <= WINDOW - self.credit => {
                self.credit += cells;
                Ok(None)
            }
            _ => Err(out_of_turn()),
        }
    }

    /// The cells to send now, each after `seal`. Credit goes back only if there is room for more.
    pub fn next_batch(
        &mut self,
        has_room: bool,
        mut seal: impl FnMut(&mut Cell),
    ) -> Option<Vec<u8>> {
        let mut batch: Vec<Cell> = Vec::new();
        let data_cells = self.queued.div_ceil(MAX_BODY).min(self.credit.into());
        batch.reserve_exact(data_cells.min(MAX_BATCH));
        if has_room && self.owed >= CREDIT_STEP {
            batch.push(Content::Credit { cells: std::mem::take(&mut self.owed) }.into_cell());
        }
        while batch.len() < MAX_BATCH
            && self.credit > 0
            && let Some(message) = self.outgoing.front()
        {
            let rest = &message.as_bytes()[self.offset..];
            let (piece, bytes) = match message {
                _ if rest.len() > MAX_BODY => (Piece::Part, &rest[..MAX_BODY]),
                Message::Binary(_) => (Piece::EndOfBinary, rest),
                Message::Text(_) => (Piece::EndOfText, rest),
            };
            batch.push([0; CELL_LEN]);
            Content::Data { piece, bytes }.write(batch.last_mut()?);
            self.credit -= 1;
            self.offset += bytes.len();
            if piece != Piece::Part {
                self.queued -= message.weight();
                self.offset = 0;
                self.outgoing.pop_front();
            }
        }
        batch.iter_mut().for_each(&mut seal);
        (!batch.is_empty()).then(|| batch.into_flattened())
    }

    fn take_data(&mut self, piece: Piece, bytes: &[u8]) -> Result<Option<Message>> {
        if self.owed == WINDOW || self.incoming.len() + bytes.len() > MAX_MESSAGE {
            return Err(Failure::violation("more data than a circuit allows"));
        }
        self.owed += 1;
        self.incoming.extend_from_slice(bytes);
        Ok(match piece {
            Piece::Part => None,
            Piece::EndOfBinary => Some(Message::Binary(std::mem::take(&mut self.incoming))),
            Piece::EndOfText => Some(Message::Text(
                String::from_utf8(std::mem::take(&mut self.incoming))
                    .map_err(|_| Failure::violation("text that is not UTF-8"))?,
            )),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_data_beyond_its_credit_and_credit_beyond_its_data() {
        let data = |piece, bytes| Content::Data { piece, bytes };
        let mut stream = Stream::new();
        for _ in 0..WINDOW {
            stream.receive(data(Piece::EndOfBinary, b"x")).unwrap();
        }
        assert!(stream.next_batch(false, |_| {}).is_none());
        assert!(stream.receive(data(Piece::EndOfBinary, b"x")).is_err());
        assert!(stream.receive(Content::Credit { cells: 1 }).is_err());
        assert!(Stream::new().receive(data(Piece::EndOfText, b"\xff")).is_err());

        let mut stream = Stream::new();
        let part = data(Piece::Part, &[0; MAX_BODY]);
        let taken = (0..WINDOW).take_while(|_| stream.receive(part).is_ok()).count();
        assert_eq!(taken, MAX_MESSAGE / MAX_BODY);
    }
}
