//! Lays out a command's help: its subcommands, each with an example, and then its flags.
//!
//! A command's `after_help` holds its examples, the first of which its parent shows. A flag with
//! `hide_short_help` is left to the long help. All of it is written and laid out for the name
//! `skybridge`, so both programs break their lines alike.

use std::fmt::Write as _;

use clap::Command;

use super::options::{ADVANCED, SETTINGS};

const LEAST_COLUMNS: usize = 60;
const MOST_COLUMNS: usize = 100;

pub fn page(mut root: Command, path: &[String], is_short: bool, columns: usize) -> String {
    root.build();
    let mut command =
        path.iter().fold(&root, |it, name| it.find_subcommand(name).unwrap_or(it)).clone();
    let name = command.get_bin_name().unwrap_or(command.get_name()).to_owned();
    let about = command.get_long_about().filter(|_| !is_short).or(command.get_about());
    let about = about.map(ToString::to_string).unwrap_or_default();
    let stop = if about.ends_with('.') { "" } else { "." };

    let mut template = format!("{{before-help}}{}\n", command.render_usage());
    let mut ending = String::new();
    if command.has_subcommands() {
        template += &format!("\nCommands:\n{}", subcommands(&command));
        let _ = writeln!(ending, "For one command, run: {name} COMMAND -h");
    }
    if is_short {
        let _ = writeln!(ending, "For every option, run: {name} --help");
    }
    // The list of subcommands has shown the examples that come before any other text.
    let mut notes = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    if command.has_subcommands() && notes.starts_with("Example") {
        notes = notes.split_once("\n\n").unwrap_or_default().1.into();
    }
    if !notes.is_empty() {
        template += &format!("\n{}\n", notes.trim_end());
    }
    template += &format!("\n{{all-args}}\n\n{ending}");

    // Clap's own long form takes three lines for each flag, so the short form serves for both.
    let page = command
        .mut_subcommands(|inner| inner.hide(true))
        .mut_args(|flag| {
            let is_rare = flag.is_hide_short_help_set()
                || matches!(flag.get_help_heading(), Some(SETTINGS | ADVANCED));
            flag.hide_short_help(is_short && is_rare)
        })
        .before_help(about + stop)
        .term_width(columns.clamp(LEAST_COLUMNS, MOST_COLUMNS))
        .help_template(template)
        .render_help();
    page.to_string().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

fn subcommands(command: &Command) -> String {
    let listed =
        || command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help");
    let width = listed().map(|inner| inner.get_name().len()).max().unwrap_or_default();
    let mut list = String::new();
    for inner in listed() {
        let about = inner.get_about().map(ToString::to_string).unwrap_or_default();
        let _ = writeln!(list, "  {:width$}  {about}", inner.get_name());
        // The line below "Examples:", without its remark.
        let notes = inner.get_after_help().map(ToString::to_string).unwrap_or_default();
        let example = notes.lines().skip_while(|line| !line.starts_with("Example")).nth(1);
        if let Some(example) = example.and_then(|line| line.split("  # ").next()) {
            let _ = writeln!(list, "  {:width$}    $ {}", "", example.trim());
        }
    }
    list
}
