//! Turns the arguments into a command to run, a page to show or a mistake.

mod help;
mod options;
mod scan;

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser};
use skybridge_base::{Failure, text};

pub use self::options::{GlobalOptions, by_name};
pub use self::scan::Scan;
use crate::commands::Command;
use crate::ui::Screen;
use crate::{NAME, Stream, for_program};

/// Send files and share a desktop, peer to peer, with post-quantum security.
#[derive(Parser)]
#[command(name = NAME, version, no_binary_name = true, args_override_self = true)]
#[command(bin_name = NAME, term_width = 0, disable_help_flag = true, disable_version_flag = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub options: GlobalOptions,
    /// Print the version
    #[arg(short = 'V', long, action = clap::ArgAction::Version, help_heading = "Common options")]
    version: Option<bool>,
}

pub enum Request {
    Run(Box<Arguments>),
    /// Help or the version.
    Show(String),
    Mistake {
        failure: Failure,
        /// The commands to choose from, if none was named.
        help: Option<String>,
    },
}

pub fn read(arguments: &[OsString], program: &str, screen: &Screen) -> (Scan, Request) {
    let mut root = Arguments::command();
    let scan = Scan::new(&root, arguments);
    let help = |is_short| {
        for_program(
            &help::page(Arguments::command(), &scan.path, is_short, screen.columns(Stream::Output)),
            program,
        )
    };
    let mistake =
        |cause: &str, help| Request::Mistake { failure: scan.mistake(cause, program), help };
    let matches = root.try_get_matches_from_mut(arguments);
    let request = match (matches.and_then(|it| Arguments::from_arg_matches(&it)), &scan.repeated) {
        (Ok(arguments), None) => Request::Run(arguments.into()),
        (Ok(_), Some(flag)) => {
            mistake(&format!("--{flag} is given twice, and takes one value."), None)
        }
        (Err(error), _) => match error.kind() {
            ErrorKind::DisplayHelp => Request::Show(help(scan.wants_short_help)),
            ErrorKind::DisplayVersion => {
                Request::Show(format!("{}\n", root.get_version().unwrap_or_default()))
            }
            ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand | ErrorKind::MissingSubcommand => {
                mistake("Name a command.", Some(help(true)))
            }
            _ => mistake(&sentences(&error.render().to_string()), None),
        },
    };
    (scan, request)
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
