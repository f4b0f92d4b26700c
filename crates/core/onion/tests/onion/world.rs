//! A user, some hops and a relay that echoes, on a virtual clock. Every socket is recorded.

use std::collections::BTreeMap;
use std::time::Duration;

use skybridge_base::Time;
use skybridge_onion::*;
use skybridge_testkit::Dice;

use super::cast::{self, ROOM, START};
use super::line::{Leg, Pipe};

/// Of the GET that opens a WebSocket, and of its answer.
const HTTP_LEN: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Party {
    User,
    Hop(usize),
    Relay,
}

/// Each array has the caller's entry, then the callee's.
pub struct Socket {
    pub parties: [Party; 2],
    pub url: String,
    pub sent: [Vec<Message>; 2],
    /// An owner leaves when it closes its end, or hears that the other has.
    pub owners: [Option<Owner>; 2],
    pipes: [Pipe; 2],
    leg: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Tunnel,
    Fetch,
    Passage(usize, Side),
    Relay,
}

enum Arrival {
    Request,
    Opened,
    Message(Message),
    Closed,
}

/// Is given a message's sender and receiver, and returns what arrives.
pub type Tamper = Box<dyn FnMut([Party; 2], Message) -> Vec<Message>>;

pub struct World {
    pub hops: Vec<Hop>,
    pub list: Publication,
    pub client: Client,
    pub tunnel: Option<Tunnel>,
    /// The tunnel's outputs for its owner, each with its time.
    pub outputs: Vec<(Duration, TunnelOutput)>,
    pub sockets: Vec<Socket>,
    /// From the user to the guard, and on to the relay.
    pub legs: [Leg; 4],
    pub dice: Dice,
    pub tamper: Tamper,
    /// These refuse calls.
    pub down: Vec<Party>,
    /// These read nothing, so what is sent to them is never written.
    pub stalled: Vec<Party>,
    pub elapsed: Duration,
    passages: Vec<Option<(Party, usize, Passage)>>,
    /// By time and order of sending: the socket, the end, and what arrives there.
    arrivals: BTreeMap<(Duration, u64), (usize, usize, Arrival)>,
    posted: u64,
}

impl World {
    /// Every hop holds the list, and the user fetches it from the first.
    pub fn new(hops: Vec<Hop>) -> Self {
        let list = cast::publish(&cast::publisher(99), START, &hops).unwrap();
        hops.iter().for_each(|hop| drop(hop.refresh(START, Ok(list.list.as_bytes()))));
        Self {
            client: cast::client(&list.via, 0),
            hops,
            list,
            tunnel: None,
            outputs: Vec::new(),
            sockets: Vec::new(),
            legs: [Leg::LOCAL; 4],
            dice: Dice::new(0),
            tamper: Box::new(|_, message| vec![message]),
            down: Vec::new(),
            stalled: Vec::new(),
            elapsed: Duration::ZERO,
            passages: Vec::new(),
            arrivals: BTreeMap::new(),
            posted: 0,
        }
    }

    pub fn now(&self) -> Time {
        START + self.elapsed
    }

    /// Starts a tunnel in place of any earlier one.
    pub fn dial(&mut self) {
        self.hang_up(Owner::Tunnel);
        self.outputs.clear();
        self.tunnel = Some(self.client.open(self.now(), ROOM).unwrap());
    }

    pub fn run(&mut self, seconds: u64) {
        let end = self.elapsed + Duration::from_secs(seconds);
        loop {
            self.drain();
            let passages = self.passages.iter().flatten().map(|(.., passage)| passage.deadline());
            let deadlines = passages.chain(self.tunnel.iter().map(Tunnel::deadline)).flatten();
            let deadline = deadlines.map(|at| at.since(START)).min().unwrap_or(end).min(end);
            let mut readable = self.arrivals.iter().filter(|(_, (socket, to, _))| {
                !self.stalled.contains(&self.sockets[*socket].parties[*to])
            });
            match readable.next().map(|(&key, _)| key).filter(|(at, _)| *at <= deadline) {
                Some(key) => {
                    self.elapsed = self.elapsed.max(key.0);
                    let (socket, to, arrival) = self.arrivals.remove(&key).unwrap();
                    self.arrive(socket, to, arrival);
                }
                None if self.elapsed == end => return,
                None => self.elapsed = self.elapsed.max(deadline),
            }
        }
    }

    /// Closes its sockets, as the system does for a process that dies.
    pub fn kill(&mut self, party: Party) {
        self.down.push(party);
        self.hang_up_where(|socket, end| socket.parties[end] == party);
        self.passages.iter_mut().for_each(|slot| drop(slot.take_if(|(hop, ..)| *hop == party)));
    }

    pub fn send(&mut self, owner: Owner, message: Message) {
        let find = |socket: &Socket| socket.owners.iter().position(|it| *it == Some(owner));
        let mut sockets = self.sockets.iter().enumerate();
        let Some((index, from)) = sockets.find_map(|(index, it)| Some((index, find(it)?))) else {
            return;
        };
        let socket = &mut self.sockets[index];
        socket.sent[from].push(message.clone());
        for message in (self.tamper)([socket.parties[from], socket.parties[1 - from]], message) {
            self.post(index, 1 - from, message.as_bytes().len(), Arrival::Message(message));
        }
    }

