mod completion;
mod devices;
mod hop;
mod host;
mod listen;
mod pair;
mod receive;
mod send;

use skybridge_base::Result;

use crate::cli::Context;

/// In the order of `--help`.
#[derive(clap::Subcommand)]
pub enum Command {
    Send(send::Args),
    Receive(receive::Args),
    Pair(pair::Args),
    Devices(devices::Args),
    Listen(listen::Args),
    Host(host::Args),
    Hop(hop::Args),
    Completion(completion::Args),
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<()> {
        match self {
            Command::Send(args) => send::run(args, context).await,
            Command::Receive(args) => receive::run(args, context).await,
            Command::Pair(args) => pair::run(args, context).await,
            Command::Devices(args) => devices::run(args, context).await,
            Command::Listen(args) => listen::run(args, context).await,
            Command::Host(args) => host::run(args, context).await,
            Command::Hop(args) => hop::run(args, context).await,
            Command::Completion(args) => completion::run(args, context),
        }
    }
}
