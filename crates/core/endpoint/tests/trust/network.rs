//! Two homes, the programs that run on them, and any number of relays.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::task::Waker;
use std::time::Duration;

use serde_json::{Value, from_value, json};
use skybridge_audit::Checkpoint;
use skybridge_base::{Failure, FailureCode, Result, Time};
use skybridge_crypto::provider::RustCrypto;
use skybridge_crypto::{Provider, Secret};
use skybridge_endpoint::*;
use skybridge_handshake::{Device, Event, Grant, Mode, select_provider};
use skybridge_session::SoftwareJobs;
use skybridge_transfer::ReceiverOutput;

use crate::home::Home;

pub const DESK: usize = 0;
pub const LAPTOP: usize = 1;
pub const RELAY: &str = "https://relay.example/";
const LATENCY: Duration = Duration::from_millis(10);

/// A program, by its index, and its own name for the socket.
type Socket = (usize, LinkId);

enum Arrival {
    Input(Input),
    Binary(LinkId, Vec<u8>),
    /// The disk has finished this.
    Write(PairingOutput),
}

pub struct Program {
    home: usize,
    endpoint: Endpoint<Vec<u8>>,
    jobs: SoftwareJobs,
    relay: String,
    unwritten: Vec<Event>,
    pub is_dead: bool,
    pub events: Vec<ConnectionEvent>,
    pub pairing_outputs: Vec<PairingOutput>,
    pub outcome: Option<Result<()>>,
}

impl Program {
    pub fn failure(&self) -> Option<FailureCode> {
        self.outcome.as_ref()?.as_ref().err().map(|failure| failure.code)
    }

    pub fn info(&self) -> Option<&ConnectionInfo> {
        self.events.iter().find_map(|event| match event {
            ConnectionEvent::Connected { info } => Some(info),
            _ => None,
        })
    }

    pub fn warnings(&self) -> Vec<&str> {
        let warnings = self.events.iter().filter_map(|event| match event {
            ConnectionEvent::Warning { message } => Some(message.as_str()),
            _ => None,
        });
        warnings.collect()
    }
}

/// How a device's programs are started.
#[derive(Clone)]
pub struct Settings {
    pub relay: &'static str,
    pub relay_is_stored: bool,
    pub via: Option<String>,
    pub provider: Option<&'static str>,
    /// Its user must be asked about a pairing.
    pub asks: bool,
}

pub struct Network {
    pub now: Time,
    pub homes: [Home; 2],
    pub settings: [Settings; 2],
    pub programs: Vec<Program>,
    /// The hosts of relays that cannot be reached.
    pub down: Vec<&'static str>,
    pub is_embedded: bool,
    /// Every address that was dialled, with the device that dialled it.
    pub dials: Vec<(usize, String)>,
    rooms: BTreeMap<String, [Option<Socket>; 2]>,
    arrivals: VecDeque<(Time, usize, Arrival)>,
}

impl Network {
    pub fn new() -> Self {
        Self::of([Home::new("desk", 1), Home::new("laptop", 2)], Time(12 * 3600 * 1000))
    }

    fn of(homes: [Home; 2], now: Time) -> Self {
        let usual = Settings {
            relay: RELAY,
            relay_is_stored: true,
            via: None,
            provider: None,
            asks: false,
        };
        let (programs, down, is_embedded, dials, rooms, arrivals) = Default::default();
        let settings = [usual.clone(), usual];
        Self { now, homes, settings, programs, down, is_embedded, dials, rooms, arrivals }
    }

    /// Paired, and each may send to the other.
    pub fn paired() -> Self {
        let mut network = Self::new();
        network.pair();
        network.grant();
        network
    }

    pub fn grant(&mut self) {
        self.homes.iter_mut().for_each(|home| home.change(|it| it.grants.allow(Grant::Files)));
    }

    /// The same homes a second later, with nothing running.
    pub fn restarted(&self) -> Self {
        Self::of(self.homes.clone(), self.now + Duration::from_secs(1))
    }

