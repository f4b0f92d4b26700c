use std::path::{Path, PathBuf};

use skybridge_base::Result;
use skybridge_device::{self as device, Destination, Peer};

use crate::transfer::{CONFLICT_CHOICES, Consent, Receipt, SaveOptions};
use crate::transfer::{TransferView, ViewOptions, standard_output};
use crate::ui::code_prompt::read_code;
use crate::{Context, Stream};

const EXAMPLES: &str = "\
Examples:
  skybridge receive 418-maple-orbit-canvas
  skybridge receive --out ~/Downloads  # asks for the code
  skybridge receive --yes --on-conflict overwrite
  skybridge receive --stdout | tar x
  skybridge receive --new-code  # the other side runs: send --join FILE

Other users of this machine can see a code on the command line.
They cannot see one that you type when asked, or put in SKYBRIDGE_CODE.";

/// Receive what another device sends, by its code or link
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The code or link; without it, SKYBRIDGE_CODE or a prompt
    code: Vec<String>,

    /// The folder to save in, made if missing [default: this one]
    #[arg(short, long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    out: Option<PathBuf>,

    /// Accept without asking; this never overwrites
    #[arg(short, long)]
    yes: bool,

    /// What to do with a name that exists; unless given, ask, or with --yes keep both
    #[arg(long, value_name = "CHOICE", value_parser = ["ask", "keep-both", "skip", "overwrite"])]
    on_conflict: Option<String>,

    /// Write the one file or text to standard output
    #[arg(long, conflicts_with = "out")]
    stdout: bool,

    /// Make a code for the sender to use
    #[arg(long)]
    new_code: bool,

    /// Do not copy that code's link to the clipboard
    #[arg(long, hide_short_help = true)]
    no_clipboard: bool,

    #[command(flatten)]
    save: SaveOptions,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let Args { code, out, yes, on_conflict, stdout, new_code, no_clipboard, save } = args;
    let Context { reporter, system, .. } = context;
    if new_code && !code.is_empty() {
        return Err(context.mistake("Give either a code or --new-code, not both."));
    }
    let device = context.device()?;
    // A bad `--out` must not cost the code.
    let destination = if stdout {
        Destination::Sink(standard_output(context)?)
    } else {
        Destination::folder(system, out.as_deref().unwrap_or(Path::new(".")))?
    };
    let peer = match code.join(" ") {
        _ if new_code => Peer::NewCode,
        code if code.is_empty() => Peer::Code(read_code(context, true).await?),
        code => Peer::Code(code),
    };
    let chosen = on_conflict.as_deref().unwrap_or(if yes { "keep-both" } else { "ask" });
    let on_conflict = CONFLICT_CHOICES.iter().find(|it| it.0 == chosen).map(|it| it.1);
    let receipt = Receipt {
        context,
        consent: Consent { yes, on_conflict, allow_dotfiles: save.allow_dotfiles },
        folder: match &destination {
            Destination::Folder(folder) => Some(folder.clone()),
            Destination::Sink(_) => None,
        },
        saves_text: false,
    };
    let options = ViewOptions {
        peer_command: Some("send --join FILE"),
        copies_link: !no_clipboard,
        asks: !yes,
        hides_progress: stdout && reporter.screen.terminal.is_terminal(Stream::Output),
    };
    let view = TransferView::new(context, options);
    let device = view.watch(&device);
    let summary = device::receive(&device, destination, save.config(), &receipt, &peer).await?;
    receipt.finish(summary, &view)
}
