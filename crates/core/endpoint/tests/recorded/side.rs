//! One endpoint, with a host that does the least that its service needs.

use std::rc::Rc;
use std::task::Waker;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skybridge_base::{Result, Time};
use skybridge_crypto::Secret;
use skybridge_crypto::provider::RustCrypto;
use skybridge_desktop::{HostOutput, InputAction, ViewerOutput};
use skybridge_endpoint::{ConnectionEvent, Endpoint, Environment, Input, LinkCommand, LinkId};
use skybridge_endpoint::{Meeting, Output, OwnDevice, PairingOutput, PipeOutput, StoredRecord};
use skybridge_handshake::{Device, Identity};
use skybridge_session::SoftwareJobs;
use skybridge_transfer::{ReceiverOutput, SenderOutput, StoreRequest};

/// The file's content, what the viewer types, and what goes each way through the pipe.
pub const PAYLOAD: &str = "recorded";
const RELAY: &str = "https://relay.example";
/// The side that makes the code, or listens.
const MAKER: usize = 0;
const NOON: Time = Time(12 * 60 * 60 * 1000);
pub const STEP_MS: u64 = 10;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Sender,
    Receiver,
    Host,
    Viewer,
    Pipe,
    Pairing,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Heard {
    /// From the other side's user.
    Code(String),
    /// From the relay.
    Text(String),
    /// From the other side, in hex.
    Bytes(String),
    /// In a room that paired devices have named, where the side must be.
    In(String, Box<Heard>),
}

pub struct Side {
    index: usize,
    role: Role,
    suite: String,
    endpoint: Endpoint<Vec<u8>>,
    jobs: SoftwareJobs,
    /// Each with the name of its room, unless that is a code's.
    sockets: Vec<(LinkId, Option<String>)>,
    now: Time,
    has_written: bool,
    has_typed: bool,
    /// What is to be heard next, and by which side.
    caused: Vec<(usize, Heard)>,
    pub delivered: Vec<u8>,
    /// The pairing that the side came with, or has made.
    pub record: Option<StoredRecord>,
    pub checkpoints: usize,
    pub outcome: Option<Result<()>>,
}

impl Side {
    /// Makes or awaits a code. With a `record`, it listens or calls instead.
    pub fn new(index: usize, role: Role, suite: &str, record: Option<StoredRecord>) -> Self {
        let mut side = Self {
            index,
            role,
            suite: suite.into(),
            endpoint: new_endpoint(index, role, suite, record.is_some()),
            jobs: SoftwareJobs::default(),
            sockets: Vec::new(),
            // At midnight a listener would wait in two rooms.
            now: if record.is_some() { NOON } else { Time(0) },
            has_written: false,
            has_typed: false,
            caused: Vec::new(),
            delivered: Vec::new(),
            record: record.clone(),
            checkpoints: 0,
            outcome: None,
        };
        let relay = RELAY.into();
        match (index, record) {
            (MAKER, None) => side.meet(Meeting::NewCode { relay, page: None }),
            (MAKER, Some(record)) => side.meet(Meeting::Listen { relay, record }),
            (_, Some(record)) => side.meet(Meeting::Call { relay, record }),
            (_, None) => {}
        }
        side
    }

