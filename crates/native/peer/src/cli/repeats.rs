//! Finds a flag that takes one value and is given two. Clap would keep the last, and does so for a
//! global flag before and after the command whatever it is told.

use std::collections::BTreeMap;
use std::ffi::OsString;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, Command};

/// The flag's long name.
pub fn find(command: &Command, args: &[OsString]) -> Option<String> {
    let matches =
        keeping_every_value(command.clone(), Vec::new()).try_get_matches_from(args).ok()?;
    let (mut flags, mut firsts) = (Vec::new(), BTreeMap::new());
    let (mut command, mut matches) = (command, &matches);
    loop {
        flags.retain(|flag: &&Arg| flag.is_global_set());
        flags.extend(command.get_arguments().filter(|arg| takes_one_value(arg)));
        for flag in &flags {
            let id = flag.get_id().as_str();
            if matches.value_source(id) == Some(ValueSource::CommandLine)
                && matches.get_raw(id)?.any(|value| *firsts.entry(id).or_insert(value) != value)
            {
                return flag.get_long().map(String::from);
            }
        }
        let (name, inner) = matches.subcommand()?;
        (command, matches) = (command.find_subcommand(name)?, inner);
    }
}

fn takes_one_value(arg: &Arg) -> bool {
    !arg.is_positional() && matches!(arg.get_action(), ArgAction::Set)
}

/// Each command gets its own copy of the global flags, so that none hides another's values.
fn keeping_every_value(command: Command, mut globals: Vec<Arg>) -> Command {
    let inherited = globals.clone();
    globals.extend(command.get_arguments().filter(|arg| arg.is_global_set()).cloned());
    let append = |arg: Arg| if takes_one_value(&arg) { arg.action(ArgAction::Append) } else { arg };
    command
        .args(inherited)
        .mut_args(|arg| append(arg).global(false))
        .mut_subcommands(|inner| keeping_every_value(inner, globals.clone()))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Arguments;

    #[test]
    fn only_a_second_value_for_one_place_is_a_repeat() {
        for (line, repeated) in [
            ("send f --limit 1M --limit=2M", Some("limit")),
            ("receive -o a --out b", Some("out")),
            ("--home a send f --home b", Some("home")),
            ("devices --home a list --home b", Some("home")),
            (
                "--json --home a send f g --home a --json --to a --to b --exclude a --exclude b",
                None,
            ),
            ("send --text --text", None),
        ] {
            let args: Vec<_> = ["x"].into_iter().chain(line.split(' ')).map(Into::into).collect();
            assert_eq!(find(&Arguments::command(), &args).as_deref(), repeated, "{line}");
        }
    }
}
