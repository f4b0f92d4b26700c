use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use skybridge_base::{Failure, FailureCode, Result, Time};
use skybridge_crypto::Rng;
use skybridge_policy::{Event, EventKind, Subject, TrustRecord};

use super::frame::{self, Frame, Kind};
use super::{Setup, Step, TIMEOUT};
use crate::padding::{self, Padding};

/// How many frames may overtake the one that is awaited.
const MAX_EARLY: u8 = 2;

/// Stands between a negotiation's script and its platform. The script sees the peer's frames once
/// each and in order, whatever the network did.
#[derive(Clone)]
pub struct Mailbox(Rc<RefCell<State>>);

struct State {
    now: Time,
    deadline: Time,
    subject: Subject,
    padding: Padding,
    /// `None` after the end.
    fill: Option<Rng>,
    sent: u8,
    taken: u8,
    /// Kind and body, by sequence number.
    arrived: BTreeMap<u8, (u8, Vec<u8>)>,
    is_awaited: bool,
    peer_refused: bool,
    conceals_causes: bool,
    log: Log,
    steps: VecDeque<Step>,
}

/// What is known of the platform's audit log.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Log {
    NotKept,
    HasEveryDowngrade,
    LacksDowngrade,
    Asked,
    Unwritable,
}

/// The script's side.
impl Mailbox {
    pub fn now(&self) -> Time {
        self.0.borrow().now
    }

    pub fn send(&self, kind: Kind, body: &[u8]) {
        let mut state = self.0.borrow_mut();
        let frame = Frame::Message { kind: kind as u8, sequence: state.sent, body };
        state.sent += 1;
        state.send(&frame, matches!(kind, Kind::Opening | Kind::Handshake));
    }

    pub async fn receive(&self, expected: Kind) -> Result<Vec<u8>> {
        let (kind, body) = poll_fn(|_| self.0.borrow_mut().take()).await;
        if kind != expected as u8 {
            return Err(self.out_of_turn());
        }
        Ok(body)
    }

    pub fn describe(&self, subject: Subject) {
        self.0.borrow_mut().subject = subject;
    }

    /// From now on, a refusal does not tell the peer what went wrong.
    pub fn conceal_causes(&self) {
        self.0.borrow_mut().conceals_causes = true;
    }

    pub fn event(&self, kind: EventKind) -> Event {
        self.0.borrow().subject.event(kind, self.now())
    }

    pub fn report(&self, event: Event) {
        let mut state = self.0.borrow_mut();
        if event.is_downgrade() && state.log != Log::NotKept {
            state.log = Log::LacksDowngrade;
        }
        state.steps.push_back(Step::Event(event));
    }

    /// Waits until the platform has stored any downgrade that was reported (G8).
    pub async fn downgrade_recorded(&self) -> Result<()> {
        let message = "This connection would fall back to classic cryptography, which is allowed \
                       only once the audit log has recorded it, and the log cannot be written. \
                       Make it writable, or use a post-quantum provider on both sides.";
        poll_fn(|_| match self.0.borrow().log {
            Log::NotKept | Log::HasEveryDowngrade => Poll::Ready(Ok(())),
            Log::LacksDowngrade | Log::Asked => Poll::Pending,
            Log::Unwritable => Poll::Ready(Err(Failure::new(FailureCode::PolicyRefused, message))),
        })
        .await
    }

    pub fn save(&self, record: &TrustRecord) {
        self.0.borrow_mut().steps.push_back(Step::Save(Box::new(record.clone())));
    }

    fn out_of_turn(&self) -> Failure {
        let failure = Failure::violation("a handshake frame out of turn");
        self.report(self.event(EventKind::UnexpectedStateTransition).because(failure.code));
        failure
    }
}

