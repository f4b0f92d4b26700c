//! The doorbell's timing, against a scripted relay. `tests/pairing*.spec.ts` run the whole of it.

use std::rc::Rc;
use std::task::Waker;
use std::time::Duration;

use serde_json::{Value, json};
use skybridge_base::{Failure, FailureCode, Time};
use skybridge_crypto::Secret;
use skybridge_crypto::provider::RustCrypto;
use skybridge_endpoint::*;
use skybridge_handshake::{Device, Identity, Side, TrustRecord};

const RELAY: &str = "https://relay.example";
const HOUR: Duration = Duration::from_secs(3600);

struct Party {
    endpoint: Endpoint<Vec<u8>>,
    now: Time,
    /// The open sockets, each with its room and the time when it was dialled.
    sockets: Vec<(LinkId, String, Time)>,
    sent: Vec<Vec<u8>>,
    pairing_outputs: Vec<PairingOutput>,
    failure: Option<Failure>,
}

impl Party {
    fn listener(now: Time) -> Self {
        let record = record(Side::Maker);
        Self::new(now, "receive", Meeting::Listen { relay: RELAY.into(), record })
    }

    fn caller(now: Time, purpose: &str) -> Self {
        Self::new(now, purpose, Meeting::Call { relay: RELAY.into(), record: record(Side::Joiner) })
    }

    fn new(now: Time, purpose: &str, meeting: Meeting) -> Self {
        Self::seeded(1, now, purpose, meeting)
    }

    fn seeded(seed: u8, now: Time, purpose: &str, meeting: Meeting) -> Self {
        let config = json!({"name": "", "purposes": [purpose], "directPaths": []});
        let (waker, seed) = (Waker::noop().clone(), Secret::from([seed; 32]));
        let environment = Environment { provider: Rc::new(RustCrypto), waker, seed };
        let mut endpoint =
            Endpoint::new(serde_json::from_value(config).unwrap(), environment).unwrap();
        endpoint.act_as(&OwnDevice::new(Device::stored(&Identity::new("", Secret::from([2; 32])))));
        let (sockets, sent, pairing_outputs) = Default::default();
        let mut party = Self { endpoint, now, sockets, sent, pairing_outputs, failure: None };
        party.input(Input::Meet { meeting });
        party
    }

    fn input(&mut self, input: Input) {
        self.endpoint.handle(self.now, input);
        self.drain();
    }

    fn hear(&mut self, link: LinkId, notice: Value) {
        self.input(Input::Text { link, text: notice.to_string() });
    }

    fn seat(&mut self, link: LinkId, peer: bool) {
        self.hear(link, json!({"type": "welcome", "room": "", "peer": peer}));
    }

    fn refuse(&mut self, link: LinkId, reason: &str) {
        self.hear(link, json!({"type": "refused", "reason": reason}));
    }

    fn step(&mut self) {
        let deadline = self.endpoint.deadline().unwrap();
        assert!(deadline > self.now, "a host would spin");
        self.now = deadline;
        self.drain();
    }

    fn drain(&mut self) {
        while let Some(output) = self.endpoint.poll(self.now) {
            match output {
                Output::Link { command: LinkCommand::DialRelay { link, url } } => {
                    self.sockets.push((link, url.split('?').next().unwrap().into(), self.now));
                }
                Output::Link { command: LinkCommand::Close { link } } => {
                    self.sockets.retain(|socket| socket.0 != link);
                }
                Output::Link { command: LinkCommand::Send { bytes, .. } } => self.sent.push(bytes),
                Output::Link { command: LinkCommand::SendText { link, .. } } => {
                    self.endpoint.handle(self.now, Input::Text { link, text: "pong".into() });
                }
                Output::Pairing { output } => self.pairing_outputs.push(output),
                Output::Closed { failure } => self.failure = failure,
                _ => {}
            }
        }
    }

    fn is_in(&self, room: &str) -> bool {
        self.sockets.iter().any(|socket| socket.1 == room)
    }
}

fn record(side: Side) -> StoredRecord {
    TrustRecord::new("peer", Default::default(), Secret::from([3; 32]), side, Time(0)).into()
}

