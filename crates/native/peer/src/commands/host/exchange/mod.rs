//! One viewer's clipboard and files. The core decides what is allowed, and this does the work.

mod options;
mod transfers;

use std::collections::VecDeque;

use futures_util::future::OptionFuture;
use skybridge_base::{Failure, FailureCode};
use skybridge_desktop::{ExchangeInput, ExchangeOutput};
use skybridge_endpoint::{ConnectionEvent, Input};
use skybridge_transfer::ReceiverInput;
use tokio::task::JoinHandle;

pub use self::options::ExchangeOptions;
use self::transfers::{Receiving, Sending};
use crate::cli::Reporter;
use crate::driver::Output;
use crate::transfer::TransferView;
use skybridge_screen::Desktop;

pub struct Exchange {
    options: ExchangeOptions,
    reporter: Reporter,
    sending: Option<Sending>,
    receiving: Option<Receiving>,
    /// The last transfer's store, which must let go of its folder before the next can start.
    closing: Option<JoinHandle<()>>,
    /// Who the viewer is, and its latest path, for each transfer's reports.
    arrival: Option<ConnectionEvent>,
    answers: VecDeque<ExchangeInput>,
}

impl Exchange {
    pub fn new(options: &ExchangeOptions, reporter: &Reporter) -> Self {
        Self {
            options: options.clone(),
            reporter: reporter.clone(),
            sending: None,
            receiving: None,
            closing: None,
            arrival: None,
            answers: [ExchangeInput::Offer { names: options.offered_names() }].into(),
        }
    }

    pub fn observe(&mut self, output: &Output) {
        let Output::Event { event } = output else { return };
        match (event, &mut self.arrival) {
            (ConnectionEvent::Connected { .. }, arrival) => *arrival = Some(event.clone()),
            (ConnectionEvent::Path { path }, Some(ConnectionEvent::Connected { info })) => {
                info.path = *path;
            }
            _ => {}
        }
    }

    pub fn obey(&mut self, output: ExchangeOutput, desktop: &mut dyn Desktop) {
        match output {
            ExchangeOutput::Sending { transfer, item } => self.start_sending(transfer, item),
            ExchangeOutput::Receiving { transfer } => {
                self.receiving = Some(Receiving::new(transfer, self.options.folder(), self.view()));
            }
            ExchangeOutput::Sender { output, .. } => {
                if let Some(sending) = &mut self.sending {
                    sending.obey(output);
                }
            }
            ExchangeOutput::Receiver { transfer, output } => {
                let answer = self.receiving.as_mut().and_then(|it| it.obey(output).transpose());
                self.answers.extend(answer.map(|answer| for_receiver(transfer, answer)));
            }
            ExchangeOutput::Ended { transfer, failure } => self.end(transfer, failure),
            other => desktop.handle_clipboard(other),
        }
    }

    /// Cancel-safe.
    pub async fn next(&mut self) -> Input {
        if let Some(closing) = self.closing.as_mut().filter(|_| self.receiving.is_some()) {
            let _ = closing.await;
            self.closing = None;
        }
        if let Some(input) = self.answers.pop_front() {
            return Input::Exchange { input };
        }
        let read = OptionFuture::from(self.sending.as_mut().map(|sending| async {
            ExchangeInput::Sender { input: sending.source.answer().await, transfer: sending.number }
        }));
        let stored = OptionFuture::from(self.receiving.as_mut().map(|receiving| async {
            let reply = receiving.store.reply().await;
            for_receiver(receiving.number, reply.map(|reply| ReceiverInput::Store { reply }))
        }));
        let input = tokio::select! {
            Some(input) = read => input,
            Some(input) = stored => input,
            else => std::future::pending().await,
        };
        Input::Exchange { input }
    }

    fn start_sending(&mut self, transfer: u32, item: Option<u32>) {
        let all = &self.options.offer[..];
        let one = item.and_then(|item| all.get(item as usize)).map(std::slice::from_ref);
        match Sending::new(transfer, one.unwrap_or(all), self.view()) {
            Ok(sending) => self.sending = Some(sending),
            Err(failure) => self.answers.push_back(ExchangeInput::Cancel { transfer, failure }),
        }
    }

    fn end(&mut self, transfer: u32, failure: Option<Failure>) {
        self.sending.take_if(|sending| sending.number == transfer);
        if let Some(receiving) = self.receiving.take_if(|receiving| receiving.number == transfer) {
            self.closing = Some(tokio::task::spawn_local(receiving.store.close()));
        }
        if let Some(failure) = failure.filter(|it| it.code != FailureCode::Declined) {
            self.reporter.warn(&format!("A transfer did not finish. {failure}"));
        }
    }

    fn view(&self) -> TransferView {
        let mut view = TransferView::new(&self.reporter, false);
        view.shows_bar = false;
        self.arrival.iter().for_each(|event| view.on_event(event.clone()));
        view
    }
}

fn for_receiver(transfer: u32, answer: Result<ReceiverInput, Failure>) -> ExchangeInput {
    match answer {
        Ok(input) => ExchangeInput::Receiver { transfer, input },
        Err(failure) => ExchangeInput::Cancel { transfer, failure },
    }
}
