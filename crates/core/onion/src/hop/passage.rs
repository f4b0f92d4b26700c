//! One hop's part in one circuit. A hop answers cells while it is the circuit's last, and passes
//! them on once it has been extended. Any fault closes both sockets, and so the whole circuit.

use std::time::Duration;

use skybridge_base::{Result, Time};

use super::capacity::Caller;
use super::outbox::{Outbox, PassageOutput, Side};
use super::{Hop, Shared};
use crate::HOPS;
use crate::address::{CIRCUIT_PATH, DIRECTORY_PATH, RoomUrl};
use crate::cell::{self, CELL_LEN, Cell, Content, Ending, out_of_turn};
use crate::layer::Layer;
use crate::ntor::Variant;
use crate::stream::{Message, Stream, WINDOW};

/// For the caller's next step, while the circuit is being built.
const CALLER_TIMEOUT: Duration = Duration::from_secs(10);
const DIAL_TIMEOUT: Duration = Duration::from_secs(5);
/// An endpoint pings its relay every 25 s.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

/// An exit holds credit back while this much waits for the relay.
const RELAY_BACKLOG: usize = 512 << 10;
/// What may wait for one socket. Ends that keep to their credit never reach it, even if the
/// platform reports a whole window as written only when the last of it has left.
const MAX_UNWRITTEN: usize = 2 * WINDOW as usize * CELL_LEN + 2 * RELAY_BACKLOG;

#[derive(Debug)]
pub struct Passage {
    hop: Hop,
    caller: Caller,
    stage: Stage,
    deadline: Time,
    outbox: Outbox,
    /// What the hop has counted for this circuit's queues.
    counted: usize,
}

#[derive(Debug)]
enum Stage {
    Accepted,
    AwaitingCreate,
    Last {
        layer: Layer,
        position: u8,
    },
    /// `create` is sent when the next hop's socket opens.
    Extending {
        layer: Layer,
        create: Vec<u8>,
    },
    Forwarding(Layer),
    Opening(Layer),
    Exit {
        layer: Layer,
        stream: Stream,
        has_relay: bool,
    },
    Ended,
}

impl Passage {
    pub(super) fn new(now: Time, hop: Hop, caller: Caller) -> Self {
        let (deadline, outbox) = (now + CALLER_TIMEOUT, Outbox::default());
        Self { hop, caller, stage: Stage::Accepted, deadline, outbox, counted: 0 }
    }

    /// The caller's WebSocket is open, at this path.
    pub fn requested(&mut self, now: Time, path: &str) {
        self.step(now, |passage, _| {
            if path.ends_with(CIRCUIT_PATH) {
                return Ok(Stage::AwaitingCreate);
            }
            let shared = passage.hop.0.borrow();
            let list = shared.subscription.current(now).filter(|_| path.ends_with(DIRECTORY_PATH));
            if let Some(list) = list {
                passage.outbox.send(Side::Near, Message::Binary(list.text.clone()));
            }
            Ok(Stage::Ended)
        });
    }

    pub fn far_opened(&mut self, now: Time) {
        self.step(now, |Self { outbox, .. }, stage| match stage {
            Stage::Extending { layer, create } => {
                outbox.send(Side::Far, Message::Binary(create));
                Ok(Stage::Extending { layer, create: Vec::new() })
            }
            Stage::Opening(mut layer) => {
                outbox.tell_client(&mut layer, Content::Opened);
                Ok(Stage::Exit { layer, stream: Stream::new(), has_relay: true })
            }
            _ => Err(out_of_turn()),
        });
    }

    /// Also when the far socket never opened.
    pub fn closed(&mut self, now: Time, side: Side) {
        self.step(now, |Self { outbox, .. }, stage| match (side, stage) {
            (Side::Far, Stage::Extending { mut layer, .. } | Stage::Opening(mut layer)) => {
                Ok(end(outbox, &mut layer, Ending::Unreachable))
            }
            // The relay's last words may say why it left, so they are still delivered.
            (Side::Far, Stage::Exit { layer, stream, .. }) => {
                Ok(Stage::Exit { layer, stream, has_relay: false })
            }
            _ => Ok(Stage::Ended),
        });
    }

    pub fn receive(&mut self, now: Time, side: Side, message: Message) {
        self.step(now, |passage, stage| match (stage, side, message) {
            (Stage::Exit { layer, mut stream, has_relay }, Side::Far, message) => {
                stream.send(message);
                Ok(Stage::Exit { layer, stream, has_relay })
            }
            (Stage::Forwarding(mut layer), _, Message::Binary(mut bytes)) => {
                let (lane, onward) = match side {
                    Side::Near => (&mut layer.forward, Side::Far),
                    Side::Far => (&mut layer.backward, Side::Near),
                };
                cell::cells(&mut bytes)?.iter_mut().for_each(|cell| lane.mask(cell));
                passage.outbox.send(onward, Message::Binary(bytes));
                Ok(Stage::Forwarding(layer))
            }
            (stage, _, Message::Binary(mut bytes)) => cell::cells(&mut bytes)?
                .iter_mut()
                .try_fold(stage, |stage, cell| passage.take_cell(now, stage, side, cell)),
            (_, _, Message::Text(_)) => Err(out_of_turn()),
        });
    }

    /// The oldest message for that side has left.
    pub fn written(&mut self, side: Side) {
        self.outbox.written(side);
    }

