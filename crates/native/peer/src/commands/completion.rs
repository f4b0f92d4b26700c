use clap::CommandFactory;
use skybridge_base::Result;

use crate::cli::{Arguments, Context, PROGRAM};

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(skybridge-peer completion bash)")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Arguments::command(), PROGRAM, &mut script);
    // clap_complete 4.6 spells the hyphen in our name in two ways, so bash would find no flags.
    let script = String::from_utf8_lossy(&script).replace("__subcmd__peer", "__peer");
    context.reporter.result(script.trim_end());
    Ok(())
}