    /// Returns the desk's program and the laptop's.
    pub fn begin_pairing(&mut self) -> [usize; 2] {
        let [maker, joiner] = [DESK, LAPTOP].map(|home| self.start(home, "pair"));
        self.meet(maker, json!({"type": "newCode"}));
        self.run(0.1);
        let Some(ConnectionEvent::Code { code, .. }) = self.programs[maker].events.first() else {
            panic!("no code")
        };
        self.meet(joiner, json!({"type": "code", "code": code}));
        [maker, joiner]
    }

    pub fn pair(&mut self) -> [usize; 2] {
        let programs = self.begin_pairing();
        self.run(5.0);
        assert_eq!(self.outcomes(programs), [Some(Ok(())), Some(Ok(()))]);
        programs
    }

    pub fn outcomes(&self, programs: [usize; 2]) -> [Option<Result<()>>; 2] {
        programs.map(|program| self.programs[program].outcome.clone())
    }

    pub fn listen(&mut self, home: usize) -> usize {
        let listener = self.start(home, "receive");
        self.meet(listener, json!({"type": "listen"}));
        self.run(1.0);
        listener
    }

    /// Sends a text to the other device, which listens meanwhile. Returns the caller, and the last
    /// program to start, which is the one that answered.
    pub fn send_from(&mut self, home: usize) -> [usize; 2] {
        let listener = self.listen(1 - home);
        let caller = self.start(home, "send");
        self.input(
            caller,
            json!({"type": "start", "service": {"type": "sender", "config": {"text": "a"}}}),
        );
        self.meet(caller, json!({"type": "call"}));
        self.run(20.0);
        self.interrupt(listener);
        self.run(0.1);
        [caller, self.programs.len() - 1]
    }

    /// Returns the fingerprint of the pairing that carried it.
    #[track_caller]
    pub fn deliver_from(&mut self, home: usize) -> String {
        let programs = self.send_from(home);
        assert_eq!(self.outcomes(programs), [Some(Ok(())), Some(Ok(()))]);
        self.programs[programs[0]].info().unwrap().fingerprint.clone()
    }

    pub fn confirm(&mut self, program: usize) {
        let earlier = self.homes[self.programs[program].home].record().map(Into::into);
        self.handle(program, Input::Pairing { input: PairingInput::Confirm { earlier } });
    }

    pub fn abort(&mut self, program: usize, code: FailureCode) {
        self.handle(program, Input::Abort { failure: Failure::new(code, "Stopped.") });
    }

    pub fn interrupt(&mut self, program: usize) {
        self.abort(program, FailureCode::Cancelled);
    }

    /// What it has yet to write is lost, and so is what it sent that has yet to arrive.
    pub fn kill(&mut self, program: usize) {
        self.programs[program].is_dead = true;
        self.arrivals.retain(|(_, _, arrival)| !matches!(arrival, Arrival::Binary(..)));
        let seated: Vec<_> = self.rooms.values().flatten().flatten().copied().collect();
        seated.into_iter().filter(|it| it.0 == program).for_each(|socket| self.leave(socket));
    }

    /// No message gets through any more, and no socket closes.
    pub fn cut_off(&mut self) {
        self.rooms.clear();
        self.down.push("relay.example");
        self.arrivals.retain(|(_, _, arrival)| matches!(arrival, Arrival::Write(_)));
    }

    pub fn run(&mut self, seconds: f64) {
        let end = self.now + Duration::from_secs_f64(seconds);
        while self.step(end) {}
        self.now = end;
    }

    /// One message, write or timer. False if there is none before `end`.
    pub fn step(&mut self, end: Time) -> bool {
        let alive = self.programs.iter().enumerate().filter(|(_, program)| !program.is_dead);
        let timer = alive.filter_map(|(index, it)| Some((it.endpoint.deadline()?, index))).min();
        let until = timer.map_or(end, |(due, _)| due.min(end));
        if let Some((due, index, arrival)) = self.arrivals.pop_front_if(|it| it.0 <= until) {
            self.now = self.now.max(due);
            self.arrive(index, arrival);
        } else if let Some((due, index)) = timer.filter(|(due, _)| *due <= end) {
            self.now = self.now.max(due);
            self.drain(index);
        } else {
            return false;
        }
        true
    }

