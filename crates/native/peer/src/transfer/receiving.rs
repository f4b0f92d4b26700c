//! Receives one offer over a connection, however that was made.

use std::path::{Path, PathBuf};

use futures_util::FutureExt;
use futures_util::future::{Fuse, LocalBoxFuture};
use serde_json::json;
use skybridge_base::Result;
use skybridge_endpoint::{Input, Output, ServiceConfig};
use skybridge_transfer::{Offer, OfferKind, StoreTraits, TransferSummary};
use skybridge_transfer::{ReceiverConfig, ReceiverInput, ReceiverOutput, parse_rate};

use super::consent::{OnConflict, get_consent, show_offer};
use super::view::TransferView;
use crate::cli::{Connection, Reporter};
use crate::files::{StoreThreads, errors, folder_traits, print_text, save_text};

/// The flags that say where and how to save.
#[derive(Clone, clap::Args)]
pub struct SaveOptions {
    /// The folder to save in, made if missing [default: this one]
    #[arg(short, long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub out: Option<PathBuf>,

    /// What to do with a name that exists; unless given, ask, or with --yes keep both
    #[arg(long, value_name = "CHOICE")]
    pub on_conflict: Option<OnConflict>,

    /// Also save top-level names that begin with a dot
    #[arg(long)]
    pub allow_dotfiles: bool,

    /// Also save links that lead out of their folder
    #[arg(long)]
    pub allow_outside_links: bool,

    /// Go ahead even if the disk reports too little room
    #[arg(long)]
    pub ignore_free_space: bool,

    /// The most bytes a second, such as 500k or 10M
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    pub limit: Option<u64>,
}

/// How to take an offer.
#[derive(Clone, Copy)]
pub struct Receipt<'a> {
    pub save: &'a SaveOptions,
    /// Accepts without asking.
    pub yes: bool,
    pub stdout: bool,
    /// Nobody may be there to read a text, so it is saved in the folder too.
    pub saves_text: bool,
}

impl<'a> Receipt<'a> {
    /// Call before connecting, so that a bad `--out` does not cost the code.
    pub fn check_destination(self) -> Result<()> {
        if self.stdout { Ok(()) } else { folder_traits(self.folder()).map(drop) }
    }

    fn folder(self) -> &'a Path {
        self.save.out.as_deref().unwrap_or(Path::new("."))
    }
}

/// Given the offer, resolves when the folder may be looked at.
pub type Turn<'a> = Box<dyn FnOnce(&Offer) -> LocalBoxFuture<'a, ()> + 'a>;

/// Fails unless everything that was accepted is verified and saved.
pub async fn receive_offer(
    connection: &mut Connection,
    receipt: Receipt<'_>,
    view: &mut TransferView,
) -> Result<()> {
    receive_in_turn(connection, receipt, view, None).await
}

/// As [`receive_offer`], for a folder that other transfers share.
pub async fn receive_in_turn<'a>(
    connection: &mut Connection,
    receipt: Receipt<'a>,
    view: &mut TransferView,
    turn: Option<Turn<'a>>,
) -> Result<()> {
    view.shows_bar &= !(receipt.stdout && console::user_attended());
    let mut receiving = Receiving {
        receipt,
        turn,
        store: StoreThreads::None,
        saved_in: None,
        can_resume: false,
        user: Fuse::terminated(),
    };
    let summary = receiving.run(connection, view).await;
    let Receiving { store, saved_in, can_resume, user, .. } = receiving;
    drop(user);
    if let Err(failure) = &summary {
        // The peer is told first, as the disk may take a while.
        connection.handle(Input::Abort { failure: failure.clone() });
    }
    super::await_farewell(connection, view).await;
    store.close().await;
    if summary.is_err() && can_resume {
        view.reporter.status("What has arrived is kept. To resume, send it to this folder again.");
    }
    view.finish(summary?, |what| match saved_in {
        Some(folder) => format!("Saved {what} in {}.", errors::shown(&folder)),
        None => format!("Received {what}."),
    })
}

struct Receiving<'a> {
    receipt: Receipt<'a>,
    turn: Option<Turn<'a>>,
    store: StoreThreads,
    saved_in: Option<PathBuf>,
    can_resume: bool,
    /// A turn that is awaited, a question that is open, or a text that is being printed.
    user: Fuse<LocalBoxFuture<'a, Result<ReceiverInput>>>,
}

