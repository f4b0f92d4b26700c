use std::collections::HashSet;

use futures_util::future::join_all;
use skybridge_base::{Failure, Result, text};
use skybridge_endpoint::Purpose;

use crate::cli::code_prompt::read_code;
use crate::cli::{Connection, Context};
use crate::transfer::{Content, ContentOptions, TransferView, send_content};

const EXAMPLES: &str = "\
Examples:
  skybridge-peer send report.pdf photos/
  skybridge-peer send project --gitignore --exclude '*.mp4'
  skybridge-peer send --text \"The meeting is at ten.\"
  pg_dump shop | skybridge-peer send - --name shop.sql
  skybridge-peer send --to desktop --to phone report.pdf
  skybridge-peer send --join report.pdf     (the other side ran: receive --new-code)

To resume, send the same thing to the same folder again.";

/// Offer files, folders, standard input or a text
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    content: ContentOptions,

    /// Send to this paired device, with no code; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with_all = ["code", "join"])]
    to: Vec<String>,

    /// Do not copy the link
    #[arg(long)]
    no_clipboard: bool,

    /// Use a code that the receiver made, from SKYBRIDGE_CODE or a prompt
    #[arg(long)]
    join: bool,

    /// The same, with the code or link given here
    #[arg(long)]
    code: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let Args { content, mut to, no_clipboard, join, code } = args;
    let mut seen = HashSet::new();
    to.retain(|name| seen.insert(name.clone()));
    let may_read_pipe = !content.names_stdin();
    let mut contents = content.choose(to.len().max(1))?;
    if to.len() > 1 {
        return send_to_each(&to, contents, context).await;
    }
    let code = match code {
        None if join => Some(read_code(&context.reporter, may_read_pipe).await?),
        code => code,
    };
    let meet = async |connection: &mut Connection| match (to.first(), &code) {
        (Some(name), _) => connection.call(name, &context.options).await,
        (None, Some(code)) => connection.join(code).await,
        (None, None) => connection.offer_code(Some("receive")).await,
    };
    send(contents.remove(0), context, !no_clipboard, meet).await
}

async fn send(
    content: Content,
    context: &Context,
    copies_link: bool,
    meet: impl AsyncFn(&mut Connection) -> Result<()>,
) -> Result<()> {
    let mut view = TransferView::new(&context.reporter, copies_link);
    let mut connection = Connection::new(context, &[Purpose::Send])?;
    let outcome = send_content(&mut connection, content, &mut view, meet).await;
    connection.finish(outcome).await
}

/// One failure stops no other. Once all have ended, it fails with the code of the first that did.
async fn send_to_each(names: &[String], contents: Vec<Content>, context: &Context) -> Result<()> {
    let send_to = async |(name, content): (&String, Content)| {
        let shown = text::inert(name);
        let context = Context { reporter: context.reporter.about(&shown), ..context.clone() };
        let call =
            async |connection: &mut Connection| connection.call(name, &context.options).await;
        let failure = send(content, &context, false, call).await.err()?;
        context.reporter.error(&failure);
        Some((failure.code, format!("\"{shown}\"")))
    };
    let outcomes = join_all(names.iter().zip(contents).map(send_to)).await;
    let (codes, missed): (Vec<_>, Vec<_>) = outcomes.into_iter().flatten().unzip();
    let Some(&code) = codes.first() else { return Ok(()) };
    let (all, missed) = (names.len(), missed.join(", "));
    let message =
        format!("Delivered to {} of {all} devices, but not to {missed}.", all - codes.len());
    Err(Failure::new(code, message))
}
