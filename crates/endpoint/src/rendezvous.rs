//! An endpoint's life up to the handshake's end: wait in the room, then negotiate.

use std::collections::VecDeque;
use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Result, Time};
use skybridge_crypto::Rng;
use skybridge_handshake::{Code, Established, Negotiation, Role, Setup, Side, Step, TrustRecord};
use skybridge_session::{LinkId, Wire};

use crate::code_keeper::CodeKeeper;
use crate::outbox::Outbox;
use crate::pairing::{Ringer, Ticket};
use crate::relay::{RelayAddress, RelayClient, RelayEvent, Room, Seat};
use crate::services::misuse;
use crate::{ConnectionEvent, Input, Invitation, LinkCommand, Meeting, Output};
use crate::{DeviceEdit, PairingOutput, Purpose, StoredRecord};

/// Messages that may wait while a provider computes. An honest peer has at most a few in flight.
const MAX_WAITING: usize = 32;
/// A caller dials the room of its call before it rings.
const CALLER_TIMEOUT: Duration = Duration::from_secs(12);

pub struct Rendezvous<W> {
    relay: RelayClient,
    stage: Stage,
    /// Taken when the negotiation starts.
    setup: Option<Setup>,
    is_by_code: bool,
    /// Until a paired device that we call has come.
    ringer: Option<Ringer>,
    /// A pairing that a code has made. It is stored only if both sides then say that they mean to.
    pub new_record: Option<Box<TrustRecord>>,
    inbox: VecDeque<W>,
    /// Held back until the inbox is read, as the peer's last words may name a better cause.
    interruption: Option<Failure>,
}

enum Stage {
    AwaitingJoiner(Box<CodeKeeper>),
    /// `elsewhere` is the relay that the link names, if that is not the one in use.
    AwaitingMaker {
        code: Code,
        elsewhere: Option<RelayAddress>,
    },
    AwaitingListener {
        record: Box<TrustRecord>,
    },
    AwaitingCaller {
        record: Box<TrustRecord>,
        until: Time,
    },
    Negotiating(Box<Negotiation>),
}

impl<W: Wire> Rendezvous<W> {
    /// `purpose` is this side's first.
    pub fn start(
        now: Time,
        (meeting, purpose): (Meeting, Purpose),
        setup: Setup,
        rng: &mut Rng,
        outbox: &mut Outbox<W>,
    ) -> Result<Self> {
        let mut ringer = None;
        let (relay, room, stage) = match meeting {
            Meeting::NewCode { relay, page } => {
                let keeper = CodeKeeper::new(rng.fork(), page, purpose == Purpose::Pair);
                (relay, Room::NewCode { wanted: None }, Stage::AwaitingJoiner(keeper.into()))
            }
            Meeting::Code { relay, code } => {
                let Invitation { code, relay: named } = Invitation::parse(&code)?;
                if code.has_secret() && purpose != Purpose::Pair {
                    let message = "That link is for pairing. Give it to \"skybridge pair\". It has not been used up.";
                    return Err(Failure::new(FailureCode::PurposeMismatch, message));
                }
                let room = Room::Code(code.number().to_string());
                let used = RelayAddress::parse(&relay)?;
                let elsewhere = named.filter(|named| named.base() != used.base());
                (relay, room, Stage::AwaitingMaker { code, elsewhere })
            }
            Meeting::Call { relay, record: StoredRecord(record) } => {
                let whom = (RelayAddress::parse(&relay)?, &*record);
                let rung = Ringer::new(now, whom, purpose.counterpart(), rng.fork(), outbox);
                let room = ringer.insert(rung).ticket().room(Seat::B);
                (relay, room, Stage::AwaitingListener { record })
            }
            Meeting::Answer { relay, record: StoredRecord(record), ticket, .. } => {
                let room = Ticket::parse(&ticket)?.room(Seat::A);
                (relay, room, Stage::AwaitingCaller { record, until: now + CALLER_TIMEOUT })
            }
            Meeting::Listen { .. } => return Err(misuse("a listener to connect")),
        };
        let mut relay = RelayClient::new(RelayAddress::parse(&relay)?, rng.array());
        relay.dial(now, &room, outbox);
        Ok(Self {
            relay,
            stage,
            setup: Some(setup),
            is_by_code: !matches!(room, Room::Named { .. }),
            ringer,
            new_record: None,
            inbox: VecDeque::new(),
            interruption: None,
        })
    }