    /// Call until it returns `None`, after any input and at the deadline.
    pub fn poll(&mut self, now: Time) -> Option<PassageOutput> {
        if now >= self.deadline {
            let is_dialling = matches!(self.stage, Stage::Extending { .. } | Stage::Opening(_));
            self.closed(now, if is_dialling { Side::Far } else { Side::Near });
        }
        if let Stage::Exit { layer, stream, has_relay } = &mut self.stage {
            let has_room = !*has_relay || self.outbox.unwritten(Side::Far) <= RELAY_BACKLOG;
            if let Some(cells) = stream.next_batch(has_room, |cell| layer.backward.seal(cell)) {
                self.outbox.send(Side::Near, Message::Binary(cells));
            } else if !*has_relay && stream.queued() == 0 {
                self.stage = end(&mut self.outbox, layer, Ending::RelayClosed);
                self.outbox.outputs.push_back(PassageOutput::Close);
            }
        }
        if !self.queues_fit() {
            self.closed(now, Side::Near);
        }
        self.outbox.outputs.pop_front()
    }

    pub fn deadline(&self) -> Option<Time> {
        (!matches!(self.stage, Stage::Ended)).then_some(self.deadline)
    }

    /// Consumes the stage, and with it the keys if the circuit ends.
    fn step(&mut self, now: Time, advance: impl FnOnce(&mut Self, Stage) -> Result<Stage>) {
        let stage = std::mem::replace(&mut self.stage, Stage::Ended);
        if matches!(stage, Stage::Ended) {
            return;
        }
        self.stage = advance(self, stage).unwrap_or(Stage::Ended);
        match &self.stage {
            Stage::Accepted | Stage::AwaitingCreate => {}
            Stage::Extending { create, .. } if create.is_empty() => {}
            Stage::Last { .. } => self.deadline = now + CALLER_TIMEOUT,
            Stage::Extending { .. } | Stage::Opening(_) => self.deadline = now + DIAL_TIMEOUT,
            Stage::Forwarding(_) | Stage::Exit { .. } => self.deadline = now + IDLE_TIMEOUT,
            Stage::Ended => self.outbox.outputs.push_back(PassageOutput::Close),
        }
    }

    fn take_cell(&mut self, now: Time, stage: Stage, side: Side, cell: &mut Cell) -> Result<Stage> {
        match (stage, side) {
            (Stage::AwaitingCreate, Side::Near) => {
                let (position, onionskin) = cell::read_create(cell)?;
                let Shared { provider, keys, rng, .. } = &mut *self.hop.0.borrow_mut();
                let (reply, keys) =
                    Variant::AUTHENTICATED.answer(&**provider, keys, onionskin, rng)?;
                self.outbox.send(Side::Near, Message::Binary(cell::created(&reply)));
                Ok(Stage::Last { layer: Layer::new(&keys, position), position })
            }
            (Stage::Last { mut layer, position }, Side::Near) => {
                let request = layer.forward.open(cell)?;
                self.go_on(now, request, layer, position)
            }
            (Stage::Extending { mut layer, .. }, Side::Far) => {
                let reply = cell::read_created(cell)?;
                self.outbox.tell_client(&mut layer, Content::Extended { reply });
                Ok(Stage::Forwarding(layer))
            }
            (Stage::Exit { mut layer, mut stream, has_relay }, Side::Near) => {
                let whole = stream.receive(layer.forward.open(cell)?)?;
                if let Some(message) = whole.filter(|_| has_relay) {
                    self.outbox.send(Side::Far, message);
                }
                Ok(Stage::Exit { layer, stream, has_relay })
            }
            _ => Err(out_of_turn()),
        }
    }

    /// The only place where a hop dials. The caller picks from a list, and supplies no host.
    fn go_on(
        &mut self,
        now: Time,
        request: Content<'_>,
        mut layer: Layer,
        position: u8,
    ) -> Result<Stage> {
        let Shared { subscription, listing, .. } = &*self.hop.0.borrow();
        let (url, stage) = match request {
            Content::Extend { onionskin } if usize::from(position) + 1 < HOPS => {
                let id = Variant::AUTHENTICATED.addressee(onionskin)?;
                let next = subscription.current(now).and_then(|list| list.find(&id));
                let Some(next) = next.filter(|_| id != listing.keys.id) else {
                    return Ok(end(&mut self.outbox, &mut layer, Ending::Unlisted));
                };
                let create = cell::create(position + 1, onionskin);
                (next.address.socket_url(CIRCUIT_PATH), Stage::Extending { layer, create })
            }
            Content::Open { url } => {
                let room = RoomUrl::parse(url)?;
                if !listing.exits.contains(&room.relay) {
                    return Ok(end(&mut self.outbox, &mut layer, Ending::Unlisted));
                }
                (room.socket_url(), Stage::Opening(layer))
            }
            _ => return Err(out_of_turn()),
        };
        self.outbox.outputs.push_back(PassageOutput::Dial { url });
        Ok(stage)
    }

    fn queues_fit(&mut self) -> bool {
        let unwritten = [Side::Near, Side::Far].map(|side| self.outbox.unwritten(side));
        let (from_relay, is_overfull) = match &self.stage {
            Stage::Exit { stream, .. } => (stream.queued(), stream.is_overfull()),
            _ => (0, false),
        };
        let total = unwritten[0] + unwritten[1] + from_relay;
        let before = std::mem::replace(&mut self.counted, total);
        self.hop.0.borrow_mut().capacity.allows_queue(before, total)
            && unwritten.iter().all(|&bytes| bytes <= MAX_UNWRITTEN)
            && !is_overfull
    }
}

impl Drop for Passage {
    fn drop(&mut self) {
        self.hop.0.borrow_mut().capacity.release(self.caller, self.counted);
    }
}

fn end(outbox: &mut Outbox, layer: &mut Layer, ending: Ending) -> Stage {
    outbox.tell_client(layer, Content::End(ending));
    Stage::Ended
}
