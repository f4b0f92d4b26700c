use serde::Serialize;
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_endpoint::{
    ConnectionEvent, Input, Invitation, Output, PairedDevice, PairingInput, PairingOutput, Purpose,
    StoredRecord,
};
use skybridge_handshake::TrustRecord;

use crate::cli::code_prompt::read_code;
use crate::cli::{Connection, Context, Reporter};
use crate::devices::own_device;
use crate::home::Home;

const EXAMPLES: &str = "\
Examples:
  skybridge-peer pair --name desktop                    (prints a code, a link and a QR code)
  skybridge-peer pair 42-maple-orbit-canvas --name laptop
  skybridge-peer pair --join                            (asks for the code or link)

A new pairing grants nothing: see skybridge-peer devices allow --help.";

/// Pair with another device, so that the two need no more codes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The code or link that the other device shows; without it, make one
    code: Vec<String>,

    /// This device's name, as the other will know it. Devices already paired keep theirs for it
    #[arg(long)]
    name: Option<String>,

    /// Take the code from SKYBRIDGE_CODE or a prompt
    #[arg(long)]
    join: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let code = match args.code.join(" ") {
        code if !args.code.is_empty() => Some(code),
        _ if args.join => Some(read_code(&context.reporter, true).await?),
        _ => None,
    };
    code.as_deref().map_or(Ok(()), check_invitation)?;
    let mut context = context.clone();
    context.options.device_name = args.name.or(context.options.device_name);
    let home = Home::new(&context.options)?;
    home.prepare_identity(context.options.device_name.as_deref())?;
    home.pairings()?.whole()?;

    let mut connection = Connection::new(&context, &[Purpose::Pair])?;
    connection.act_as(&own_device(&home)?);
    let (orders, received) = std::sync::mpsc::channel();
    let (answers, mut answered) = tokio::sync::mpsc::unbounded_channel();
    let storing = home.off_thread(move |home| {
        let mut pairing = NewPairing::default();
        let mut fault = None;
        for order in received {
            let input = match pairing.obey(home, order) {
                Ok(None) => continue,
                Ok(Some(input)) => Input::Pairing { input },
                Err(failure) => Input::Abort { failure: fault.get_or_insert(failure).clone() },
            };
            let _ = answers.send(input);
        }
        fault.map_or(Ok(pairing), Err)
    });
    let outcome = async {
        match &code {
            Some(code) => connection.join(code).await?,
            None => connection.offer_code(Some("pair --join")).await?,
        }
        loop {
            tokio::select! {
                Some(input) = answered.recv() => connection.handle(input),
                output = connection.next() => match output? {
                    Some(Output::Pairing { output }) => drop(orders.send(output)),
                    Some(Output::Event { event: ConnectionEvent::Connected { info } }) => {
                        show_fingerprint(&info.fingerprint, &context.reporter);
                    }
                    Some(_) => {}
                    None => return Ok(()),
                },
            }
        }
    };
    let outcome = outcome.await;
    drop(orders);
    let (outcome, pairing) = tokio::join!(connection.finish(outcome), storing);
    report(&outcome.and(pairing)?, &context.reporter);
    Ok(())
}

/// What the connection has proposed, and what has been stored of it.
#[derive(Default)]
struct NewPairing {
    id: Option<String>,
    given_name: String,
    replaced: bool,
    stored: Option<TrustRecord>,
}

impl NewPairing {
    fn obey(&mut self, home: &Home, order: PairingOutput) -> Result<Option<PairingInput>> {
        match (order, &self.id) {
            (PairingOutput::Proposed { record: StoredRecord(record) }, _) => {
                let earlier = home.pairings()?.whole()?.get(&record.id()).cloned();
                (self.id, self.given_name) = (Some(record.id()), record.name().into());
                self.replaced = earlier.is_some();
                return Ok(Some(PairingInput::Confirm { earlier: earlier.map(Into::into) }));
            }
            (PairingOutput::Add { record }, _) => {
                self.stored = Some(home.add(*record.0)?);
                return Ok(Some(PairingInput::Added));
            }
            (PairingOutput::Edit { edit }, Some(id)) => {
                self.stored = home.amend(id, edit)?.or(self.stored.take());
            }
            (PairingOutput::Remove { fingerprint }, _) => home.remove(&fingerprint)?,
            _ => {}
        }
        Ok(None)
    }
}

fn check_invitation(text: &str) -> Result<()> {
    let Invitation { code, relay } = Invitation::parse(text)?;
    if relay.is_none() || code.is_for_pairing() {
        return Ok(());
    }
    let message = "That link is not for pairing, or is cut short. It has not been used up.";
    Err(Failure::new(FailureCode::PurposeMismatch, message))
}

/// A browser asks its user first, who needs this to compare.
fn show_fingerprint(fingerprint: &str, reporter: &Reporter) {
    let shown = reporter.strong(fingerprint);
    reporter.status(&format!("Waiting for the other side to confirm the fingerprint {shown}."));
}

fn report(pairing: &NewPairing, reporter: &Reporter) {
    #[derive(Serialize)]
    struct Paired<'a> {
        #[serde(flatten)]
        device: &'a PairedDevice,
        replaced: bool,
    }

    let NewPairing { given_name, replaced, stored: Some(record), .. } = pairing else { return };
    let (device, replaced) = (&PairedDevice::from(record), *replaced);
    if device.name != *given_name && !replaced {
        reporter.warn(&format!(
            "A device with another identity is already called \"{given_name}\", so this one is \
             \"{}\". If the other was reset, revoke it.",
            device.name
        ));
    }
    reporter.event("paired", Paired { device, replaced });
    reporter.result(&format!("Paired with {}.", reporter.strong(&device.name)));
    reporter.result(&format!("Fingerprint: {}", reporter.strong(&device.fingerprint)));
    reporter
        .status("The other device must show the same fingerprint. If not, revoke this pairing.");
    if replaced {
        reporter.status("This replaces the earlier pairing with it, and its grants.");
        if device.name != *given_name {
            reporter.status(&format!(
                "It calls itself \"{given_name}\", and keeps the name that it has here. To change \
                 that, run \"skybridge-peer devices rename\"."
            ));
        }
    }
    reporter.status("It may do nothing unattended until you run \"skybridge-peer devices allow\".");
}