    fn drain(&mut self) {
        let now = self.now();
        while let Some(output) = self.tunnel.as_mut().and_then(|tunnel| tunnel.poll(now)) {
            match output {
                TunnelOutput::Fetch { source: Source::Socket { url } } => {
                    self.connect((Party::User, Owner::Fetch), url, 0);
                }
                TunnelOutput::Fetch { .. } => {
                    self.tunnel.as_mut().unwrap().fetched(now, Ok(self.list.list.as_bytes()));
                }
                TunnelOutput::Dial { url } => self.connect((Party::User, Owner::Tunnel), url, 0),
                TunnelOutput::Send { bytes } => self.send(Owner::Tunnel, Message::Binary(bytes)),
                output => {
                    if matches!(output, TunnelOutput::Closed { .. } | TunnelOutput::Failed { .. }) {
                        self.hang_up(Owner::Tunnel);
                    }
                    self.outputs.push((self.elapsed, output));
                }
            }
        }
        for index in 0..self.passages.len() {
            while let Some((party, leg, passage)) = &mut self.passages[index]
                && let Some(output) = passage.poll(now)
            {
                let (party, leg, owner) = (*party, *leg, |side| Owner::Passage(index, side));
                match output {
                    PassageOutput::Dial { url } => {
                        self.connect((party, owner(Side::Far)), url, leg + 1);
                    }
                    PassageOutput::Send { side, message } => self.send(owner(side), message),
                    PassageOutput::Close => {
                        self.passages[index] = None;
                        self.hang_up(owner(Side::Near));
                        self.hang_up(owner(Side::Far));
                    }
                }
            }
        }
    }

    fn connect(&mut self, (caller, owner): (Party, Owner), url: String, leg: usize) {
        self.hang_up(owner);
        let hop = url.strip_prefix("ws://hop").and_then(|rest| rest[..1].parse().ok());
        let (parties, owners) =
            ([caller, hop.map_or(Party::Relay, Party::Hop)], [Some(owner), None]);
        let (sent, mut pipes): (_, [Pipe; 2]) = Default::default();
        let connected = self.elapsed + self.legs[leg].connect_time(&mut self.dice);
        pipes[1].arrival(connected, 0, Leg::LOCAL, &mut self.dice);
        self.sockets.push(Socket { parties, url, sent, owners, pipes, leg });
        self.post(self.sockets.len() - 1, 1, HTTP_LEN, Arrival::Request);
    }

    fn arrive(&mut self, index: usize, to: usize, arrival: Arrival) {
        let (now, owners) = (self.now(), self.sockets[index].owners);
        match (&arrival, owners[1 - to]) {
            (Arrival::Request, _) => return self.accept(index),
            (Arrival::Closed, _) => self.sockets[index].owners[to] = None,
            (Arrival::Message(_), Some(Owner::Passage(sender, side))) => {
                self.passages[sender].as_mut().unwrap().2.written(side);
            }
            _ => {}
        }
        match (owners[to], arrival, &mut self.tunnel) {
            (Some(Owner::Passage(index, side)), arrival, _) => {
                let (.., passage) = self.passages[index].as_mut().unwrap();
                match arrival {
                    Arrival::Message(message) => passage.receive(now, side, message),
                    Arrival::Opened => passage.far_opened(now),
                    _ => passage.closed(now, side),
                }
            }
            (Some(Owner::Relay), Arrival::Message(message), _) => self.send(Owner::Relay, message),
            (Some(Owner::Tunnel), arrival, Some(tunnel)) => match arrival {
                Arrival::Message(message) => tunnel.receive(now, message),
                Arrival::Opened => tunnel.socket_opened(now),
                _ => tunnel.socket_closed(now, "reset"),
            },
            (Some(Owner::Fetch), Arrival::Message(list), Some(tunnel)) => {
                tunnel.fetched(now, Ok(list.as_bytes()));
            }
            (Some(Owner::Fetch), Arrival::Closed, Some(tunnel)) => {
                tunnel.fetched(now, Err("reset"))
            }
            _ => {}
        }
    }

    fn accept(&mut self, index: usize) {
        let (now, socket) = (self.now(), &mut self.sockets[index]);
        socket.owners[1] = match socket.parties[1] {
            callee if self.down.contains(&callee) => None,
            callee @ Party::Hop(hop) => {
                self.hops[hop].admit(now, [192, 0, 2, 1].into()).map(|mut passage| {
                    passage.requested(now, &socket.url);
                    self.passages.push(Some((callee, socket.leg, passage)));
                    Owner::Passage(self.passages.len() - 1, Side::Near)
                })
            }
            _ => Some(Owner::Relay),
        };
        let answer = if socket.owners[1].is_some() { Arrival::Opened } else { Arrival::Closed };
        self.post(index, 0, HTTP_LEN, answer);
    }

    pub fn hang_up(&mut self, owner: Owner) {
        self.hang_up_where(|socket, end| socket.owners[end] == Some(owner));
    }

    fn hang_up_where(&mut self, is_meant: impl Fn(&Socket, usize) -> bool) {
        for (index, end) in (0..self.sockets.len()).flat_map(|index| [(index, 0), (index, 1)]) {
            let socket = &mut self.sockets[index];
            if is_meant(socket, end) && socket.owners[end].take().is_some() {
                self.post(index, 1 - end, 0, Arrival::Closed);
            }
        }
    }

    fn post(&mut self, index: usize, to: usize, len: usize, arrival: Arrival) {
        let socket = &mut self.sockets[index];
        let at = socket.pipes[to].arrival(self.elapsed, len, self.legs[socket.leg], &mut self.dice);
        self.posted += 1;
        self.arrivals.insert((at, self.posted), (index, to, arrival));
    }
}
