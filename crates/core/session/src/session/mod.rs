mod paths;
mod receive;
mod repair;
mod transmit;

use skybridge_base::{Failure, Result, StreamId, Streams, Time};
use skybridge_crypto::{Rng, Secret};

use crate::closing::{DRAIN_TIMEOUT, ECHO_TIMEOUT, Phase, close_record};
use crate::contest::Contest;
use crate::event::Outbox;
use crate::keys::{Algorithms, KeyLimits, Roots, Side};
use crate::link::{Link, Records};
use crate::rekey::Rekey;
use crate::stream::Stream;
use crate::{Event, LinkId, Padding, Path, Wire};

#[derive(Debug)]
pub struct SessionConfig {
    pub side: Side,
    pub root: Secret<32>,
    /// The handshake's transcript hash.
    pub binding: [u8; 32],
    pub algorithms: Algorithms,
    pub padding: Padding,
    pub key_limits: KeyLimits,
    pub rng: Rng,
}

/// Feed it with [`Session::accept`] and [`Session::complete`], drain [`Session::poll`], and poll
/// again at [`Session::deadline`].
pub struct Session<W> {
    now: Time,
    phase: Phase,
    padding: Padding,
    rng: Rng,
    roots: Roots,
    rekey: Rekey,
    links: Vec<Link<W>>,
    /// The link that carries the streams.
    active: Option<LinkId>,
    /// The link that measurement, ours or the peer's, has put above the usual order of paths.
    favoured: Option<LinkId>,
    contest: Contest,
    /// The desktop's latest data is to be sent again on the spare link.
    repeat_owed: bool,
    claims_made: u32,
    claims_seen: u32,
    /// Paths that may carry the services' streams. The session's own use any.
    data_paths: Vec<Path>,
    streams: [Stream; StreamId::ALL.len()],
    last_heard: Time,
    outbox: Outbox<W>,
}

impl<W: Wire> Session<W> {
    /// Continues on the link that carried the handshake.
    pub fn new(now: Time, config: SessionConfig, link: LinkId, path: Path) -> Result<Self> {
        let SessionConfig { side, root, binding, algorithms, padding, key_limits, rng } = config;
        let roots = Roots::new(side, root, algorithms.cipher, key_limits.records_per_key);
        let records = Records::new(link, binding, padding, &roots, (0, 0))?;
        Ok(Self {
            now,
            phase: Phase::Open,
            padding,
            rng,
            roots,
            rekey: Rekey::new(now, algorithms.rekeying, key_limits.root_lifetime),
            links: vec![Link::first(now, link, path, records)],
            active: Some(link),
            favoured: None,
            contest: Contest::new(),
            repeat_owed: false,
            claims_made: 0,
            claims_seen: 0,
            data_paths: Vec::new(),
            streams: StreamId::ALL.map(Stream::new),
            last_heard: now,
            outbox: Outbox::new(),
        })
    }

    /// Until this is called, the services' streams are held back.
    pub fn allow_data_on(&mut self, paths: Vec<Path>) {
        self.data_paths = paths;
    }

    /// Takes on a pipe that leads to the peer. It carries streams once the peer has answered on it.
    pub fn add_link(&mut self, now: Time, id: LinkId, path: Path) {
        self.remove_link(now, id);
        let ours = (self.roots.sending_epoch(), self.rng.array());
        self.links.push(Link::join(now, (id, path), ours, self.padding, &mut self.outbox));
    }

    pub fn remove_link(&mut self, now: Time, id: LinkId) {
        self.now = now;
        let Some(index) = self.link_index(id) else { return };
        self.links.remove(index);
        self.recall_from(id);
        // Whatever broke this link may have broken the others.
        self.links.iter_mut().for_each(|link| link.ping_wanted = true);
        self.choose_active();
    }

    /// The path of the link that carries the streams now, if the services may use it.
    pub fn data_path(&self) -> Option<Path> {
        self.active_link().map(|link| link.path).filter(|path| self.data_paths.contains(path))
    }

    /// The oldest link over `path` on which the peer has shown its keys.
    pub fn proven_link(&self, path: Path) -> Option<LinkId> {
        self.links.iter().find(|link| link.path == path && link.proven).map(|link| link.id)
    }

    /// Whether the peer answers on any link.
    pub fn is_answering(&self) -> bool {
        self.links.iter().any(|link| link.is_answering(self.now))
    }

    pub fn last_heard(&self) -> Time {
        self.last_heard
    }

    /// False once either side has begun to close.
    pub fn is_open(&self) -> bool {
        self.phase == Phase::Open
    }

    /// False once the close has been sent.
    pub fn carries_streams(&self) -> bool {
        self.phase.carries_streams()
    }

    /// Delivers what has been sent, then closes.
    pub fn finish(&mut self, now: Time) {
        if self.is_open() {
            self.phase = Phase::Draining { until: now + DRAIN_TIMEOUT };
        }
    }

