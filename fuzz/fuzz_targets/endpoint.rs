//! Two whole endpoints. The fuzzer writes as the relay, as the network, or as the peer.
#![no_main]

#[allow(dead_code)]
#[path = "../../crates/core/endpoint/tests/endpoint/relay.rs"]
mod relay;

use std::collections::VecDeque;
use std::rc::Rc;
use std::task::Waker;
use std::time::Duration;

use relay::{Relay, Socket};
use serde_json::{from_value, json};
use skybridge_base::Time;
use skybridge_desktop::{HostInput, HostOutput, ViewerOutput};
use skybridge_endpoint::*;
use skybridge_fuzz::{Credulous, Scene, Tap, play, write_seeds};
use skybridge_handshake::Device;
use skybridge_session::SoftwareJobs;
use skybridge_testkit::Actor;

const SCENES: [Scene; 2] = [Scene::new("code", 1, by_code), Scene::new("call", 2, by_call)];

libfuzzer_sys::fuzz_target!(init: write_seeds(&SCENES), |input: &[u8]| {
    play(&SCENES, input);
});

const RELAY: &str = "https://relay.example";
const HOST: usize = 0;
const VIEWER: usize = 1;
const LISTENER: usize = 2;
const START: Time = Time(12 * 60 * 60 * 1000);

thread_local! {
    static PAIRED: (Actor, Actor) = Credulous::paired();
}

enum Arrival {
    Input(Input),
    Binary(LinkId, Vec<u8>),
}

struct World<'a> {
    tap: &'a Tap,
    now: Time,
    devices: [(Endpoint<Vec<u8>>, SoftwareJobs); 3],
    relay: Relay,
    arrivals: VecDeque<(usize, Arrival)>,
    /// A code, or the ticket of a call.
    invitation: Option<String>,
    connected: usize,
    is_admitted: bool,
}

impl<'a> World<'a> {
    fn new(tap: &'a Tap, keep_logs: bool) -> Self {
        let devices =
            [(HOST, "host"), (VIEWER, "view"), (LISTENER, "host")].map(|(index, purpose)| {
                let config =
                    json!({"name": "a", "purposes": [purpose], "directPaths": ["webrtc", "tcp"]});
                let config =
                    EndpointConfig { keeps_audit_log: keep_logs, ..from_value(config).unwrap() };
                let (waker, seed) = (Waker::noop().clone(), [index as u8; 32].into());
                let environment = Environment { provider: Rc::new(Credulous), waker, seed };
                let endpoint = Endpoint::new(config, environment).unwrap();
                (endpoint, SoftwareJobs::default())
            });
        let (relay, arrivals, invitation, connected, is_admitted) = Default::default();
        Self { tap, now: START, devices, relay, arrivals, invitation, connected, is_admitted }
    }

    fn meet(&mut self, index: usize, meeting: Meeting) {
        if let Some(service) = ["host", "viewer"].get(index) {
            let service = from_value(json!({"type": service, "config": {}})).unwrap();
            self.post(index, Input::Start { service });
        }
        self.post(index, Input::Meet { meeting });
        self.settle();
    }

    /// Lets timers fire, up to and beyond every timeout.
    fn wait(&mut self) {
        for seconds in [1, 60] {
            self.now = self.now + Duration::from_secs(seconds);
            (0..self.devices.len()).for_each(|index| self.drain(index));
            self.settle();
        }
    }

    fn settle(&mut self) {
        // A forged notice can make a device dial for as long as the relay answers at once.
        for _ in 0..1000 {
            let Some((index, arrival)) = self.arrivals.pop_front() else { return };
            let (endpoint, _) = &mut self.devices[index];
            match arrival {
                Arrival::Input(input) => endpoint.handle(self.now, input),
                Arrival::Binary(link, bytes) => endpoint.accept(self.now, link, bytes),
            }
            self.drain(index);
        }
    }

