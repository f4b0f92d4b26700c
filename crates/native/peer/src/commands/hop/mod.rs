mod directory;
mod serve;

use skybridge_base::Result;

use crate::cli::Context;

const EXAMPLES: &str = "\
Examples:
  skybridge-peer hop --host :: --address http://a.example:8421 --directory hops.txt > a.hop
  skybridge-peer hop --exit https://relay.example ...   (at least one of the hops)
  skybridge-peer hop directory a.hop b.hop c.hop --out hops.txt
  skybridge-peer send FILE --relay https://relay.example --via hops.txt";

/// Run a hop for circuits, and print its signed descriptor
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    task: Option<Task>,
    #[command(flatten)]
    serve: serve::Args,
}

#[derive(clap::Subcommand)]
enum Task {
    Directory(directory::Args),
    /// Print the pin of the lists that this home signs
    Pin,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    match args.task {
        None => serve::run(args.serve, context).await,
        Some(Task::Directory(args)) => directory::run(args, context),
        Some(Task::Pin) => directory::show_pin(context),
    }
}
