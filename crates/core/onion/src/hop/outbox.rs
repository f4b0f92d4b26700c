//! What a passage asks of its platform, and how much of that has yet to leave.

use std::collections::VecDeque;

use crate::cell::Content;
use crate::layer::Layer;
use crate::stream::Message;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The socket that called this hop.
    Near,
    /// The one that it dialled: to the next hop, or to the relay.
    Far,
}

#[derive(Debug)]
pub enum PassageOutput {
    /// Opens the far WebSocket, and follows no redirect.
    Dial { url: String },
    /// Answer with [`super::Passage::written`] when it has left.
    Send { side: Side, message: Message },
    /// The last output. Close both sockets, giving what is queued a few seconds to leave.
    Close,
}

#[derive(Debug, Default)]
pub struct Outbox {
    pub outputs: VecDeque<PassageOutput>,
    /// For each side, the weight of each message that has yet to leave, and their sum.
    unwritten: [(VecDeque<usize>, usize); 2],
}

impl Outbox {
    pub fn send(&mut self, side: Side, message: Message) {
        let (weights, sum) = &mut self.unwritten[side as usize];
        weights.push_back(message.weight());
        *sum += message.weight();
        self.outputs.push_back(PassageOutput::Send { side, message });
    }

    pub fn tell_client(&mut self, layer: &mut Layer, content: Content<'_>) {
        let mut cell = content.into_cell();
        layer.backward.seal(&mut cell);
        self.send(Side::Near, Message::Binary(cell.into()));
    }

    pub fn written(&mut self, side: Side) {
        let (weights, sum) = &mut self.unwritten[side as usize];
        *sum -= weights.pop_front().unwrap_or_default();
    }

    pub fn unwritten(&self, side: Side) -> usize {
        self.unwritten[side as usize].1
    }
}
