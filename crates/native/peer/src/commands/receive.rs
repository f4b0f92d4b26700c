use skybridge_base::{Failure, FailureCode, Result};
use skybridge_endpoint::Purpose;

use crate::cli::code_prompt::read_code;
use crate::cli::{Connection, Context};
use crate::transfer::{Receipt, SaveOptions, TransferView, receive_offer};

const EXAMPLES: &str = "\
Examples:
  skybridge-peer receive                (asks for the code, which no process list then shows)
  skybridge-peer receive 42-maple-orbit-canvas --out ~/Downloads
  skybridge-peer receive --yes --on-conflict overwrite
  skybridge-peer receive --stdout | tar x
  skybridge-peer receive --new-code     (the other side runs: send --join FILE)";

/// Take what another device offers
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The code or link; without it, SKYBRIDGE_CODE or a prompt
    code: Vec<String>,

    /// Accept without asking; this never overwrites
    #[arg(short, long)]
    yes: bool,

    #[command(flatten)]
    save: SaveOptions,

    /// Write the one file or text to standard output
    #[arg(long, conflicts_with = "out")]
    stdout: bool,

    /// Make a code for the sender to use
    #[arg(long)]
    new_code: bool,

    /// Do not copy that code
    #[arg(long)]
    no_clipboard: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    if args.stdout {
        context.reporter.reserve_stdout();
    }
    if args.new_code && !args.code.is_empty() {
        return Err(Failure::new(
            FailureCode::Usage,
            "Give either a code or --new-code, not both.",
        ));
    }
    let receipt =
        Receipt { save: &args.save, yes: args.yes, stdout: args.stdout, saves_text: false };
    receipt.check_destination()?;
    let code = match args.code.join(" ") {
        _ if args.new_code => None,
        code if code.is_empty() => Some(read_code(&context.reporter, true).await?),
        code => Some(code),
    };
    let mut view = TransferView::new(&context.reporter, !args.no_clipboard);
    let mut connection = Connection::new(context, &[Purpose::Receive])?;
    let outcome = async {
        match &code {
            Some(code) => connection.join(code).await?,
            None => connection.offer_code(Some("send --join FILE")).await?,
        }
        receive_offer(&mut connection, receipt, &mut view).await
    };
    let outcome = outcome.await;
    connection.finish(outcome).await
}
