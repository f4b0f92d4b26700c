//! How `receive` and `listen` take an offer.

use std::path::PathBuf;

use serde_json::json;
use skybridge_base::Result;
use skybridge_device::system::shown;
use skybridge_device::{ReceiveHooks, save_text};
use skybridge_transfer::{Acceptance, ReceivePlan, ReceiverConfig, TransferSummary, parse_rate};

use super::{Consent, TransferView};
use crate::{Context, Stream};

#[derive(clap::Args)]
pub struct SaveOptions {
    /// The most bytes a second, such as 500k or 10M
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    limit: Option<u64>,

    /// Also save top-level names that begin with a dot
    #[arg(long)]
    pub allow_dotfiles: bool,

    /// Also save links that lead out of their folder
    #[arg(long, hide_short_help = true)]
    allow_outside_links: bool,

    /// Go ahead even if the disk reports too little room
    #[arg(long, hide_short_help = true)]
    ignore_free_space: bool,
}

impl SaveOptions {
    pub fn config(&self) -> ReceiverConfig {
        ReceiverConfig {
            bytes_per_second: self.limit,
            ignore_free_space: self.ignore_free_space,
            outside_links: self.allow_outside_links,
        }
    }
}

pub struct Receipt<'a> {
    pub context: &'a Context,
    pub consent: Consent,
    /// With none, all goes to standard output.
    pub folder: Option<PathBuf>,
    /// Nobody may be there to read a text, so it is saved in the folder too.
    pub saves_text: bool,
}

impl Receipt<'_> {
    pub fn finish(&self, summary: TransferSummary, view: &TransferView) -> Result<()> {
        view.finish(summary, |what| match &self.folder {
            Some(folder) if !view.is_text.get() => format!("Saved {what} in {}.", shown(folder)),
            _ => format!("Received {what}."),
        })
    }
}

impl ReceiveHooks for Receipt<'_> {
    async fn decide(&self, plan: ReceivePlan) -> Result<Option<Acceptance>> {
        self.consent.get(plan, &self.context.input).await
    }

    async fn take_text(&self, text: String, mut printable: String) -> Result<()> {
        let Context { reporter, system, .. } = self.context;
        let mut fields = json!({ "text": text });
        if let Some(folder) = self.folder.as_ref().filter(|_| self.saves_text) {
            let name = save_text(system, folder, text.clone()).await?;
            reporter.status(&format!("Saved the text as {name} in {}.", shown(folder)));
            fields["file"] = json!(name);
        }
        if !printable.ends_with('\n') {
            printable.push('\n');
        }
        let output = if reporter.is_json() && self.folder.is_some() {
            reporter.event_line("text", fields)
        } else if self.saves_text || reporter.screen.terminal.is_terminal(Stream::Output) {
            // More texts may follow a saved one, whose file holds it exactly.
            printable
        } else {
            text
        };
        match reporter.print_received(&output).await {
            // A text that is saved has arrived.
            Err(failure) if self.saves_text => reporter.warn(&failure.message),
            printed => printed?,
        }
        Ok(())
    }
}
