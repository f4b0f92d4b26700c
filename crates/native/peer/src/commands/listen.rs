use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::json;
use skybridge_base::{FailureCode, Result};
use skybridge_endpoint::{PairedDevice, Purpose};
use skybridge_handshake::Grant;
use skybridge_transfer::parse_rate;

use crate::cli::{Context, Reporter, interrupt};
use crate::devices::{Inbox, ListenerRelay, News, Switchboard};
use crate::files::errors::shown;
use crate::transfer::{Receipt, SaveOptions};

const EXAMPLES: &str = "\
Examples:
  skybridge-peer devices allow laptop files
  skybridge-peer listen --out ~/Inbox   (on the laptop: send --to NAME FILE)

Nothing is overwritten: a name that exists is kept beside the new one.
A text is printed, and saved as text.txt.";

/// Stay up and take files from paired devices that hold the files grant
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder to save in, made if missing
    #[arg(short, long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    out: PathBuf,

    /// End after one call, with its status
    #[arg(long)]
    once: bool,

    /// Also save top-level names that begin with a dot
    #[arg(long)]
    allow_dotfiles: bool,

    /// Also save links that lead out of their folder
    #[arg(long)]
    allow_outside_links: bool,

    /// Go ahead even if the disk reports too little room
    #[arg(long)]
    ignore_free_space: bool,

    /// The most bytes a second, such as 500k or 10M
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    limit: Option<u64>,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let Args { out, once, allow_dotfiles, allow_outside_links, ignore_free_space, limit } = args;
    let out = std::path::absolute(&out).unwrap_or(out);
    let save = SaveOptions {
        out: Some(out.clone()),
        on_conflict: None,
        allow_dotfiles,
        allow_outside_links,
        ignore_free_space,
        limit,
    };
    let receipt = Receipt { save: &save, yes: true, stdout: false, saves_text: true };
    receipt.check_destination()?;
    let mut switchboard = Switchboard::new(context, Purpose::Receive).await?;

    let inbox = Inbox::new(context, receipt);
    let mut calls = FuturesUnordered::new();
    let mut has_listened = false;
    let outcome = loop {
        let news = tokio::select! {
            biased;
            _ = interrupt::interrupted() => break Ok(()),
            Some(()) = calls.next() => continue,
            news = switchboard.next() => news,
        };
        match news {
            Ok(News::Listening(devices)) => {
                has_listened = true;
                announce(&devices, &switchboard.relay, &out, &context.reporter);
            }
            Ok(News::Call(call)) if once => {
                drop(switchboard);
                return inbox.take(&call).await;
            }
            Ok(News::Call(call)) => calls.push(inbox.take_and_report(call)),
            Ok(News::Trouble(failure)) if has_listened => {
                let outlook =
                    if failure.code == FailureCode::Storage { "" } else { " Still trying." };
                context.reporter.warn(&format!("{failure}{outlook}"));
            }
            Ok(News::Trouble(failure)) | Err(failure) => break Err(failure),
        }
    };
    drop(switchboard);
    calls.count().await;
    outcome
}

fn announce(devices: &[PairedDevice], relay: &ListenerRelay, out: &Path, reporter: &Reporter) {
    let url = relay.address.base();
    let names: Vec<_> = devices.iter().map(|device| &device.name).collect();
    reporter
        .event("listening", json!({"url": url, "out": out.to_string_lossy(), "devices": names}));
    let place =
        if relay.embedded.is_some() { "on the local network".into() } else { format!("at {url}") };
    reporter.status(&format!("Listening {place}, and saving in {}.", shown(out)));
    let senders = devices.iter().filter(|device| device.grants.contains(&Grant::Files));
    let senders: Vec<_> = senders.map(|device| device.name.as_str()).collect();
    reporter.status(&match (senders.is_empty(), devices.is_empty()) {
        (false, _) => format!("These may send: {}.", senders.join(", ")),
        (_, true) => "No device is paired yet: run \"skybridge-peer pair\".".into(),
        _ => "No device may send yet: run \"skybridge-peer devices allow NAME files\".".into(),
    });
}
