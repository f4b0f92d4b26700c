//! One module for each command. Its `Args` hold its help: see [`crate::arguments`].

mod audit;
mod completion;
mod config;
pub mod devices;
mod doctor;
mod hop;
mod host;
mod listen;
mod pair;
mod receive;
mod relay;
mod send;
mod serving;
mod suites;

use clap::CommandFactory;
use skybridge_base::Result;

use crate::Context;
use crate::arguments::Arguments;

/// In the order of the help: send, receive, pair, devices, listen, host, relay, config, doctor,
/// audit, suites, hop, completion.
#[derive(clap::Subcommand)]
pub enum Command {
    Send(send::Args),
    Receive(receive::Args),
    Pair(pair::Args),
    Devices(devices::Args),
    Listen(listen::Args),
    Host(host::Args),
    Relay(relay::Args),
    Config(config::Args),
    Doctor(doctor::Args),
    Audit(audit::Args),
    Suites(suites::Args),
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
            Command::Relay(args) => relay::run(args, context).await,
            Command::Config(args) => config::run(args, context).await,
            Command::Doctor(_) => doctor::run(context).await,
            Command::Audit(args) => audit::run(args, context).await,
            Command::Suites(_) => suites::run(context),
            Command::Hop(args) => hop::run(args, context).await,
            Command::Completion(args) => {
                completion::run(args, Arguments::<Self>::command(), context).await
            }
        }
    }
}
