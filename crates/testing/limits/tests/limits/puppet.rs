//! A real endpoint, joined to a peer that holds the keys and says what a test tells it to.

use std::iter::from_fn;
use std::rc::Rc;
use std::task::Waker;
use std::time::Duration;

use serde_json::{from_value, json};
use skybridge_base::{Result, StreamId, Streams, Time, cbor};
use skybridge_crypto::Rng;
use skybridge_crypto::provider::RustCrypto;
use skybridge_endpoint::*;
use skybridge_handshake::{self as handshake, Negotiation, Step};
use skybridge_session::{Algorithms, Event, KeyLimits, Session, SessionConfig, Side, SoftwareJobs};
use skybridge_testkit::Actor;

pub const RELAY: &str = "https://relay.example";
/// The first link that an endpoint dials.
pub const RELAY_LINK: LinkId = LinkId(0);

pub fn endpoint(purpose: &str, direct_paths: &[&str], seed: u8) -> Endpoint<Vec<u8>> {
    let config = json!({"name": "a", "purposes": [purpose], "directPaths": direct_paths});
    let (waker, seed) = (Waker::noop().clone(), [seed; 32].into());
    let environment = Environment { provider: Rc::new(RustCrypto), waker, seed };
    Endpoint::new(from_value(config).unwrap(), environment).unwrap()
}

pub fn welcome(peer: bool) -> String {
    json!({"type": "welcome", "room": "42", "peer": peer}).to_string()
}

/// What the endpoint sends at once, if that is all that matters of its outputs.
pub fn sent_by(endpoint: &mut Endpoint<Vec<u8>>, now: Time) -> Vec<Vec<u8>> {
    let bytes_of = |output| match output {
        Output::Link { command: LinkCommand::Send { bytes, .. } } => Some(bytes),
        _ => None,
    };
    from_fn(|| endpoint.poll(now)).filter_map(bytes_of).collect()
}

/// A CBOR array of fewer than 24 items, each already encoded.
pub fn array(items: &[Vec<u8>]) -> Vec<u8> {
    [vec![0x80 + items.len() as u8], items.concat()].concat()
}

pub fn variant(kind: u8, fields: &[Vec<u8>]) -> Vec<u8> {
    array(&[vec![kind], array(fields)])
}

/// The endpoint is the initiator. Messages take no time, and both sides give a link one name.
pub struct Puppet {
    now: Time,
    endpoint: Endpoint<Vec<u8>>,
    session: Session<Vec<u8>>,
    jobs: [SoftwareJobs; 2],
    /// What the endpoint has asked of its links, besides sending.
    pub commands: Vec<LinkCommand<Vec<u8>>>,
}

impl Puppet {
    /// The two have agreed on the relay and on this direct path.
    pub fn allowing(path: &str) -> Self {
        let (now, mut actor) = (Time(0), Actor::throwaway("puppet"));
        let mut endpoint = endpoint("view", &[path], 1);
        let meeting = Meeting::Code { relay: RELAY.into(), code: "42-maple-orbit-canvas".into() };
        endpoint.handle(now, Input::Meet { meeting });
        endpoint.handle(now, Input::Text { link: RELAY_LINK, text: welcome(true) });

        let setup = actor.setup(Waker::noop().clone());
        let mut maker = Negotiation::by_code(handshake::Side::Maker, &actor.code, setup, now);
        let mut frames = Vec::new().into_iter();
        let (root, binding) = loop {
            match maker.poll(now) {
                Some(Step::Send(frame)) => endpoint.accept(now, RELAY_LINK, frame),
                Some(Step::Established(it)) => break (it.root, it.binding),
                Some(_) => {}
                None => {
                    if frames.len() == 0 {
                        frames = sent_by(&mut endpoint, now).into_iter();
                    }
                    maker.receive(now, &frames.next().unwrap());
                }
            }
        };

        let config = SessionConfig {
            side: Side::Responder,
            root,
            binding,
            algorithms: Algorithms::default(),
            padding: Padding::Off,
            key_limits: KeyLimits::default(),
            rng: Rng::new(&[2; 32].into()),
        };
        let mut session = Session::new(now, config, RELAY_LINK, Path::Relay).unwrap();
        frames.for_each(|record| session.accept(now, RELAY_LINK, record));
        let (jobs, commands) = Default::default();
        let mut puppet = Self { now, endpoint, session, jobs, commands };
        let hello = array(&[cbor::encode(&["host"]), cbor::encode(&["relay", path])]);
        puppet.say(variant(0, &[hello])).unwrap();
        puppet
    }

    /// Sends a control message, and gives the endpoint's objection.
    pub fn say(&mut self, message: Vec<u8>) -> Result<()> {
        self.session.send(StreamId::Control, array(&[message]));
        self.settle()
    }

    pub fn input(&mut self, input: Input) {
        self.endpoint.handle(self.now, input);
        self.settle().unwrap();
    }

    pub fn open(&mut self, link: LinkId, path: Path) {
        self.session.add_link(self.now, link, path);
        self.input(Input::LinkOpened { link });
    }

    /// Then waits for longer than any pause between two attempts.
    pub fn close(&mut self, link: LinkId) {
        self.session.remove_link(self.now, link);
        self.input(Input::LinkClosed { link, reason: "reset".into() });
        self.now = self.now + Duration::from_secs(10);
        self.settle().unwrap();
    }

    fn settle(&mut self) -> Result<()> {
        let Self { now, endpoint, session, jobs: [ours, theirs], commands } = self;
        let now = *now;
        loop {
            if let Some(event) = session.poll(now) {
                match event {
                    Event::Transmit { link, bytes } => endpoint.accept(now, link, bytes),
                    Event::Job(job) => {
                        ours.run(job).into_iter().for_each(|it| session.complete(now, it))
                    }
                    Event::Failed(failure) => return Err(failure),
                    _ => {}
                }
                continue;
            }
            match endpoint.poll(now) {
                Some(Output::Link { command: LinkCommand::Send { link, bytes } }) => {
                    session.accept(now, link, bytes);
                }
                Some(Output::Link { command }) => commands.push(command),
                Some(Output::Job { job }) => {
                    theirs.run(job).into_iter().for_each(|it| endpoint.complete(now, it))
                }
                Some(_) => {}
                None => return Ok(()),
            }
        }
    }
}