    /// Gives an orderly close its whole time again, for a peer that is away.
    pub fn keep_draining(&mut self, now: Time) {
        if let Phase::Draining { until } = &mut self.phase {
            *until = now + DRAIN_TIMEOUT;
        }
    }

    /// Tells the peer why, and closes without waiting for the streams.
    pub fn abort(&mut self, now: Time, reason: &Failure) {
        self.now = now;
        self.send_close(Some(reason), self.is_answering());
    }

    pub fn poll(&mut self, now: Time) -> Option<Event<W>> {
        self.now = now;
        self.outbox.pop().or_else(|| {
            self.advance();
            self.outbox.pop()
        })
    }

    pub fn deadline(&self) -> Option<Time> {
        if !self.phase.carries_streams() {
            return self.phase.deadline();
        }
        let health = self
            .links
            .iter()
            .map(|link| link.health.deadline(self.now, self.active == Some(link.id)));
        let acks = self.streams.iter().filter_map(|stream| stream.receive.ack_due());
        health
            .chain(acks.filter(|_| self.active.is_some()))
            .chain(self.phase.deadline())
            .chain(self.contest.deadline())
            .chain(self.repair_deadline())
            .chain(self.rekey.deadline(&self.roots))
            .min()
    }

    // V8 needs tens of MiB to optimise the one long function that inlining would make.
    #[inline(never)]
    fn advance(&mut self) {
        if self.phase.carries_streams() {
            self.drop_dead_links();
            self.run_contest();
            self.choose_active();
            self.watch_for_loss();
            self.tune_credit();
            if let Err(failure) = self.advance_rekey().and_then(|()| self.transmit()) {
                self.fail(failure, true);
            }
        }
        self.advance_close();
    }

    /// Only direct TCP can carry more than the first credit allows.
    fn tune_credit(&mut self) {
        let tcp = self.active_link().filter(|link| link.path == Path::Tcp);
        let (now, rtt) = (self.now, tcp.and_then(|link| link.flow.min_rtt()).unwrap_or_default());
        let Stream { send, receive } = self.stream(StreamId::TransferData);
        send.tune_credit(now, rtt);
        receive.tune_credit(now, rtt);
    }

    fn advance_rekey(&mut self) -> Result<()> {
        let stream = &mut self.streams[StreamId::Rekey as usize];
        if let Some(epoch) = self.rekey.advance(self.now, stream, &mut self.roots, &mut self.rng)? {
            self.outbox.push(Event::Rekeyed { epoch });
        }
        Ok(())
    }

    fn advance_close(&mut self) {
        if let Phase::Draining { until } = self.phase
            && (self.now >= until || self.streams.iter().all(|stream| stream.send.is_delivered()))
        {
            self.send_close(None, true);
        }
        if let Phase::Closing { until, awaits_peer } = self.phase {
            let settled = !awaits_peer && self.links.iter().all(Link::is_flushed);
            if settled || self.links.is_empty() || self.now >= until {
                self.phase = Phase::Closed;
                self.outbox.push(Event::Closed);
            }
        }
    }

    fn fail(&mut self, failure: Failure, awaits_peer: bool) {
        if self.phase.carries_streams() {
            self.send_close(Some(&failure), awaits_peer);
            self.outbox.push(Event::Failed(failure));
        }
    }

    fn send_close(&mut self, reason: Option<&Failure>, awaits_peer: bool) {
        if self.phase.carries_streams() {
            for records in self.links.iter_mut().filter_map(Link::records) {
                records.seal(close_record(reason), &mut self.outbox);
            }
            self.phase = Phase::Closing { until: self.now + ECHO_TIMEOUT, awaits_peer };
        }
    }

    fn active_link(&self) -> Option<&Link<W>> {
        self.links.iter().find(|link| Some(link.id) == self.active)
    }

    fn link_index(&self, id: LinkId) -> Option<usize> {
        self.links.iter().position(|link| link.id == id)
    }

    fn stream(&mut self, id: StreamId) -> &mut Stream {
        &mut self.streams[id as usize]
    }
}

impl<W: Wire> Streams for Session<W> {
    fn room(&self, stream: StreamId) -> usize {
        self.streams[stream as usize].send.room()
    }

    fn send(&mut self, stream: StreamId, message: Vec<u8>) {
        debug_assert!(message.len() <= skybridge_base::MAX_MESSAGE);
        self.stream(stream).send.write(message);
    }

    fn receive(&mut self, stream: StreamId) -> Option<Vec<u8>> {
        let now = self.now;
        self.stream(stream).receive.take(now)
    }
}

impl<W> std::fmt::Debug for Session<W> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session")
            .field("phase", &self.phase)
            .field("active", &self.active)
            .field("streams", &self.streams)
            .finish_non_exhaustive()
    }
}
