//! One ordered pipe to the peer.

mod flow;
mod health;
mod in_order;
mod join;
mod records;
mod tail_probe;

use skybridge_base::{Result, Time};
use skybridge_crypto::Rng;

pub use self::flow::Company;
use self::flow::Flow;
use self::health::Health;
use self::join::{JOIN_LEN, Join};
pub use self::records::Records;
use self::tail_probe::TailProbe;
use crate::event::Outbox;
use crate::frame::Frame;
use crate::keys::{Roots, Side};
use crate::{Event, LinkId, Padding, Path, Wire};

pub struct Link<W> {
    pub id: LinkId,
    pub path: Path,
    pub health: Health,
    pub flow: Flow,
    pub tail_probe: TailProbe,
    /// Whoever is at the far end has shown that it holds the session's keys.
    pub proven: bool,
    pub pong_owed: Option<u64>,
    pub ping_wanted: bool,
    pub claim_owed: Option<u32>,
    state: State<W>,
}

enum State<W> {
    Joining { ours: Join, padding: Padding },
    Keyed(Records<W>),
}

impl<W: Wire> Link<W> {
    /// The link that carried the handshake, which has confirmed the keys already.
    pub fn first(now: Time, id: LinkId, path: Path, records: Records<W>) -> Self {
        Self { proven: true, ..Self::new(now, id, path, State::Keyed(records)) }
    }

    pub fn join(
        now: Time,
        (id, path): (LinkId, Path),
        (epoch, salt): (u32, [u8; 16]),
        padding: Padding,
        outbox: &mut Outbox<W>,
    ) -> Self {
        let ours = Join { epoch, salt };
        outbox.push(Event::Transmit { link: id, bytes: W::from_vec(ours.encode()) });
        let mut link = Self::new(now, id, path, State::Joining { ours, padding });
        link.health.asked(now);
        link
    }

    fn new(now: Time, id: LinkId, path: Path, state: State<W>) -> Self {
        Self {
            id,
            path,
            health: Health::answering(now),
            flow: Flow::new(path),
            tail_probe: TailProbe::default(),
            claim_owed: None,
            proven: false,
            pong_owed: None,
            ping_wanted: false,
            state,
        }
    }

    pub fn records(&mut self) -> Option<&mut Records<W>> {
        match &mut self.state {
            State::Keyed(records) => Some(records),
            State::Joining { .. } => None,
        }
    }

    pub fn is_flushed(&self) -> bool {
        match &self.state {
            State::Keyed(records) => records.is_flushed(),
            State::Joining { .. } => true,
        }
    }

    pub fn is_dead(&self, now: Time) -> bool {
        self.health.is_dead(now) || self.flow.is_flooded()
    }

    pub fn is_answering(&self, now: Time) -> bool {
        self.proven && !self.health.is_stalled(now)
    }

    pub fn receive(&mut self, bytes: W, roots: &Roots, outbox: &mut Outbox<W>) -> Result<()> {
        let (ours, padding) = match &mut self.state {
            State::Keyed(records) => return records.open(bytes, roots, outbox),
            State::Joining { ours, padding } => (*ours, *padding),
        };
        // A relay socket may still deliver records of the link that it carried before.
        let join = (bytes.byte_len() == JOIN_LEN).then(|| Join::parse(&bytes.into_vec()));
        if let Some(theirs) = join.flatten() {
            let salt = match roots.side() {
                Side::Initiator => Join::link_salt(ours, theirs),
                Side::Responder => Join::link_salt(theirs, ours),
            };
            let epochs = (ours.epoch, theirs.epoch);
            self.state = State::Keyed(Records::new(self.id, salt, padding, roots, epochs)?);
            self.ping_wanted = true;
        }
        Ok(())
    }

    pub fn answered(&mut self, now: Time, stamp: u64, company: Company) {
        self.flow.answered(now, stamp, company);
        self.tail_probe = TailProbe::default();
    }

    /// Appends the frames that concern this link alone.
    pub fn write_probes(
        &mut self,
        now: Time,
        active: bool,
        company: Company,
        rng: &mut Rng,
        record: &mut Vec<u8>,
    ) {
        if let Some(stamp) = self.pong_owed.take() {
            Frame::Pong(stamp).encode(record);
        }
        if let Some(number) = self.claim_owed.take() {
            Frame::Claim(number).encode(record);
        }
        let is_due = self.health.wants_ping(now, active) || self.flow.wants_probe(company);
        if std::mem::take(&mut self.ping_wanted) | self.tail_probe.take_ping() | is_due {
            self.health.asked(now);
            let stamp = u64::from_le_bytes(rng.array());
            self.flow.probe(now, stamp);
            Frame::Ping(stamp).encode(record);
        }
    }
}
