//! One relay socket's stand-in. While it is being built it goes round hops that fail. Once it is
//! open any fault ends it, and its owner dials again as for any lost socket.

use std::collections::VecDeque;
use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Result, Time, text};

use super::circuit::Circuit;
use super::{Client, Shared, TunnelOutput};
use crate::address::{CIRCUIT_PATH, RoomUrl};
use crate::cell::{self, Content, Ending, out_of_turn};
use crate::ntor::HopId;
use crate::stream::{Message, Stream};

/// For the list, for each hop and for the relay. A hop gives up on the next one a little sooner.
const STEP_TIMEOUT: Duration = Duration::from_secs(6);
/// For what is queued when the owner closes the tunnel.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ATTEMPTS: usize = 4;

#[derive(Debug)]
pub struct Tunnel {
    client: Client,
    room: RoomUrl,
    stage: Stage,
    stream: Stream,
    /// Hops that have failed this tunnel.
    tried: Vec<HopId>,
    deadline: Option<Time>,
    is_closing: bool,
    outputs: VecDeque<TunnelOutput>,
}

#[derive(Debug)]
enum Stage {
    Fetching,
    Building { circuit: Box<Circuit>, since: Time },
    Open(Box<Circuit>),
    Ended,
}

impl Tunnel {
    pub(super) fn new(now: Time, client: Client, room: RoomUrl) -> Self {
        let mut tunnel = Self {
            client,
            room,
            stage: Stage::Fetching,
            stream: Stream::new(),
            tried: Vec::new(),
            deadline: Some(now + STEP_TIMEOUT),
            is_closing: false,
            outputs: VecDeque::new(),
        };
        let due = tunnel.client.0.borrow().due_source(now);
        match due {
            Some(source) => tunnel.outputs.push_back(TunnelOutput::Fetch { source }),
            None => tunnel.dial(now).unwrap_or_else(|failure| tunnel.fail(failure)),
        }
        tunnel
    }

    /// Takes the list, or the reason why there is none.
    pub fn fetched(&mut self, now: Time, fetched: Result<&[u8], &str>) {
        if matches!(self.stage, Stage::Fetching) {
            let updated = self.client.0.borrow_mut().take_list(now, fetched);
            updated.and_then(|()| self.dial(now)).unwrap_or_else(|failure| self.fail(failure));
        }
    }

    pub fn socket_opened(&mut self, now: Time) {
        if let Stage::Building { circuit, .. } = &self.stage {
            self.client.0.borrow_mut().paths.guard_answered(now, &circuit.path);
        }
        if self.ask_for_more(now).is_err() {
            self.give_up_on_hop(now, "its listed keys are not valid");
        }
    }

    pub fn socket_closed(&mut self, now: Time, reason: &str) {
        self.give_up_on_hop(now, &text::excerpt(reason, 100));
    }

    /// Takes a message from the guard's socket.
    pub fn receive(&mut self, now: Time, message: Message) {
        let taken = match message {
            Message::Binary(mut bytes) => self.take_cells(now, &mut bytes),
            Message::Text(_) => Err(out_of_turn()),
        };
        let reason = match taken.map_err(|failure| failure.code) {
            Ok(None) => return,
            Ok(Some(Ending::RelayClosed)) => return self.end("it closed the connection".into()),
            Ok(Some(Ending::Unlisted)) => "the hop before does not list it",
            Ok(Some(Ending::Unreachable)) => "the hop before cannot reach it",
            Err(FailureCode::IdentityMismatch) => "it does not hold its listed keys",
            Err(FailureCode::RecordAltered) => "a cell was altered, repeated or out of order",
            Err(_) => "a hop broke the protocol",
        };
        self.give_up_on_hop(now, reason);
    }

    /// Queues a message for the relay. An exit can call for answers and give no credit for them,
    /// so a queue that outgrows its limit ends the tunnel.
    pub fn send(&mut self, message: Message) {
        if !matches!(self.stage, Stage::Ended) {
            self.stream.send(message);
        }
        if self.stream.is_overfull() {
            self.end("its exit is not taking what is sent".into());
        }
    }

    /// `Closed` follows when what is queued has left.
    pub fn close(&mut self, now: Time) {
        match self.stage {
            Stage::Open(_) => (self.is_closing, self.deadline) = (true, Some(now + FLUSH_TIMEOUT)),
            _ => self.end("it was given up".into()),
        }
    }

    /// Call until it returns `None`, after any input and at the deadline.
    pub fn poll(&mut self, now: Time) -> Option<TunnelOutput> {
        if self.deadline.is_some_and(|deadline| now >= deadline) {
            let reason = format!("no answer in {} s", STEP_TIMEOUT.as_secs());
            match self.stage {
                Stage::Fetching => self.fetched(now, Err(&reason)),
                _ => self.give_up_on_hop(now, &reason),
            }
        }
        // Credit goes back only once the owner has taken every message, which bounds `outputs`.
        if let Stage::Open(circuit) = &mut self.stage
            && self.outputs.is_empty()
        {
            if let Some(bytes) = self.stream.next_batch(true, |cell| circuit.seal(cell)) {
                return Some(TunnelOutput::Send { bytes });
            }
            if self.is_closing && self.stream.queued() == 0 {
                self.end("it was closed".into());
            }
        }
        self.outputs.pop_front()
    }