/// The platform's side.
impl Mailbox {
    pub(super) fn new(subject: Subject, setup: &Setup, fill: Rng, now: Time) -> Self {
        Self(Rc::new(RefCell::new(State {
            now,
            deadline: now + TIMEOUT,
            subject,
            padding: setup.padding,
            fill: Some(fill),
            sent: 0,
            taken: 0,
            arrived: BTreeMap::new(),
            is_awaited: false,
            peer_refused: false,
            conceals_causes: false,
            log: if setup.keeps_log { Log::HasEveryDowngrade } else { Log::NotKept },
            steps: VecDeque::new(),
        })))
    }

    pub(super) fn set_time(&self, now: Time) {
        self.0.borrow_mut().now = now;
    }

    pub(super) fn deadline(&self) -> Time {
        self.0.borrow().deadline
    }

    pub(super) fn restart_timeout(&self, now: Time) {
        self.0.borrow_mut().deadline = now + TIMEOUT;
    }

    pub(super) fn is_awaited(&self) -> bool {
        self.0.borrow().is_awaited
    }

    pub(super) fn ask_for_log(&self) -> bool {
        self.move_log(Log::LacksDowngrade, Log::Asked)
    }

    pub(super) fn log_written(&self, is_written: bool) {
        self.move_log(
            Log::Asked,
            if is_written { Log::HasEveryDowngrade } else { Log::Unwritable },
        );
    }

    fn move_log(&self, from: Log, to: Log) -> bool {
        let log = &mut self.0.borrow_mut().log;
        let has_moved = *log == from;
        if has_moved {
            *log = to;
        }
        has_moved
    }

    pub(super) fn next_step(&self) -> Option<Step> {
        self.0.borrow_mut().steps.pop_front()
    }

    pub(super) fn deliver(&self, frame: &[u8]) -> Result<()> {
        match Frame::decode(padding::strip(frame))? {
            Frame::Refusal(name) => {
                self.0.borrow_mut().peer_refused = true;
                Err(frame::explain_refusal(name))
            }
            Frame::Message { kind, sequence, body } => {
                let ahead = sequence.checked_sub(self.0.borrow().taken);
                match ahead {
                    None => {} // A duplicate.
                    Some(0..=MAX_EARLY) => {
                        let arrived = &mut self.0.borrow_mut().arrived;
                        arrived.entry(sequence).or_insert_with(|| (kind, body.into()));
                    }
                    Some(_) => return Err(self.out_of_turn()),
                }
                Ok(())
            }
        }
    }

    /// What the peer claims raises no alarm here, and is not sent back.
    pub(super) fn report_failure(&self, code: FailureCode) {
        let is_ours = !self.0.borrow().peer_refused;
        if let Some(kind) = EventKind::for_failure(code).filter(|_| is_ours) {
            self.report(self.event(kind).because(code));
        }
        self.report(self.event(EventKind::HandshakeFailed).because(code));
        if is_ours {
            let mut state = self.0.borrow_mut();
            // A suite that is not accepted has not begun, and the peer's user needs to know.
            let is_concealed = state.conceals_causes && code != FailureCode::SuiteNotSupported;
            let name = if is_concealed { frame::ALERT.into() } else { code.to_string() };
            state.send(&Frame::Refusal(name.as_bytes()), false);
        }
    }

    pub(super) fn close(&self, last: Step) {
        self.0.borrow_mut().fill = None;
        self.report(self.event(EventKind::ContextZeroized));
        self.0.borrow_mut().steps.push_back(last);
    }
}

impl State {
    fn send(&mut self, frame: &Frame<'_>, is_handshake: bool) {
        if let Some(fill) = &mut self.fill {
            self.steps.push_back(Step::Send(self.padding.apply(
                frame.encode(),
                is_handshake,
                fill,
            )));
        }
    }

    /// Needs no waker: the platform polls after each delivery.
    fn take(&mut self) -> Poll<(u8, Vec<u8>)> {
        let next = self.arrived.remove(&self.taken);
        self.is_awaited = next.is_none();
        let Some(next) = next else { return Poll::Pending };
        self.taken += 1;
        self.deadline = self.now + TIMEOUT;
        Poll::Ready(next)
    }
}