    /// The relay seat, and the records that followed the handshake.
    pub fn into_parts(self) -> (RelayClient, VecDeque<W>) {
        (self.relay, self.inbox)
    }

    pub fn handle(&mut self, now: Time, input: Input, outbox: &mut Outbox<W>) {
        if let Some(Err(failure)) = self.ringer.as_mut().map(|it| it.handle(now, &input, outbox)) {
            self.interrupt(failure);
        }
        let event = self.relay.handle(now, &input, outbox);
        self.relay_event(now, event, outbox);
    }

    pub fn accept(&mut self, link: LinkId, bytes: W) {
        if !self.is_ours(link) || !matches!(self.stage, Stage::Negotiating(_)) {
            return;
        }
        if self.inbox.len() < MAX_WAITING && bytes.byte_len() <= skybridge_session::MAX_RECORD {
            self.inbox.push_back(bytes);
        } else {
            self.interrupt(Failure::violation("a flood of handshake messages"));
        }
    }

    pub fn log_written(&mut self, is_written: bool) {
        if let Stage::Negotiating(negotiation) = &mut self.stage {
            negotiation.log_written(is_written);
        }
    }

    /// `None` once the peer has come.
    pub fn take_setup(&mut self) -> Option<Setup> {
        self.setup.take()
    }

    pub fn abort(&mut self, failure: Failure) {
        self.inbox.clear();
        self.interrupt(failure);
    }

