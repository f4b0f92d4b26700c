use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::json;
use skybridge_base::{FailureCode, Result};
use skybridge_device::system::shown;
use skybridge_device::{Call, Inbox, Listener, ListenerEvent};
use skybridge_endpoint::{PairedDevice, Purpose};
use skybridge_handshake::Grant;
use skybridge_transfer::ConflictChoice;

use crate::Context;
use crate::transfer::{Consent, Receipt, SaveOptions, TransferView, ViewOptions};
use crate::ui::Reporter;

const EXAMPLES: &str = "\
Examples:
  skybridge listen --out ~/Inbox
  skybridge devices allow laptop files  # lets the laptop run: send --to NAME

Only a paired device with the \"files\" grant may send, and nobody is asked.
Nothing is overwritten: a name that exists is kept beside the new one.
A text is printed, and saved as text.txt.";

/// Stay up and receive files from paired devices
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder to save in, made if missing
    #[arg(short, long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    out: PathBuf,

    /// End after one transfer, with its status
    #[arg(long)]
    once: bool,

    #[command(flatten)]
    save: SaveOptions,
}

pub async fn run(Args { out, once, save }: Args, context: &Context) -> Result<()> {
    let (device, reporter) = (context.device()?, &context.reporter);
    let inbox = Inbox::new(&context.system, &out, save.config())?;
    let mut interrupted = std::pin::pin!(context.interrupted());
    let mut listener = Listener::new(&device, Purpose::Receive).await?;

    let on_conflict = Some(ConflictChoice::KeepBoth);
    let consent = Consent { yes: true, on_conflict, allow_dotfiles: save.allow_dotfiles };
    let take = async |call: &Call| {
        let context = &context.about(&call.device.name);
        let view = ViewOptions { hides_progress: true, ..ViewOptions::default() };
        let view = TransferView::new(context, view);
        let receipt =
            Receipt { context, consent, folder: Some(inbox.folder().into()), saves_text: true };
        receipt.finish(inbox.take(&view.watch(&device), call, &receipt).await?, &view)
    };
    let take_and_report = async |call: Call| {
        if let Err(failure) = take(&call).await {
            reporter.about(&call.device.name).error(&failure);
        }
    };

    let (mut calls, mut has_listened) = (FuturesUnordered::new(), false);
    let last_call = loop {
        let event = tokio::select! {
            biased;
            _ = &mut interrupted => break Ok(None),
            Some(()) = calls.next() => continue,
            event = listener.next() => event,
        };
        match event {
            Ok(ListenerEvent::Listening(devices)) => {
                has_listened = true;
                announce(&devices, &listener, inbox.folder(), reporter);
            }
            Ok(ListenerEvent::Call(call)) if once => break Ok(Some(call)),
            Ok(ListenerEvent::Call(call)) => calls.push(take_and_report(call)),
            Ok(ListenerEvent::Trouble(failure)) if has_listened => {
                let outlook =
                    if failure.code == FailureCode::Storage { "" } else { " Still trying." };
                reporter.warn(&format!("{}{outlook}", reporter.advised(&failure)));
            }
            Ok(ListenerEvent::Trouble(failure)) | Err(failure) => break Err(failure),
        }
    };
    let outcome = async {
        calls.count().await;
        match last_call? {
            Some(call) => take(&call).await,
            None => Ok(()),
        }
    };
    tokio::join!(outcome, listener.close()).0
}

fn announce(devices: &[PairedDevice], listener: &Listener, out: &Path, reporter: &Reporter) {
    for (name, url) in listener.other_relays(devices) {
        reporter.status(&format!("\"{name}\" is awaited at {url} too, where it was paired."));
    }
    let (url, program) = (listener.relay().base(), reporter.program);
    let names: Vec<_> = devices.iter().map(|device| &device.name).collect();
    reporter
        .event("listening", json!({"url": url, "out": out.to_string_lossy(), "devices": names}));
    let place =
        if listener.is_nearby() { "on the local network".into() } else { format!("at {url}") };
    reporter.status(&format!("Listening {place}, and saving in {}.", shown(out)));
    let senders = devices.iter().filter(|device| device.grants.contains(&Grant::Files));
    let senders: Vec<_> = senders.map(|device| device.name.as_str()).collect();
    if !senders.is_empty() {
        reporter.status(&format!("These may send: {}.", senders.join(", ")));
    } else if devices.is_empty() {
        reporter.notice(&format!("No device is paired yet: run \"{program} pair\"."));
    } else {
        let command = format!("{program} devices allow NAME files");
        reporter.notice(&format!("No device may send yet: run \"{command}\"."));
    }
}
