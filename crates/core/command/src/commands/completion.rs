use clap_complete::Shell;
use skybridge_base::Result;

use crate::Context;

const EXAMPLES: &str = "\
Examples, for your shell's start-up file:
  source <(skybridge completion bash)
  source <(skybridge completion zsh)
  skybridge completion fish | source";

/// Print a script that lets Tab complete commands and flags
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell to write it for
    shell: Shell,
}

pub async fn run(args: Args, root: clap::Command, context: &Context) -> Result<()> {
    let Context { program, reporter, .. } = context;
    let mut script = Vec::new();
    if args.shell == Shell::Zsh {
        // The script needs zsh's completion system, which a plain zsh has not loaded.
        script.extend(format!("#compdef {program}\n").as_bytes());
        script.extend(b"(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }\n");
    }
    let mut root = root.name(program).no_binary_name(false);
    clap_complete::generate(args.shell, &mut root, *program, &mut script);
    // clap_complete 4.6 spells a hyphen in the name in two ways, so bash would find no flags.
    reporter.print(&String::from_utf8_lossy(&script).replace("__subcmd__peer", "__peer")).await
}