    pub fn step<'a>(&mut self, arrivals: impl Iterator<Item = &'a Heard>) -> Vec<(usize, Heard)> {
        if std::mem::take(&mut self.has_typed) {
            self.tell(Role::Viewer, json!({"type": "leave"}));
        }
        self.drain();
        for heard in arrivals {
            self.hear(None, heard);
            self.drain();
        }
        self.now.0 += STEP_MS;
        std::mem::take(&mut self.caused)
    }

    fn hear(&mut self, room: Option<&str>, heard: &Heard) {
        let socket = self.sockets.iter().find(|(_, name)| name.as_deref() == room);
        let link = || socket.expect("the side is in another room").0;
        match heard {
            Heard::Code(code) => {
                self.meet(Meeting::Code { relay: RELAY.into(), code: code.clone() })
            }
            Heard::Text(text) => {
                self.endpoint.handle(self.now, Input::Text { link: link(), text: text.clone() });
            }
            Heard::Bytes(bytes) => {
                self.endpoint.accept(self.now, link(), hex::decode(bytes).unwrap())
            }
            Heard::In(room, heard) => self.hear(Some(room), heard),
        }
    }

    fn meet(&mut self, meeting: Meeting) {
        self.endpoint.handle(self.now, Input::Meet { meeting });
    }

    fn give(&mut self, input: Value) {
        self.endpoint.handle(self.now, serde_json::from_value(input).unwrap());
    }

    fn tell(&mut self, role: Role, input: Value) {
        self.give(json!({"type": role, "input": input}));
    }

    fn drain(&mut self) {
        while let Some(output) = self.endpoint.poll(self.now) {
            match output {
                Output::Link { command } => self.obey(command),
                Output::Job { job } => {
                    if let Some(result) = self.jobs.run(job) {
                        self.endpoint.complete(self.now, result);
                    }
                }
                Output::Event { event: ConnectionEvent::Code { code, .. } } => {
                    self.caused.push((1 - self.index, Heard::Code(code)));
                }
                Output::Sender { output } => self.send(output),
                Output::Receiver { output } => self.receive(output),
                Output::Pipe { output } => self.pipe(output),
                Output::Host { output: HostOutput::ConsentNeeded } => {
                    self.tell(Role::Host, json!({"type": "admit", "control": true}));
                }
                Output::Host {
                    output: HostOutput::Perform { action: InputAction::Stroke { keysym } },
                } => {
                    self.delivered.push(keysym as u8);
                }
                Output::Viewer { output: ViewerOutput::Admitted { .. } } => {
                    self.tell(Role::Viewer, json!({"type": "text", "text": PAYLOAD}));
                    self.has_typed = true;
                }
                Output::Pairing { output } => self.pair(output),
                Output::WantAuditHead => {
                    self.give(
                        json!({"type": "auditHead", "head": format!("1:{:064}", self.index)}),
                    );
                }
                Output::AuditCheckpoint { .. } => self.checkpoints += 1,
                Output::Closed { failure } => self.outcome = Some(failure.map_or(Ok(()), Err)),
                _ => {}
            }
        }
    }

    fn obey(&mut self, command: LinkCommand<Vec<u8>>) {
        match command {
            LinkCommand::DialRelay { link, url } => {
                // A listener is first at its bell, and second in the room of a call.
                let is_second = (self.index != MAKER) == self.sockets.is_empty();
                let room = url.split('?').next().and_then(|path| path.rsplit('/').next());
                self.sockets.push((link, self.record.as_ref().and(room).map(String::from)));
                let welcome =
                    json!({"type": "welcome", "room": "42", "peer": is_second, "embedded": false});
                self.cause(self.index, link, Heard::Text(welcome.to_string()));
                if is_second {
                    let joined = json!({"type": "peerJoined"});
                    self.cause(1 - self.index, link, Heard::Text(joined.to_string()));
                }
            }
            LinkCommand::Send { link, bytes } => {
                self.cause(1 - self.index, link, Heard::Bytes(hex::encode(bytes)));
            }
            _ => {}
        }
    }

    /// Has `side` hear this in the room to which our `link` leads.
    fn cause(&mut self, side: usize, link: LinkId, heard: Heard) {
        // The endpoint that answers a call counts its links afresh.
        let heard = match &self.sockets.iter().rfind(|socket| socket.0 == link).unwrap().1 {
            Some(room) => Heard::In(room.clone(), heard.into()),
            None => heard,
        };
        self.caused.push((side, heard));
    }

    fn pair(&mut self, output: PairingOutput) {
        match output {
            PairingOutput::Proposed { .. } => self.tell(Role::Pairing, json!({"type": "confirm"})),
            PairingOutput::Add { record } => {
                self.record = Some(record);
                self.tell(Role::Pairing, json!({"type": "added"}));
            }
            PairingOutput::Call { ticket } => {
                self.endpoint = new_endpoint(self.index, self.role, &self.suite, true);
                let record = self.record.clone().unwrap();
                self.meet(Meeting::Answer { relay: RELAY.into(), record, ticket, attended: false });
            }
            _ => {}
        }
    }

    fn send(&mut self, output: SenderOutput) {
        let stamp = json!({"size": PAYLOAD.len()});
        match output {
            SenderOutput::List { .. } => {
                let entry = json!({"id": 0, "name": "a.txt", "kind": "file", "stamp": stamp});
                self.tell(Role::Sender, json!({"type": "entries", "entries": [entry]}));
                self.tell(Role::Sender, json!({"type": "listed"}));
            }
            SenderOutput::Read { .. } => {
                let part = json!({"length": PAYLOAD.len()});
                let result = json!({"data": PAYLOAD.as_bytes(), "parts": [part]});
                self.tell(Role::Sender, json!({"type": "read", "result": result}));
            }
            _ => {}
        }
    }

    fn receive(&mut self, output: ReceiverOutput) {
        let input = match output {
            ReceiverOutput::Offer { .. } => json!({"type": "open", "traits": {"layout": "single"}}),
            ReceiverOutput::Plan { .. } => json!({"type": "accept", "acceptance": {}}),
            ReceiverOutput::Store { request: StoreRequest::Write { data, .. } } => {
                self.delivered.extend(data);
                json!({"type": "store", "reply": {"type": "written"}})
            }
            ReceiverOutput::Store { .. } => {
                json!({"type": "store", "reply": {"type": "applied", "undone": []}})
            }
            _ => return,
        };
        self.tell(Role::Receiver, input);
    }

    fn pipe(&mut self, output: PipeOutput) {
        let input = match output {
            PipeOutput::Writable if self.has_written => json!({"type": "end"}),
            PipeOutput::Writable => {
                self.has_written = true;
                json!({"type": "write", "bytes": PAYLOAD.as_bytes()})
            }
            PipeOutput::Data { bytes } => {
                self.delivered.extend(bytes);
                json!({"type": "taken"})
            }
            PipeOutput::Ended => return,
        };
        self.tell(Role::Pipe, input);
    }
}

fn new_endpoint(index: usize, role: Role, suite: &str, is_paired: bool) -> Endpoint<Vec<u8>> {
    let purpose = match role {
        Role::Sender => "send",
        Role::Receiver => "receive",
        Role::Host => "host",
        Role::Viewer => "view",
        Role::Pipe => "pipe",
        Role::Pairing => "pair",
    };
    let config = json!({
        "name": purpose,
        "purposes": [purpose],
        "directPaths": [],
        "suite": suite,
        "keepsAuditLog": is_paired,
    });
    let (waker, seed) = (Waker::noop().clone(), Secret::from([index as u8; 32]));
    let environment = Environment { provider: Rc::new(RustCrypto), waker, seed };
    let mut endpoint = Endpoint::new(serde_json::from_value(config).unwrap(), environment).unwrap();
    let identity = Identity::new(["desk", "laptop"][index], Secret::from([2 + index as u8; 32]));
    endpoint.act_as(&OwnDevice::new(Device::stored(&identity)));
    if !matches!(role, Role::Pairing) {
        let service = serde_json::from_value(json!({"type": role, "config": {}})).unwrap();
        endpoint.handle(Time(0), Input::Start { service });
    }
    endpoint
}
