//! Turns the arguments into a command to run, or answers them with help or a mistake.

mod help;
mod options;
mod scan;

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use skybridge_base::{Result, text};

pub use self::options::{GlobalOptions, by_name};
pub use self::scan::Scan;
use crate::ui::Reporter;
use crate::{NAME, Platform, Stream, for_program};

/// Send files and share a desktop, peer to peer, with post-quantum security.
#[derive(Parser)]
#[command(name = NAME, version, no_binary_name = true, args_override_self = true)]
#[command(bin_name = NAME, term_width = 0, disable_help_flag = true, disable_version_flag = true)]
pub struct Arguments<C: Subcommand> {
    #[command(subcommand)]
    pub command: C,
    #[command(flatten)]
    pub options: GlobalOptions,
    /// Print the version
    #[arg(short = 'V', long, action = clap::ArgAction::Version, help_heading = "Common options")]
    version: Option<bool>,
}

/// The reporter that the flags ask for, and what to run. `None` once help or the version is shown.
pub fn read<C: Subcommand>(
    arguments: &[OsString],
    platform: &Platform,
) -> (Scan, Reporter, Result<Option<Arguments<C>>>) {
    let (mut root, program) = (Arguments::<C>::command(), platform.program);
    let scan = Scan::new(&root, arguments);
    let reporter = Reporter::new(platform, |flag| scan.has(flag));
    let help = |is_short| {
        let columns = reporter.screen.columns(Stream::Output);
        for_program(&help::page(Arguments::<C>::command(), &scan.path, is_short, columns), program)
    };
    let show = |text: String| {
        platform.terminal.write(Stream::Output, &text);
        Ok(None)
    };
    let matches = root.try_get_matches_from_mut(arguments);
    let parsed = match (matches.and_then(|it| Arguments::from_arg_matches(&it)), &scan.repeated) {
        (Ok(arguments), None) => Ok(Some(arguments)),
        (Ok(_), Some(flag)) => Err(format!("--{flag} is given twice, and takes one value.")),
        (Err(error), _) => match error.kind() {
            ErrorKind::DisplayHelp => show(help(scan.wants_short_help)),
            ErrorKind::DisplayVersion => show(concat!(env!("CARGO_PKG_VERSION"), "\n").into()),
            ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand | ErrorKind::MissingSubcommand => {
                reporter.notice(&help(true));
                Err("Name a command.".into())
            }
            _ => Err(sentences(&error.render().to_string())),
        },
    };
    let parsed = parsed.map_err(|cause| scan.mistake(&cause, program));
    (scan, reporter, parsed)
}

/// The cause and the tips in one of clap's messages, on one line.
fn sentences(message: &str) -> String {
    let paragraphs = message.split("\n\n").map(str::trim).flat_map(|paragraph| {
        let told = paragraph.strip_prefix("error: ").or(paragraph.strip_prefix("tip: "));
        told.into_iter().flat_map(|told| told.split("\n  tip: "))
    });
    let sentences = paragraphs.map(|paragraph| {
        let mut sentence = paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
        if let Some(initial) = sentence.get_mut(..1) {
            initial.make_ascii_uppercase();
        }
        text::inert(sentence.trim_end_matches('.')) + "."
    });
    sentences.collect::<Vec<_>>().join(" ")
}