    fn start(&mut self, home: usize, purpose: &str) -> usize {
        let Settings { relay, relay_is_stored, via, provider, .. } = self.settings[home].clone();
        let config = json!({
            "name": "", "purposes": [purpose], "directPaths": [], "keepsAuditLog": true,
            "relayIsStored": relay_is_stored, "via": via,
        });
        let available: [Rc<dyn Provider>; 1] = [Rc::new(RustCrypto)];
        let provider = select_provider(&available, provider, Mode::Default).unwrap();
        let unique = [self.now.0, self.programs.len() as u64, 0, 0].map(u64::to_le_bytes).concat();
        let (waker, seed) = (Waker::noop().clone(), Secret::from_slice(&unique).unwrap());
        let environment = Environment { provider, waker, seed };
        let mut endpoint = Endpoint::new(from_value(config).unwrap(), environment).unwrap();
        endpoint.act_as(&OwnDevice::new(Device::stored(&self.homes[home].identity)));
        let (jobs, unwritten, is_dead, events, pairing_outputs, outcome) = Default::default();
        let relay = relay.into();
        let program = Program {
            home,
            endpoint,
            jobs,
            relay,
            unwritten,
            is_dead,
            events,
            pairing_outputs,
            outcome,
        };
        self.programs.push(program);
        self.programs.len() - 1
    }

    fn meet(&mut self, program: usize, mut meeting: Value) {
        let Program { home, relay, .. } = &self.programs[program];
        meeting["relay"] = json!(relay);
        meeting["record"] = json!(self.homes[*home].record().map(StoredRecord::from));
        self.input(program, json!({"type": "meet", "meeting": meeting}));
    }

    fn input(&mut self, program: usize, input: Value) {
        self.handle(program, from_value(input).unwrap());
    }

    fn handle(&mut self, program: usize, input: Input) {
        self.arrive(program, Arrival::Input(input));
    }

    fn arrive(&mut self, index: usize, arrival: Arrival) {
        let Program { endpoint, home, is_dead: false, .. } = &mut self.programs[index] else {
            return;
        };
        match arrival {
            Arrival::Input(input) => endpoint.handle(self.now, input),
            Arrival::Binary(link, bytes) => endpoint.accept(self.now, link, bytes),
            Arrival::Write(order) => {
                if matches!(order, PairingOutput::Add { .. }) {
                    // A step of its own, so that a program can die between the two.
                    let input = Arrival::Input(Input::Pairing { input: PairingInput::Added });
                    self.arrivals.push_front((self.now, index, input));
                }
                self.homes[*home].write(order);
            }
        }
        self.drain(index);
    }

    fn drain(&mut self, index: usize) {
        let now = self.now;
        while let Some(output) = self.programs[index].endpoint.poll(now) {
            let program = &mut self.programs[index];
            let home = &mut self.homes[program.home];
            let mut flush = |events: &mut Vec<Event>| {
                home.log(|log| log.append(now, events)).inspect(|_| events.clear()).ok()
            };
            match output {
                Output::Link { command } => self.obey(index, command),
                Output::Job { job } => {
                    if let Some(result) = program.jobs.run(job) {
                        program.endpoint.complete(now, result);
                    }
                }
                Output::Event { event } => program.events.push(event),
                Output::Audit { event } => {
                    program.unwritten.push(event);
                    flush(&mut program.unwritten);
                }
                Output::WantAuditHead => {
                    let head = flush(&mut program.unwritten);
                    self.post(index, Arrival::Input(Input::AuditHead { head }));
                }
                Output::WantAuditEntry { head } => {
                    let held = home.log(|log| log.holds(head)).ok();
                    self.post(index, Arrival::Input(Input::AuditEntry { held }));
                }
                Output::AuditCheckpoint { json } => {
                    let checkpoint = Checkpoint::from_json(json.as_bytes()).unwrap();
                    home.log(|log| log.keep(&checkpoint)).unwrap();
                }
                Output::Pairing { output } => self.pairing(index, output),
                Output::Receiver { output } => self.receive(index, output),
                Output::Closed { failure } => program.outcome = Some(failure.map_or(Ok(()), Err)),
                _ => {}
            }
        }
        let deadline = self.programs[index].endpoint.deadline();
        assert!(deadline.is_none_or(|deadline| deadline > now), "a host would spin");
    }

