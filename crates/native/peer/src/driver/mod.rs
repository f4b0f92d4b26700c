//! Drives one endpoint: feed it, drain it, sleep until its deadline.

mod cipher;
pub mod circuits;
mod clock;
mod link;
mod links;
mod relay;
mod route;
mod tcp;
mod webrtc;

use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker, ready};

use futures_util::task::AtomicWaker;
use skybridge_base::{Failure, FailureCode, Result, Time};
use skybridge_crypto::{Provider, Secret};
use skybridge_endpoint::{Endpoint, EndpointConfig, Environment, Input, OwnDevice, Path};
use tokio::sync::mpsc;
use tokio::task::coop;
use tokio::time::{Instant, Sleep, sleep_until};

pub use self::clock::Clock;
use self::link::LinkEvent;
use self::links::Links;
pub use self::route::{Route, RouteOptions};
use crate::home::{AuditOrder, AuditWriter};

/// The direct paths that [`Links`] can open.
pub const DIRECT_PATHS: [Path; 2] = [Path::Webrtc, Path::Tcp];

/// Messages that may wait for the endpoint before links stop reading.
const EVENT_QUEUE: usize = 16;

pub type Output = skybridge_endpoint::Output<Vec<u8>>;

/// One connection. It prints nothing, and a process may run any number of them.
pub struct Driver {
    endpoint: Endpoint<Vec<u8>>,
    links: Links,
    audit: AuditWriter,
    /// The way in for the audit log's answers.
    inputs: mpsc::Sender<LinkEvent>,
    events: mpsc::Receiver<LinkEvent>,
    clock: Clock,
    timer: Pin<Box<Sleep>>,
    owner: Arc<Owner>,
    outcome: Option<Result<()>>,
}

/// Passes a provider's wake-up on to whichever task polls the driver.
#[derive(Default)]
struct Owner(AtomicWaker);

impl Wake for Owner {
    fn wake(self: Arc<Self>) {
        self.0.wake();
    }
}

impl Driver {
    pub fn new(
        config: EndpointConfig,
        provider: Rc<dyn Provider>,
        audit: AuditWriter,
        route: RouteOptions,
    ) -> Result<Self> {
        let owner = Arc::new(Owner::default());
        let environment =
            Environment { provider, waker: Waker::from(owner.clone()), seed: seed()? };
        let (sender, events) = mpsc::channel(EVENT_QUEUE);
        Ok(Self {
            endpoint: Endpoint::new(config, environment)?,
            links: Links::new(sender.clone(), route),
            audit,
            inputs: sender,
            events,
            clock: Clock::new(),
            timer: Box::pin(sleep_until(Instant::now())),
            owner,
            outcome: None,
        })
    }

    pub fn now(&self) -> Time {
        self.clock.now()
    }

    pub fn act_as(&mut self, own: &OwnDevice) {
        self.endpoint.act_as(own);
    }

    /// It takes effect as [`Driver::next`] is polled.
    pub fn handle(&mut self, input: Input) {
        self.endpoint.handle(self.clock.now(), input);
    }

    /// The next event or service output, or `None` once the service has finished its work.
    ///
    /// The connection runs only while this is polled. It is cancel-safe, so it suits `select!`.
    pub async fn next(&mut self) -> Result<Option<Output>> {
        poll_fn(|context| self.poll_next(context)).await
    }

    /// Sends what is queued. A connection that still runs is ended first, with `reason`.
    pub async fn close(mut self, reason: Failure) {
        self.handle(Input::Abort { failure: reason });
        while let Ok(Some(_)) = self.next().await {}
        self.events.close();
        tokio::join!(self.links.flush(), self.audit.settle());
    }

    fn poll_next(&mut self, context: &mut Context) -> Poll<Result<Option<Output>>> {
        self.owner.0.register(context.waker());
        loop {
            if let Some(outcome) = &self.outcome {
                return Poll::Ready(outcome.clone().map(|()| None));
            }
            // A service that always has more to say must not starve the links' tasks.
            ready!(coop::poll_proceed(context)).made_progress();
            let now = self.clock.now();
            match self.endpoint.poll(now) {
                Some(Output::Link { command }) => self.links.obey(command),
                Some(Output::Job { job }) => match self.links.run(job) {
                    Ok(Some(result)) => self.endpoint.complete(now, result),
                    Ok(None) => {}
                    Err(failure) => self.handle(Input::Abort { failure }),
                },
                Some(Output::Audit { event }) => self.audit.order(AuditOrder::Record(event.into())),
                Some(Output::AuditCheckpoint { json }) => self.audit.order(AuditOrder::Keep(json)),
                Some(Output::WantAuditHead) => {
                    self.audit.order(AuditOrder::Head(now, self.audit_answer()));
                }
                Some(Output::WantAuditEntry { head }) => {
                    self.audit.order(AuditOrder::Find(head, self.audit_answer()));
                }
                Some(Output::Closed { failure }) => {
                    self.outcome = Some(failure.map_or(Ok(()), Err))
                }
                Some(output) => return Poll::Ready(Ok(Some(output))),
                None => match self.events.poll_recv(context) {
                    Poll::Ready(Some(LinkEvent::Message(link, bytes))) => {
                        self.endpoint.accept(now, link, bytes);
                    }
                    Poll::Ready(Some(LinkEvent::Input(input))) => self.handle(*input),
                    Poll::Ready(None) | Poll::Pending => ready!(self.poll_deadline(context)),
                },
            }
        }
    }

    fn audit_answer(&self) -> Box<dyn FnOnce(Input) + Send> {
        let inputs = self.inputs.clone();
        Box::new(move |input| drop(inputs.blocking_send(LinkEvent::Input(input.into()))))
    }

    fn poll_deadline(&mut self, context: &mut Context) -> Poll<()> {
        let Some(due) = self.endpoint.deadline() else { return Poll::Pending };
        self.timer.as_mut().reset(self.clock.instant_of(due));
        self.timer.as_mut().poll(context)
    }
}

pub fn seed() -> Result<Secret<32>> {
    let mut filled = Ok(());
    let seed = Secret::fill(|bytes| filled = aws_lc_rs::rand::fill(bytes));
    let no_randomness = |_| Failure::new(FailureCode::Internal, "The system gave no randomness.");
    filled.map(|()| seed).map_err(no_randomness)
}