    pub fn deadline(&self) -> Option<Time> {
        self.deadline
    }

    fn dial(&mut self, now: Time) -> Result<()> {
        let Shared { subscription, paths, rng, .. } = &mut *self.client.0.borrow_mut();
        let listed = subscription.current(now).into_iter().flat_map(|list| &list.hops);
        let hops = listed.filter(|hop| !self.tried.contains(&hop.keys.id)).collect();
        let path = paths.choose(now, hops, (&subscription.via, &self.room.relay), rng)?;
        paths.dialled(&path);
        self.outputs
            .push_back(TunnelOutput::Dial { url: path[0].address.socket_url(CIRCUIT_PATH) });
        self.stage = Stage::Building { circuit: Circuit::new(path).into(), since: now };
        self.deadline = Some(now + STEP_TIMEOUT);
        Ok(())
    }

    /// Asks for the next hop or, after the third, for the relay.
    fn ask_for_more(&mut self, now: Time) -> Result<()> {
        let Stage::Building { circuit, since } = &mut self.stage else { return Ok(()) };
        let Shared { provider, rng, paths, .. } = &mut *self.client.0.borrow_mut();
        let bytes = if circuit.is_complete() {
            paths.worked(&circuit.path);
            let hops = circuit.path.iter().map(|hop| hop.address.to_string()).collect();
            let build_ms = now.since(*since).as_millis() as u32;
            self.outputs.push_back(TunnelOutput::Built { hops, build_ms });
            circuit.wrap(Content::Open { url: &self.room.socket_url() })
        } else {
            circuit.extend(&**provider, rng)?
        };
        self.outputs.push_back(TunnelOutput::Send { bytes });
        self.deadline = Some(now + STEP_TIMEOUT);
        Ok(())
    }

    /// Returns why a hop ends the circuit, if one does.
    fn take_cells(&mut self, now: Time, message: &mut [u8]) -> Result<Option<Ending>> {
        for cell in cell::cells(message)? {
            let (is_open, circuit) = match &mut self.stage {
                Stage::Building { circuit, .. } => (false, circuit),
                Stage::Open(circuit) => (true, circuit),
                Stage::Fetching | Stage::Ended => break,
            };
            match circuit.open(cell)? {
                Content::End(ending) => return Ok(Some(ending)),
                content if is_open => {
                    let whole = self.stream.receive(content)?;
                    self.outputs.extend(whole.map(|message| TunnelOutput::Message { message }));
                }
                Content::Extended { reply } => {
                    circuit.extended(reply)?;
                    self.ask_for_more(now)?;
                }
                Content::Opened if circuit.is_complete() => self.opened(),
                _ => return Err(out_of_turn()),
            }
        }
        Ok(None)
    }

    fn opened(&mut self) {
        if let Stage::Building { circuit, .. } = std::mem::replace(&mut self.stage, Stage::Ended) {
            (self.stage, self.deadline) = (Stage::Open(circuit), None);
            self.outputs.push_back(TunnelOutput::Opened);
        }
    }

    /// Nothing tells which hop of an open circuit is at fault. The next build finds out.
    fn give_up_on_hop(&mut self, now: Time, reason: &str) {
        let Stage::Building { circuit, .. } = &self.stage else {
            return self.end(format!("its circuit broke: {reason}"));
        };
        let hop = circuit.frontier();
        let reason = if circuit.is_complete() {
            format!("no way to it from the exit {}: {reason}", hop.address)
        } else {
            format!("no circuit through the hop {}: {reason}", hop.address)
        };
        let guard = circuit.path[0].keys.id;
        let is_behind_guard = hop.keys.id != guard && !circuit.is_complete();
        self.tried.push(hop.keys.id);
        self.client.0.borrow_mut().paths.failed(now, hop.keys.id);
        self.outputs.retain(|output| !matches!(output, TunnelOutput::Send { .. }));
        if self.tried.len() == MAX_ATTEMPTS || self.dial(now).is_err() {
            if is_behind_guard && self.tried.len() > 1 {
                self.client.0.borrow_mut().paths.blame_guard(now, guard, &self.tried);
            }
            self.end(reason);
        }
    }

    fn fail(&mut self, failure: Failure) {
        match failure.code {
            FailureCode::RelayUnreachable => self.end(failure.message),
            _ => self.finish(TunnelOutput::Failed { failure }),
        }
    }

    fn end(&mut self, reason: String) {
        self.finish(TunnelOutput::Closed { reason });
    }

    fn finish(&mut self, last: TunnelOutput) {
        if !matches!(std::mem::replace(&mut self.stage, Stage::Ended), Stage::Ended) {
            self.deadline = None;
            self.outputs.push_back(last);
        }
    }
}