    fn pairing(&mut self, index: usize, output: PairingOutput) {
        let home = self.programs[index].home;
        match output {
            PairingOutput::Proposed { .. } if !self.settings[home].asks => self.confirm(index),
            PairingOutput::Call { ticket } => {
                let answerer = self.start(home, "receive");
                self.input(
                    answerer,
                    json!({"type": "start", "service": {"type": "receiver", "config": {}}}),
                );
                self.meet(answerer, json!({"type": "answer", "ticket": ticket}));
            }
            PairingOutput::Add { .. }
            | PairingOutput::Edit { .. }
            | PairingOutput::Remove { .. } => {
                self.post(index, Arrival::Write(output));
            }
            other => self.programs[index].pairing_outputs.push(other),
        }
    }

    fn receive(&mut self, index: usize, output: ReceiverOutput) {
        let input = match output {
            ReceiverOutput::Offer { .. } => json!({"type": "open", "traits": {"layout": "single"}}),
            ReceiverOutput::Plan { .. } => json!({"type": "accept", "acceptance": {}}),
            ReceiverOutput::Text { .. } => json!({"type": "textDelivered"}),
            _ => return,
        };
        self.input(index, json!({"type": "receiver", "input": input}));
    }

    fn obey(&mut self, index: usize, command: LinkCommand<Vec<u8>>) {
        match command {
            LinkCommand::DialRelay { link, url } | LinkCommand::DialCircuit { link, url, .. } => {
                self.join((index, link), url)
            }
            LinkCommand::Send { link, bytes } => {
                if let Some((peer, link)) = self.peer_of((index, link)) {
                    self.post(peer, Arrival::Binary(link, bytes));
                }
            }
            LinkCommand::SendText { link, .. } => self.tell((index, link), "pong"),
            LinkCommand::Close { link } => self.leave((index, link)),
            _ => {}
        }
    }

    fn join(&mut self, socket: Socket, url: String) {
        self.dials.push((self.programs[socket.0].home, url.clone()));
        if self.down.iter().any(|host| url.contains(host)) {
            let input = Input::LinkClosed { link: socket.1, reason: "refused".into() };
            return self.post(socket.0, Arrival::Input(input));
        }
        let (room, query) = url.split_once('?').unwrap();
        let seat = usize::from(!room.ends_with("/new") && !query.contains("seat=a"));
        let seats = self.rooms.entry(room.replace("/new", "/42")).or_default();
        seats[seat] = Some(socket);
        let (peer, embedded) = (seats[1 - seat], self.is_embedded);
        let welcome =
            json!({"type": "welcome", "room": "42", "peer": peer.is_some(), "embedded": embedded});
        self.tell(socket, welcome);
        peer.into_iter().for_each(|peer| self.tell(peer, json!({"type": "peerJoined"})));
    }

    fn leave(&mut self, socket: Socket) {
        let peer = self.peer_of(socket);
        for seat in self.rooms.values_mut().flatten() {
            seat.take_if(|seated| *seated == socket);
        }
        peer.into_iter().for_each(|peer| self.tell(peer, json!({"type": "peerLeft"})));
    }

    fn peer_of(&self, socket: Socket) -> Option<Socket> {
        let seats = self.rooms.values().find(|seats| seats.contains(&Some(socket)))?;
        seats.iter().flatten().copied().find(|seated| *seated != socket)
    }

    fn tell(&mut self, (program, link): Socket, text: impl ToString) {
        self.post(program, Arrival::Input(Input::Text { link, text: text.to_string() }));
    }

    fn post(&mut self, program: usize, arrival: Arrival) {
        self.arrivals.push_back((self.now + LATENCY, program, arrival));
    }
}