    pub fn advance(
        &mut self,
        now: Time,
        outbox: &mut Outbox<W>,
    ) -> Result<Option<Box<Established>>> {
        let event = self.relay.tick(now, outbox);
        self.relay_event(now, event, outbox);
        let Stage::Negotiating(negotiation) = &mut self.stage else {
            return self.wait(now, outbox).map(|()| None);
        };
        loop {
            match negotiation.poll(now) {
                Some(Step::Send(bytes)) => {
                    if let Some(link) = self.relay.link() {
                        outbox.command(LinkCommand::Send { link, bytes: W::from_vec(bytes) });
                    }
                }
                Some(Step::Event(event)) => outbox.push(Output::Audit { event }),
                Some(Step::Save(record)) if self.is_by_code => self.new_record = Some(record),
                Some(Step::Save(record)) => {
                    let edit = DeviceEdit::Absorb { record: StoredRecord(record) };
                    outbox.push(Output::Pairing { output: PairingOutput::Edit { edit } });
                }
                Some(Step::Established(established)) => {
                    return self.interruption.take().map_or(Ok(Some(established)), Err);
                }
                Some(Step::Failed(failure)) => return Err(failure),
                None if negotiation.asks_for_log() => outbox.push(Output::WantAuditHead),
                None if !negotiation.wants_message() => return Ok(None),
                None => match (self.inbox.pop_front(), &mut self.interruption) {
                    (Some(bytes), _) => negotiation.receive(now, &bytes.into_vec()),
                    (None, interruption) => match interruption.take() {
                        Some(failure) => negotiation.abort(now, failure),
                        None => return Ok(None),
                    },
                },
            }
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        let patience = match &self.stage {
            Stage::Negotiating(negotiation) => return negotiation.deadline(),
            Stage::AwaitingCaller { until, .. } => Some(*until),
            Stage::AwaitingJoiner(keeper) => keeper.deadline(),
            _ => self.ringer.as_ref().and_then(Ringer::deadline),
        };
        patience.into_iter().chain(self.relay.deadline()).min()
    }

    /// Fails if there is no more reason to wait for the peer.
    fn wait(&mut self, now: Time, outbox: &mut Outbox<W>) -> Result<()> {
        self.interruption.take().map_or(Ok(()), Err)?;
        if matches!(self.stage, Stage::AwaitingCaller { until, .. } if now >= until) {
            return Err(Failure::new(FailureCode::PeerLeft, "The caller has hung up."));
        }
        if let Stage::AwaitingJoiner(keeper) = &mut self.stage {
            keeper.tick(now, &mut self.relay, outbox);
        }
        self.ringer.as_mut().map_or(Ok(()), |ringer| ringer.tick(now, outbox))
    }

    fn is_ours(&self, link: LinkId) -> bool {
        self.relay.link() == Some(link)
    }

    fn interrupt(&mut self, failure: Failure) {
        self.interruption.get_or_insert(failure);
    }

    fn relay_event(&mut self, now: Time, event: Option<RelayEvent>, outbox: &mut Outbox<W>) {
        match event {
            None => {}
            Some(RelayEvent::Seated { room, peer_present }) => {
                if let Stage::AwaitingJoiner(keeper) = &mut self.stage
                    && let Err(failure) = keeper.seated(now, (self.relay.address(), &room), outbox)
                {
                    return self.interrupt(failure);
                }
                if peer_present {
                    self.negotiate(now, outbox);
                }
            }
            Some(RelayEvent::PeerJoined) => self.negotiate(now, outbox),
            Some(RelayEvent::PeerLeft) => self.interrupt(self.peer_left()),
            Some(RelayEvent::Lost(failure)) => {
                if let Err(failure) = self.survive(now, failure, outbox) {
                    self.interrupt(failure);
                }
            }
        }
    }

    /// Only a waiting maker outlives its socket, and not if the relay was its own.
    fn survive(&mut self, now: Time, failure: Failure, outbox: &mut Outbox<W>) -> Result<()> {
        match &mut self.stage {
            Stage::AwaitingJoiner(keeper) if !self.relay.is_embedded => {
                keeper.lost(now, failure, outbox)
            }
            Stage::AwaitingMaker { elsewhere: Some(named), .. } => {
                let message = format!(
                    "{failure} The link names another relay, {}, which was not tried. To use it, \
                     leave out --relay and SKYBRIDGE_RELAY.",
                    named.base()
                );
                Err(Failure::new(failure.code, message))
            }
            _ => Err(failure),
        }
    }

    /// Happens at most once, whatever the relay says, so a code allows one guess.
    fn negotiate(&mut self, now: Time, outbox: &mut Outbox<W>) {
        let Some(setup) = self.setup.take() else { return };
        let negotiation = match &self.stage {
            Stage::AwaitingJoiner(keeper) => {
                let Some(code) = keeper.code() else { return };
                Negotiation::by_code(Side::Maker, code, setup, now)
            }
            Stage::AwaitingMaker { code, .. } => {
                Negotiation::by_code(Side::Joiner, code, setup, now)
            }
            Stage::AwaitingListener { record } => {
                Negotiation::by_pairing(Role::Initiator, (**record).clone(), setup, now)
            }
            Stage::AwaitingCaller { record, .. } => {
                Negotiation::by_pairing(Role::Responder, (**record).clone(), setup, now)
            }
            Stage::Negotiating(_) => return,
        };
        if let Some(ringer) = self.ringer.take() {
            ringer.hang_up(outbox);
        }
        outbox.event(ConnectionEvent::PeerJoined);
        self.stage = Stage::Negotiating(negotiation.into());
    }

    fn peer_left(&self) -> Failure {
        let advice = if self.is_by_code { "The code is spent: start again." } else { "Try again." };
        let message = format!("The other side left during the handshake. {advice}");
        Failure::new(FailureCode::PeerLeft, message)
    }
}
