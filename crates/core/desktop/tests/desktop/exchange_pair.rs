//! Two exchanges joined by streams that hold little, as real ones do.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use skybridge_base::{Result, Service, StreamId, Streams, Time};
use skybridge_desktop::*;

pub const HOST: usize = 0;
pub const VIEWER: usize = 1;
const WINDOW: usize = 64 * 1024;

pub type Queues = HashMap<StreamId, VecDeque<Vec<u8>>>;

struct End<'a> {
    incoming: &'a mut Queues,
    outgoing: &'a mut Queues,
    sent: &'a mut usize,
}

impl Streams for End<'_> {
    fn room(&self, stream: StreamId) -> usize {
        let unread = self.outgoing.get(&stream).into_iter().flatten();
        WINDOW.saturating_sub(unread.map(Vec::len).sum())
    }

    fn send(&mut self, stream: StreamId, message: Vec<u8>) {
        *self.sent += message.len();
        self.outgoing.entry(stream).or_default().push_back(message);
    }

    fn receive(&mut self, stream: StreamId) -> Option<Vec<u8>> {
        self.incoming.get_mut(&stream)?.pop_front()
    }
}

/// Each array is by side.
pub struct ExchangePair {
    pub now: Time,
    pub sides: [Exchange; 2],
    pub unread: [Queues; 2],
    pub sent: [usize; 2],
    outputs: [Vec<ExchangeOutput>; 2],
}

impl ExchangePair {
    /// The host offers `a` and `b`. `grants` names any of control, clipboard, files and view-only.
    pub fn new(grants: &str) -> Self {
        let config =
            HostConfig { view_only: grants.contains("view-only"), ..HostConfig::default() };
        let mut pair = Self {
            now: Time(0),
            sides: [Exchange::for_host(&config), Exchange::for_viewer()],
            unread: Default::default(),
            sent: [0; 2],
            outputs: Default::default(),
        };
        pair.tell(HOST, ExchangeInput::Offer { names: vec!["a".into(), "b\x1b".into()] });
        pair.grant(grants);
        pair
    }

    pub fn grant(&mut self, grants: &str) {
        let [control, clipboard, files] =
            ["control", "clipboard", "files"].map(|it| grants.contains(it));
        self.sides[HOST].observe(&HostInput::Admit { control, clipboard, files });
        self.settle().unwrap();
    }

    pub fn tell(&mut self, side: usize, input: ExchangeInput) {
        self.sides[side].handle(self.now, input).unwrap();
        self.settle().unwrap();
    }

    /// As if the other side had sent these, whatever its own rules say.
    pub fn forge(&mut self, to: usize, stream: StreamId, messages: &[&[u8]]) -> Result<()> {
        self.unread[to].entry(stream).or_default().extend(messages.iter().map(|it| it.to_vec()));
        self.settle()
    }

    pub fn advance(&mut self, side: usize) -> Result<()> {
        let [incoming, outgoing] = self.unread.get_disjoint_mut([side, 1 - side]).unwrap();
        let mut end = End { incoming, outgoing, sent: &mut self.sent[side] };
        self.sides[side].advance(self.now, &mut end)?;
        self.outputs[side].extend(std::iter::from_fn(|| self.sides[side].poll()));
        assert!(self.sides[side].deadline().is_none_or(|due| due > self.now), "a host would spin");
        Ok(())
    }

    pub fn settle(&mut self) -> Result<()> {
        let mut quiet_rounds = 0;
        while quiet_rounds < 3 {
            let before = (self.sent, self.unread.clone());
            self.now = self.now + Duration::from_millis(20);
            self.advance(HOST)?;
            self.advance(VIEWER)?;
            quiet_rounds =
                if before == (self.sent, self.unread.clone()) { quiet_rounds + 1 } else { 0 };
        }
        Ok(())
    }

    /// What a side has reported since the last call.
    pub fn take(&mut self, side: usize) -> Vec<ExchangeOutput> {
        std::mem::take(&mut self.outputs[side])
    }

    pub fn without_outputs(mut self) -> Self {
        self.outputs = Default::default();
        self
    }
}
