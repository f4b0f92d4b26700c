//! Sets up a direct TCP link. Either side may be the one that can be reached, so both listen and
//! both dial. Addresses travel inside the session, and the first link to prove itself is kept.

use std::time::Duration;

use skybridge_base::{Failure, Result, Streams, Time};
use skybridge_session::{LinkId, Path, Session, Wire};

use super::addresses::dialable;
use super::control::Control;
use crate::LinkCommand;
use crate::outbox::Outbox;

/// How many of the peer's addresses are dialled, and how many callers are taken, in one attempt.
const MAX_ADDRESSES: usize = 8;
const MAX_ATTEMPTS: u32 = 32;
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_AFTER: Duration = Duration::from_secs(1);

pub struct Tcp {
    /// The initiator picks among links that all work, so that the two keep the same one.
    picks: bool,
    attempts: u32,
    has_dialled: bool,
    listener: Option<LinkId>,
    links: Vec<LinkId>,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Idle { retry_at: Option<Time> },
    Trying { until: Time },
    Linked(LinkId),
}

impl Tcp {
    pub fn new(now: Time, picks: bool) -> Self {
        let state = State::Idle { retry_at: Some(now) };
        Self { picks, attempts: 0, has_dialled: false, listener: None, links: Vec::new(), state }
    }

    pub fn owns(&self, link: LinkId) -> bool {
        self.listener == Some(link) || self.links.contains(&link)
    }

    /// No attempt begins while the peer could not hear of it.
    pub fn deadline<W: Wire>(&self, session: &Session<W>) -> Option<Time> {
        match self.state {
            State::Idle { retry_at } => retry_at.filter(|_| session.is_answering()),
            State::Trying { until } => Some(until),
            State::Linked(_) => None,
        }
    }

    pub fn tick<W: Wire>(&mut self, now: Time, session: &mut Session<W>, outbox: &mut Outbox<W>) {
        let is_due = self.deadline(session).is_some_and(|deadline| now >= deadline);
        match (self.state, session.proven_link(Path::Tcp)) {
            (State::Idle { .. }, _) if is_due => {
                self.begin(now, self.attempts + 1, session, outbox)
            }
            (State::Trying { .. }, Some(link)) if self.picks || is_due => {
                self.close_all_but(Some(link), now, session, outbox);
                self.state = State::Linked(link);
            }
            (State::Trying { .. }, None) if is_due => {
                self.close_all_but(None, now, session, outbox);
                self.state = State::Idle { retry_at: None };
            }
            _ => {}
        }
    }

    /// What failed on one network may work on the next.
    pub fn revive(&mut self, now: Time) {
        if let State::Idle { retry_at } = &mut self.state {
            *retry_at = (self.attempts < MAX_ATTEMPTS).then_some(now);
        }
    }

    pub fn listening(&self, mut addresses: Vec<String>, streams: &mut dyn Streams) {
        addresses.retain(|address| dialable(address).is_some());
        addresses.truncate(MAX_ADDRESSES);
        Control::Tcp { attempt: self.attempts, addresses }.send(streams);
    }

    pub fn invited<W: Wire>(
        &mut self,
        now: Time,
        (attempt, addresses): (u32, Vec<String>),
        session: &mut Session<W>,
        outbox: &mut Outbox<W>,
    ) -> Result<()> {
        if attempt > MAX_ATTEMPTS {
            return Err(Failure::violation("too many TCP invitations"));
        }
        if attempt > self.attempts {
            self.begin(now, attempt, session, outbox);
        }
        let is_current = attempt == self.attempts && matches!(self.state, State::Trying { .. });
        if is_current && !std::mem::replace(&mut self.has_dialled, true) {
            for address in addresses.iter().filter_map(|it| dialable(it)).take(MAX_ADDRESSES) {
                let (host, port) = (address.ip().to_string(), address.port());
                self.links.push(outbox.dial(|link| LinkCommand::DialTcp { link, host, port }));
            }
        }
        Ok(())
    }

    pub fn lost<W>(&mut self, now: Time, link: LinkId, outbox: &mut Outbox<W>) {
        outbox.close(link);
        self.links.retain(|held| *held != link);
        if matches!(self.state, State::Linked(kept) if kept == link) {
            let retry_at = (self.attempts < MAX_ATTEMPTS).then_some(now + RETRY_AFTER);
            self.state = State::Idle { retry_at };
        }
    }

    fn begin<W: Wire>(
        &mut self,
        now: Time,
        attempt: u32,
        session: &mut Session<W>,
        outbox: &mut Outbox<W>,
    ) {
        self.close_all_but(None, now, session, outbox);
        self.links = (0..MAX_ADDRESSES).map(|_| outbox.reserve_link()).collect();
        let callers = self.links.clone();
        self.listener = Some(outbox.dial(|link| LinkCommand::ListenTcp { link, callers }));
        (self.attempts, self.has_dialled) = (attempt, false);
        self.state = State::Trying { until: now + ATTEMPT_TIMEOUT };
    }

    fn close_all_but<W: Wire>(
        &mut self,
        kept: Option<LinkId>,
        now: Time,
        session: &mut Session<W>,
        outbox: &mut Outbox<W>,
    ) {
        let unwanted = self.links.extract_if(.., |link| Some(*link) != kept);
        for link in self.listener.take().into_iter().chain(unwanted) {
            session.remove_link(now, link);
            outbox.close(link);
        }
    }
}