    fn drain(&mut self, index: usize) {
        let now = self.now;
        while let Some(output) = self.devices[index].0.poll(now) {
            match output {
                Output::Link { command } => self.obey(index, command),
                Output::Job { job } => {
                    let (endpoint, jobs) = &mut self.devices[index];
                    if let Some(result) = jobs.run(job) {
                        endpoint.complete(now, result);
                    }
                }
                Output::Event { event: ConnectionEvent::Code { code: invitation, .. } }
                | Output::Pairing { output: PairingOutput::Call { ticket: invitation, .. } } => {
                    self.invitation = Some(invitation);
                }
                Output::Event { event: ConnectionEvent::Connected { .. } } => self.connected += 1,
                Output::Host { output: HostOutput::ConsentNeeded } => {
                    let input = HostInput::Admit { control: true, clipboard: true, files: true };
                    self.post(index, Input::Host { input });
                }
                Output::WantAuditHead => {
                    let head = format!("7:{}", "ab".repeat(32)).parse().ok();
                    self.post(index, Input::AuditHead { head });
                }
                Output::Viewer { output: ViewerOutput::Admitted { .. } } => self.is_admitted = true,
                _ => {}
            }
        }
        let deadline = self.devices[index].0.deadline();
        assert!(deadline.is_none_or(|deadline| deadline > now), "a host would spin");
    }

    fn obey(&mut self, index: usize, command: LinkCommand<Vec<u8>>) {
        match command {
            LinkCommand::DialRelay { link, url } => {
                let notices = self.relay.join((index, link), &url);
                self.tell(notices);
            }
            LinkCommand::Send { link, bytes } => {
                if let Some((peer, link)) = self.relay.peer_of((index, link)) {
                    self.arrivals.push_back((peer, Arrival::Binary(link, self.tap.pass(bytes))));
                }
            }
            LinkCommand::SendText { link, .. } => self.tell([((index, link), "pong".into())]),
            LinkCommand::Close { link } => {
                let notice = self.relay.leave((index, link));
                self.tell(notice);
            }
            LinkCommand::DialRtc { link, .. } => {
                // Long enough for its record to be sealed by a job.
                let line = "a=candidate:1 1 udp 2130706431 192.0.2.7 5000 typ host\r\n";
                let signal = RtcSignal::Description { sdp: self.tap.pass_text(&line.repeat(20)) };
                self.post(index, Input::RtcSignal { link, signal });
            }
            LinkCommand::ListenTcp { link, .. } => {
                let addresses = vec![self.tap.pass_text("[2001:db8::7]:5000")];
                self.post(index, Input::Listening { link, addresses });
            }
            _ => {}
        }
    }

    fn tell(&mut self, notices: impl IntoIterator<Item = (Socket, String)>) {
        for ((index, link), text) in notices {
            self.post(index, Input::Text { link, text: self.tap.pass_text(&text) });
        }
    }

    fn post(&mut self, index: usize, input: Input) {
        self.arrivals.push_back((index, Arrival::Input(input)));
    }
}

fn by_code(_: usize, tap: &Tap) -> bool {
    let mut world = World::new(tap, false);
    world.meet(HOST, Meeting::NewCode { relay: RELAY.into(), page: None });
    if let Some(code) = world.invitation.take() {
        world.meet(VIEWER, Meeting::Code { relay: RELAY.into(), code });
    }
    world.wait();
    world.is_admitted
}

/// In the second variant the two sign each other's logs. Those signatures are truly checked, so
/// that session ends there.
fn by_call(variant: usize, tap: &Tap) -> bool {
    let (mut caller, mut callee) = PAIRED.with(Clone::clone);
    let mut world = World::new(tap, variant == 1);
    for (index, actor) in [(HOST, &callee), (VIEWER, &caller), (LISTENER, &callee)] {
        world.devices[index].0.act_as(&OwnDevice::new(Device::stored(&actor.identity)));
    }
    let [of_callee, of_caller] =
        [&mut caller, &mut callee].map(|actor| StoredRecord::from(actor.record().clone()));
    world.meet(LISTENER, Meeting::Listen { relay: RELAY.into(), record: of_caller.clone() });
    world.meet(VIEWER, Meeting::Call { relay: RELAY.into(), record: of_callee });
    if let Some(ticket) = world.invitation.take() {
        let (relay, ticket) = (RELAY.into(), tap.pass_text(&ticket));
        world.meet(HOST, Meeting::Answer { relay, record: of_caller, ticket, attended: true });
    }
    world.wait();
    world.connected == 2
}
