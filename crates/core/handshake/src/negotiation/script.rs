//! Runs the script of a negotiation, which is a future, with no runtime.

use std::fmt;
use std::task::{self, Poll, Waker};

use skybridge_base::{Failure, FailureCode, Result, Time};
use skybridge_crypto::provider::Pending;
use skybridge_crypto::{Provider, Rng};
use skybridge_policy::{
    Event, EventKind, Gate, Role, Severity, Side, Subject, TrustRecord, runs_post_quantum,
};

use super::frame::Frame;
use super::{Context, Established, Mailbox, Setup, Step, TIMEOUT};
use crate::{Code, call, contact, padding};

/// One connection, from its first frame to its session keys. It does no I/O: give it frames and
/// the time, and drain [`Negotiation::poll`] after every call, wake and deadline.
pub struct Negotiation {
    /// Owns every secret, so dropping it wipes them. `None` once the negotiation has ended.
    script: Option<Pending<'static, Established>>,
    mailbox: Mailbox,
    waker: Waker,
}

impl Negotiation {
    /// Starts a first contact. The joiner is the initiator. A code serves one negotiation only,
    /// however that ends.
    pub fn by_code(side: Side, code: &Code, setup: Setup, now: Time) -> Self {
        let code = code.clone();
        Self::start(setup, now, async move |context| match side {
            Side::Joiner => contact::join(context, &code).await,
            Side::Maker => contact::await_joiner(context, &code).await,
        })
    }

    /// Starts a connection with a paired device. `setup.device` must be the stored one.
    pub fn by_pairing(role: Role, record: TrustRecord, setup: Setup, now: Time) -> Self {
        Self::start(setup, now, async move |context| {
            if !context.device.is_stored() {
                let message = "A pairing needs the device identity with which it was made.";
                return Err(Failure::new(FailureCode::Usage, message));
            }
            let gate = Gate::new(context.policy, context.provider.clone(), record).resumed();
            let mut call = call::Call::resume(context, gate);
            match role {
                Role::Initiator => call.place().await,
                Role::Responder => call.answer().await,
            }
        })
    }

    /// False while a provider is at work and after the end. Frames should wait meanwhile, since
    /// the next one may belong to the session.
    pub fn wants_message(&self) -> bool {
        self.script.is_some() && self.mailbox.is_awaited()
    }

    /// True once for each downgrade, which then waits. Store every event that
    /// [`Negotiation::poll`] has given, and answer with [`Negotiation::log_written`].
    pub fn asks_for_log(&mut self) -> bool {
        self.mailbox.ask_for_log()
    }

    pub fn log_written(&mut self, is_written: bool) {
        self.mailbox.log_written(is_written);
    }

    pub fn receive(&mut self, now: Time, frame: &[u8]) {
        self.advance(now);
        if self.script.is_some() {
            match self.mailbox.deliver(frame) {
                Ok(()) => self.advance(now),
                Err(failure) => self.end(Err(failure)),
            }
        }
    }

    pub fn poll(&mut self, now: Time) -> Option<Step> {
        self.advance(now);
        self.mailbox.next_step()
    }

    /// When to poll even if nothing else happens. `None` after the end.
    pub fn deadline(&self) -> Option<Time> {
        self.script.as_ref().map(|_| self.mailbox.deadline())
    }

    /// For a platform that has reason to wait longer than [`TIMEOUT`].
    pub fn restart_timeout(&mut self, now: Time) {
        self.mailbox.restart_timeout(now);
    }

    /// Whether this frame only ends a negotiation, and so is no reason to begin one.
    pub fn is_refusal(frame: &[u8]) -> bool {
        matches!(Frame::decode(padding::strip(frame)), Ok(Frame::Refusal(_)))
    }

    /// Ends with `failure` and tells the peer, unless it has ended already.
    pub fn abort(&mut self, now: Time, failure: Failure) {
        if self.script.is_some() {
            self.mailbox.set_time(now);
            self.end(Err(failure));
        }
    }

    fn start(
        setup: Setup,
        now: Time,
        script: impl AsyncFnOnce(&mut Context) -> Result<Established> + 'static,
    ) -> Self {
        let mut rng = Rng::new(&setup.seed);
        let subject = Subject { mode: setup.mode, ..Subject::default() };
        let mailbox = Mailbox::new(subject, &setup, rng.fork(), now);
        mailbox.report(provider_selected(&mailbox, &*setup.provider));

        let mut context = Context {
            policy: setup.policy(),
            keyring: setup.device.keyring(&mut rng),
            provider: setup.provider,
            device: setup.device,
            replays: setup.replays,
            credential: setup.credential,
            mailbox: mailbox.clone(),
            rng,
        };
        let script = Box::pin(async move {
            context.policy.check(&*context.provider)?;
            script(&mut context).await
        });
        let mut negotiation = Self { script: Some(script), mailbox, waker: setup.waker };
        negotiation.advance(now);
        negotiation
    }

    fn advance(&mut self, now: Time) {
        let Some(script) = &mut self.script else { return };
        self.mailbox.set_time(now);
        if now >= self.mailbox.deadline() {
            let message = format!(
                "The secure connection stalled for {} s. Check both sides' networks and try again.",
                TIMEOUT.as_secs()
            );
            return self.end(Err(Failure::new(FailureCode::Timeout, message)));
        }
        if let Poll::Ready(result) =
            script.as_mut().poll(&mut task::Context::from_waker(&self.waker))
        {
            self.end(result);
        }
    }

    fn end(&mut self, result: Result<Established>) {
        if let Err(failure) = &result {
            self.mailbox.report_failure(failure.code);
        }
        self.script = None;
        self.mailbox.close(match result {
            Ok(established) => Step::Established(Box::new(established)),
            Err(failure) => Step::Failed(failure),
        });
    }
}

fn provider_selected(mailbox: &Mailbox, provider: &dyn Provider) -> Event {
    let mut event = mailbox.event(EventKind::CryptoProviderSelected);
    event.provider = Some(provider.name().into());
    if !runs_post_quantum(provider) {
        event.severity = Severity::Warning;
    }
    event
}

impl fmt::Debug for Negotiation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Negotiation").field("deadline", &self.deadline()).finish_non_exhaustive()
    }
}
