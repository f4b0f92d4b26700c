#[cfg(target_os = "linux")]
mod console;
#[cfg(target_os = "linux")]
mod exchange;
#[cfg(target_os = "linux")]
mod lobby;
#[cfg(target_os = "linux")]
mod notices;
#[cfg(target_os = "linux")]
mod roster;
#[cfg(target_os = "linux")]
mod site;
#[cfg(target_os = "linux")]
mod start;
#[cfg(target_os = "linux")]
mod visit;

#[cfg(target_os = "linux")]
pub use start::run;

const WHILE_IT_RUNS: &str = "\
While it runs, type \"help\" to see who is connected, invite or remove a viewer, and
take or give control.";

/// Share this desktop with a browser
#[derive(clap::Args)]
#[command(after_help = WHILE_IT_RUNS)]
pub struct Args {
    /// Let in whoever has the code, without asking
    #[arg(long, short)]
    yes: bool,

    /// Show the screen, but take no keys or pointer
    #[arg(long)]
    view_only: bool,

    /// Stay up, and let in paired devices that hold the view grant
    #[arg(long)]
    unattended: bool,

    /// Let no viewer hear what this machine plays
    #[arg(long)]
    no_sound: bool,

    /// Start a virtual desktop with a terminal, and share that
    #[arg(long)]
    demo: bool,

    #[cfg(target_os = "linux")]
    #[command(flatten)]
    exchange: exchange::ExchangeOptions,

    /// For `skybridge doctor`: open the display and the sound server, and end.
    #[arg(long, hide = true)]
    check: bool,

    /// For the Node command line, which cannot pass on a SIGKILL.
    #[arg(long, hide = true)]
    end_with_parent: bool,
}

#[cfg(not(target_os = "linux"))]
pub async fn run(_: Args, _: &crate::cli::Context) -> skybridge_base::Result<()> {
    use skybridge_base::{Failure, FailureCode};
    let message = "This command shares only a Linux desktop. To show this one, view only, open \
         the SkyBridge page in a browser and choose \"Share this screen\".";
    Err(Failure::new(FailureCode::Unsupported, message))
}