impl Receiving<'_> {
    async fn run(
        &mut self,
        connection: &mut Connection,
        view: &mut TransferView,
    ) -> Result<TransferSummary> {
        let config = ReceiverConfig {
            bytes_per_second: self.receipt.save.limit,
            ignore_free_space: self.receipt.save.ignore_free_space,
            outside_links: self.receipt.save.allow_outside_links,
        };
        connection.handle(Input::Start { service: ServiceConfig::Receiver { config } });
        loop {
            let input = tokio::select! {
                reply = self.store.reply() => Some(ReceiverInput::Store { reply: reply? }),
                input = &mut self.user => Some(input?),
                output = connection.next() => match output?.ok_or_else(super::ended_early)? {
                    Output::Receiver { output: ReceiverOutput::Done { summary } } => {
                        return Ok(summary);
                    }
                    Output::Receiver { output } => self.carry_out(output, view)?,
                    Output::Event { event } => {
                        view.on_event(event);
                        None
                    }
                    _ => None,
                },
            };
            if let Some(input) = input {
                connection.handle(Input::Receiver { input });
            }
        }
    }

    /// Returns the answer, if there is one at once.
    fn carry_out(
        &mut self,
        output: ReceiverOutput,
        view: &mut TransferView,
    ) -> Result<Option<ReceiverInput>> {
        match output {
            ReceiverOutput::Offer { offer, .. } => {
                show_offer(&offer, !self.receipt.yes, view);
                let open = ReceiverInput::Open { traits: self.open(&offer)? };
                let Some(turn) = self.turn.take() else { return Ok(Some(open)) };
                let waiting = turn(&offer);
                let opening = async move {
                    waiting.await;
                    Ok(open)
                };
                self.user = opening.boxed_local().fuse();
            }
            ReceiverOutput::Plan { plan } => {
                let consent = get_consent(plan, self.receipt, view.reporter.clone());
                let answer = async {
                    let accept = |acceptance| ReceiverInput::Accept { acceptance };
                    Ok(consent.await?.map_or(ReceiverInput::Decline, accept))
                };
                self.user = answer.boxed_local().fuse();
            }
            ReceiverOutput::Text { text, printable } => {
                let delivery = deliver(text, printable, self.receipt, view.reporter.clone());
                self.user = delivery.boxed_local().fuse();
            }
            ReceiverOutput::Store { request } => self.store.request(request),
            ReceiverOutput::Notice { notice } => view.on_notice(&notice),
            ReceiverOutput::Progress { progress } => {
                let is_stream = progress.total.is_none();
                self.can_resume = self.saved_in.is_some() && progress.bytes > 0 && !is_stream;
                view.on_progress(progress);
            }
            ReceiverOutput::Done { .. } => {}
        }
        Ok(None)
    }

    fn open(&mut self, offer: &Offer) -> Result<StoreTraits> {
        if offer.kind == OfferKind::Text {
            return Ok(StoreTraits::default());
        }
        let traits;
        if self.receipt.stdout {
            (self.store, traits) = StoreThreads::stdout()?;
        } else {
            let folder = self.receipt.folder();
            (self.store, traits) = StoreThreads::folder(folder)?;
            self.saved_in = Some(std::path::absolute(folder).unwrap_or_else(|_| folder.into()));
        }
        Ok(traits)
    }
}

async fn deliver(
    text: String,
    printable: String,
    receipt: Receipt<'_>,
    reporter: Reporter,
) -> Result<ReceiverInput> {
    let mut fields = json!({ "text": text });
    if receipt.saves_text {
        let name = save_text(receipt.folder().into(), text.clone()).await?;
        reporter
            .status(&format!("Saved the text as {name} in {}.", errors::shown(receipt.folder())));
        fields["file"] = json!(name);
    }
    if reporter.is_json() && !receipt.stdout {
        reporter.event("text", fields);
    } else if let Err(failure) = print_text(text, printable).await {
        // A text that is saved has arrived.
        if !receipt.saves_text {
            return Err(failure);
        }
        reporter.warn(&failure.message);
    }
    Ok(ReceiverInput::TextDelivered)
}
