//! Two sessions on a virtual clock, whose platforms finish jobs out of order.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use skybridge_base::{Failure, StreamId, Streams, Time};
use skybridge_crypto::{Rng, Secret};
use skybridge_session::*;

pub const RELAY: LinkId = LinkId(0);
pub const DIRECT: LinkId = LinkId(1);

pub struct End {
    pub session: Session<Vec<u8>>,
    jobs: SoftwareJobs,
    results: Vec<JobResult<Vec<u8>>>,
    pub sent: Vec<(LinkId, Vec<u8>)>,
    pub lost_links: Vec<(LinkId, Failure)>,
    pub failure: Option<Failure>,
    pub epoch: u32,
    pub peer_finished: bool,
    pub closed: bool,
}

#[derive(Default)]
pub struct Pipe {
    pub delay: Duration,
    pub swallows: bool,
    /// Bytes a millisecond, with an endless queue before it.
    pub rate: Option<f64>,
    pub busy_until: [f64; 2],
    /// By the index of the receiving end.
    pub in_flight: [VecDeque<(Time, Vec<u8>)>; 2],
    /// Loses the next message to that end, and resends it as SCTP would.
    pub loses_next: [bool; 2],
    /// How many messages have followed the lost one.
    pub behind_loss: [Option<usize>; 2],
}

impl Pipe {
    fn carry(&mut self, now: Time, to: usize, bytes: Vec<u8>) {
        let sending = self.rate.map_or(0.0, |rate| bytes.len() as f64 / rate);
        self.busy_until[to] = self.busy_until[to].max(now.0 as f64) + sending;
        let mut arrival = Time(self.busy_until[to] as u64) + self.delay;
        let in_flight = &mut self.in_flight[to];
        self.behind_loss[to] = self.behind_loss[to].map(|count| count + 1);
        if std::mem::take(&mut self.loses_next[to]) {
            (arrival, self.behind_loss[to]) = (arrival + Duration::from_secs(1), Some(0));
        } else if self.behind_loss[to] == Some(3)
            && let Some(lost) = in_flight.len().checked_sub(3)
        {
            in_flight[lost].0 = in_flight[lost].0.min(arrival + self.delay * 2);
        }
        in_flight.push_back((arrival, bytes));
    }
}

pub struct Pair {
    pub now: Time,
    pub ends: [End; 2],
    pub pipes: BTreeMap<LinkId, Pipe>,
    rng: Rng,
}

impl Pair {
    pub fn new() -> Self {
        Self::with(0, Padding::Off, KeyLimits::default())
    }

    pub fn with(seed: u8, padding: Padding, key_limits: KeyLimits) -> Self {
        Self::using([Algorithms::default(); 2], seed, padding, key_limits)
    }

    /// With each end's own algorithms.
    pub fn using(
        algorithms: [Algorithms; 2],
        seed: u8,
        padding: Padding,
        key_limits: KeyLimits,
    ) -> Self {
        let mut rng = Rng::new(&Secret::from([seed; 32]));
        let ends = [Side::Initiator, Side::Responder].map(|side| {
            let (root, binding, rng) = (Secret::from([7; 32]), [8; 32], rng.fork());
            let algorithms = algorithms[usize::from(side == Side::Responder)];
            let config =
                SessionConfig { side, root, binding, algorithms, padding, key_limits, rng };
            let mut session = Session::new(Time(0), config, RELAY, Path::Relay).unwrap();
            session.allow_data_on(vec![Path::Relay, Path::Webrtc, Path::Tcp]);
            End {
                session,
                jobs: SoftwareJobs::default(),
                results: Vec::new(),
                sent: Vec::new(),
                lost_links: Vec::new(),
                failure: None,
                epoch: 0,
                peer_finished: false,
                closed: false,
            }
        });
        let relay = Pipe { delay: Duration::from_millis(20), ..Pipe::default() };
        Self { now: Time(0), ends, pipes: BTreeMap::from([(RELAY, relay)]), rng }
    }

    pub fn connect(&mut self, link: LinkId, path: Path) {
        self.pipes.insert(link, Pipe { delay: Duration::from_millis(3), ..Pipe::default() });
        for end in &mut self.ends {
            end.session.add_link(self.now, link, path);
        }
    }

    pub fn cut(&mut self, link: LinkId) {
        self.pipes.remove(&link);
        for end in &mut self.ends {
            end.session.remove_link(self.now, link);
        }
    }

    pub fn pipe(&mut self, link: LinkId) -> &mut Pipe {
        self.pipes.get_mut(&link).unwrap()
    }

    pub fn send(&mut self, from: usize, message: Vec<u8>) {
        self.ends[from].session.send(StreamId::TransferData, message);
    }

    pub fn received(&mut self, at: usize) -> Vec<Vec<u8>> {
        std::iter::from_fn(|| self.ends[at].session.receive(StreamId::TransferData)).collect()
    }

    pub fn run(&mut self, millis: u64) {
        for _ in 0..millis {
            self.now.0 += 1;
            self.step(0);
            self.step(1);
        }
    }

    fn step(&mut self, index: usize) {
        let (now, end) = (self.now, &mut self.ends[index]);
        for (link, pipe) in &mut self.pipes {
            while let Some((_, bytes)) = pipe.in_flight[index].pop_front_if(|(due, _)| *due <= now)
            {
                end.session.accept(now, *link, bytes);
            }
        }
        while !end.results.is_empty() {
            let pick = usize::from(self.rng.array::<1>()[0]) % end.results.len();
            end.session.complete(now, end.results.swap_remove(pick));
        }
        while let Some(event) = end.session.poll(now) {
            match event {
                Event::Transmit { link, bytes } => {
                    end.sent.push((link, bytes.clone()));
                    if let Some(pipe) = self.pipes.get_mut(&link).filter(|pipe| !pipe.swallows) {
                        pipe.carry(now, 1 - index, bytes);
                    }
                }
                Event::Job(job) => end.results.extend(end.jobs.run(job)),
                Event::LinkLost { link, cause } => end.lost_links.push((link, cause)),
                Event::Rekeyed { epoch } => end.epoch = epoch,
                Event::PeerFinished => end.peer_finished = true,
                Event::Failed(failure) => end.failure = Some(failure),
                Event::Closed => end.closed = true,
            }
        }
        let deadline = end.session.deadline();
        assert!(deadline.is_none_or(|deadline| deadline > now), "a host would spin");
    }
}