fn noon() -> Time {
    Time(0) + 12 * HOUR
}

fn bell(now: Time, purpose: &str) -> String {
    Party::caller(now, purpose).sockets[0].1.clone()
}

#[test]
fn a_listener_can_be_called_through_midnight_by_a_clock_that_is_off() {
    let mut listener = Party::listener(noon());
    let skew = Duration::from_secs(3000);
    while listener.now < noon() + 24 * HOUR {
        for (link, ..) in listener.sockets.clone() {
            listener.seat(link, false);
        }
        for caller_clock in [Time(listener.now.0 - skew.as_millis() as u64), listener.now + skew] {
            assert!(listener.is_in(&bell(caller_clock, "send")));
        }
        listener.step();
    }
    assert_eq!(
        (listener.sockets.len(), &listener.pairing_outputs[..]),
        (1, &[PairingOutput::Listening][..])
    );
    assert!(!listener.is_in(&bell(noon(), "send")) && !listener.is_in(&bell(listener.now, "view")));
}

#[test]
fn a_listener_backs_off_and_never_gives_up() {
    let mut listener = Party::listener(noon());
    let mut dialled = Vec::new();
    for reason in ["expired", "rateLimited", "replaced", "roomFull"].repeat(50) {
        let (link, _, at) = listener.sockets[0].clone();
        dialled.push(at);
        listener.refuse(link, reason);
        listener.step();
    }
    let pauses: Vec<_> = dialled.windows(2).map(|pair| pair[1].since(pair[0]).as_secs()).collect();
    assert_eq!((pauses[0], pauses.iter().max()), (0, Some(&15)));

    listener.seat(listener.sockets[0].0, false);
    assert!(matches!(
        listener.pairing_outputs[..],
        [PairingOutput::Unreachable { .. }, PairingOutput::Listening]
    ));
}

#[test]
fn a_caller_waits_its_turn_and_its_ring_is_one_call() {
    let mut caller = Party::caller(noon(), "send");
    let [(first_try, ..), (own_link, own_room, _)] = &caller.sockets.clone()[..] else { panic!() };
    caller.seat(*own_link, false);
    caller.refuse(*first_try, "roomFull");
    caller.step();
    caller.seat(caller.sockets[1].0, true);

    let mut listener = Party::listener(noon());
    let link = listener.sockets[0].0;
    for _ in 0..2 {
        listener.endpoint.accept(noon(), link, caller.sent[0].clone());
    }
    listener.drain();
    assert!(
        matches!(&listener.pairing_outputs[..], [PairingOutput::Call { ticket }] if own_room.ends_with(ticket))
    );

    listener.endpoint.accept(noon(), link, vec![1; 33]);
    listener.drain();
    assert_eq!(listener.pairing_outputs.len(), 1, "the relay cannot make up a ring");

    for seed in 2..30 {
        let meeting = Meeting::Call { relay: RELAY.into(), record: record(Side::Joiner) };
        let mut other = Party::seeded(seed, noon(), "send", meeting);
        other.seat(other.sockets[0].0, true);
        listener.endpoint.accept(noon(), link, other.sent[0].clone());
    }
    listener.drain();
    assert_eq!(listener.pairing_outputs.len(), 20);
}

#[test]
fn a_caller_is_told_in_time_why_nobody_comes() {
    let cases = [
        (Some(false), FailureCode::NotListening, 3),
        (Some(true), FailureCode::NotListening, 10),
        (None, FailureCode::Timeout, 20),
    ];
    for (listener_is_seated, code, seconds) in cases {
        let mut caller = Party::caller(noon(), "send");
        let own_link = caller.sockets[1].0;
        caller.seat(own_link, false);
        while let Some(&(link, ..)) = caller.sockets.iter().find(|socket| socket.0 != own_link) {
            match listener_is_seated {
                Some(peer) => caller.seat(link, peer),
                None => caller.refuse(link, "roomFull"),
            }
            if caller.failure.is_none() {
                caller.step();
            }
        }
        assert_eq!(
            (caller.failure.unwrap().code, caller.now.since(noon()).as_secs()),
            (code, seconds)
        );
    }
}
