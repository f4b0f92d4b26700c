//! The files that one viewer fetches and sends. The core decides what is allowed.

use std::rc::Rc;

use futures_util::future::OptionFuture;
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_desktop::{ExchangeInput, ExchangeOutput};
use skybridge_device::system::shown;
use skybridge_device::{self as device, Destination, Event, ReceiveHooks, Receiving, Sending};
use skybridge_endpoint::ConnectionInfo;
use skybridge_transfer::{Offer, OfferKind};
use tokio::sync::oneshot;

use super::setup::Setup;
use crate::Context;
use crate::transfer::{TransferView, ViewOptions};

pub struct Files<'a> {
    setup: &'a Setup,
    context: &'a Context,
    /// Who the viewer is, and its latest path.
    pub peer: Option<ConnectionInfo>,
    sending: Option<Transfer<Sending>>,
    receiving: Option<Transfer<Receiving<'static, Unasked>>>,
    /// The last transfer must let go of the folder before the next can start.
    closing: Option<oneshot::Receiver<()>>,
    answers: Vec<ExchangeInput>,
}

struct Transfer<Side> {
    number: u32,
    side: Side,
    view: Rc<TransferView>,
}

/// Nobody is asked, so nothing is overwritten and no top-level name that begins with a dot is saved.
struct Unasked;

impl ReceiveHooks for Unasked {
    async fn consider(&self, offer: &Offer) -> Result<bool> {
        Ok(offer.kind == OfferKind::Files)
    }

    async fn take_text(&self, _: String, _: String) -> Result<()> {
        Err(Failure::new(FailureCode::Declined, "A desktop takes only files."))
    }
}

impl<'a> Files<'a> {
    pub fn new(setup: &'a Setup, context: &'a Context) -> Self {
        let answers = vec![ExchangeInput::Offer { names: setup.offered_names.clone() }];
        Self { setup, context, peer: None, sending: None, receiving: None, closing: None, answers }
    }

    /// Gives back what is not about files.
    pub fn obey(&mut self, output: ExchangeOutput) -> Option<ExchangeOutput> {
        match output {
            ExchangeOutput::Sending { transfer, item } => self.start_sending(transfer, item),
            ExchangeOutput::Receiving { transfer } => {
                let folder = Destination::Folder(self.setup.folder.clone());
                self.receiving =
                    Some(self.start(transfer, |it| Receiving::new(&it, folder, &Unasked)));
            }
            // Whatever was left out has had its notice, so a summary's failure is passed over.
            ExchangeOutput::Sender { output, .. } => {
                let Transfer { side, view, .. } = self.sending.as_mut()?;
                let sentence =
                    |what: &str| format!("\"{}\" fetched {what}.", view.peer_name.borrow());
                let _ = view.finish(side.obey(output)?, sentence);
            }
            ExchangeOutput::Receiver { output, .. } => {
                let Transfer { side, view, .. } = self.receiving.as_mut()?;
                let sentence =
                    |what: &str| format!("Saved {what} in {}.", shown(&self.setup.folder));
                let _ = view.finish(side.obey(output)?, sentence);
            }
            ExchangeOutput::Ended { transfer, failure } => self.end(transfer, failure),
            other => return Some(other),
        }
        None
    }

    /// Cancel-safe.
    pub async fn next(&mut self) -> ExchangeInput {
        if let Some(closing) = self.closing.as_mut().filter(|_| self.receiving.is_some()) {
            let _ = closing.await;
            self.closing = None;
        }
        if let Some(answer) = self.answers.pop() {
            return answer;
        }
        let read = self.sending.as_mut().map(
            |&mut Transfer { number: transfer, ref mut side, .. }| async move {
                (
                    transfer,
                    side.reply().await.map(|input| ExchangeInput::Sender { transfer, input }),
                )
            },
        );
        let stored = self.receiving.as_mut().map(
            |&mut Transfer { number: transfer, ref mut side, .. }| async move {
                (
                    transfer,
                    side.reply().await.map(|input| ExchangeInput::Receiver { transfer, input }),
                )
            },
        );
        let (transfer, reply) = tokio::select! {
            Some(reply) = OptionFuture::from(read) => reply,
            Some(reply) = OptionFuture::from(stored) => reply,
            else => std::future::pending().await,
        };
        reply.unwrap_or_else(|failure| ExchangeInput::Cancel { transfer, failure })
    }

    fn start<Side>(
        &self,
        number: u32,
        side: impl FnOnce(device::Context) -> Side,
    ) -> Transfer<Side> {
        let options = ViewOptions { hides_progress: true, ..ViewOptions::default() };
        let view = TransferView::new(self.context, options);
        if let Some(peer) = &self.peer {
            view.peer_name.replace(peer.peer_name.clone());
            view.fingerprint.replace(peer.fingerprint.clone());
            view.path.set(peer.path);
        }
        let shown = view.clone();
        // The rest are about waiting for an answer, which here nobody does.
        let device = self.setup.device.with_events(move |event| {
            if matches!(event, Event::Offer { .. } | Event::Progress { .. } | Event::Notice { .. })
            {
                shown.show(event);
            }
        });
        Transfer { number, side: side(device), view }
    }

    fn start_sending(&mut self, transfer: u32, item: Option<u32>) {
        let all = &self.setup.args.offer[..];
        let one = item.and_then(|item| all.get(item as usize)).map(std::slice::from_ref);
        match self.context.system.disk.source(one.unwrap_or(all)).map(Some) {
            Ok(source) => {
                self.sending = Some(self.start(transfer, |context| Sending { context, source }))
            }
            // The cause names a path on this machine, which the viewer has no need of.
            Err(cause) => {
                self.context.reporter.warn(&cause.message);
                let failure = Failure::new(
                    FailureCode::FileNotFound,
                    "What was offered can no longer be read.",
                );
                self.answers.push(ExchangeInput::Cancel { transfer, failure });
            }
        }
    }

    fn end(&mut self, transfer: u32, failure: Option<Failure>) {
        self.sending.take_if(|it| it.number == transfer);
        if let Some(receiving) = self.receiving.take_if(|it| it.number == transfer) {
            let (closed, closing) = oneshot::channel();
            let earlier = OptionFuture::from(self.closing.replace(closing));
            self.context.system.runtime.spawn(Box::pin(async move {
                tokio::join!(earlier, receiving.side.close());
                drop(closed);
            }));
        }
        if let Some(failure) = failure.filter(|it| it.code != FailureCode::Declined) {
            self.context.reporter.warn(&format!("A transfer did not finish. {failure}"));
        }
    }
}
