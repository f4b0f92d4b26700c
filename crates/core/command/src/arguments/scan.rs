//! Reads from the arguments what clap does not tell: which command a mistake belongs to, whether
//! it is to be reported as JSON, and whether a flag that takes one value was given two.

use std::ffi::OsString;

use clap::{Arg, ArgAction, Command};
use skybridge_base::{Failure, FailureCode};

#[derive(Default)]
pub struct Scan {
    /// The command and its subcommands, as far as they were named.
    pub path: Vec<String>,
    /// Each flag that was given, by its long name.
    flags: Vec<String>,
    pub wants_short_help: bool,
    /// The long name of a flag with two values, of which clap would keep the last.
    pub repeated: Option<String>,
}

impl Scan {
    pub fn new(root: &Command, arguments: &[OsString]) -> Self {
        let (mut scan, mut command, mut values) = (Self::default(), root, Vec::new());
        let mut words = arguments.iter().map(|word| word.as_encoded_bytes());
        while let Some(word) = words.next().filter(|word| *word != b"--") {
            let known = || command.get_arguments().chain(root.get_arguments());
            let mut found: Vec<(&Arg, Option<&[u8]>)> = Vec::new();
            if let Some(long) = word.strip_prefix(b"--") {
                let mut parts = long.splitn(2, |byte| *byte == b'=');
                let name = parts.next();
                let flag = known().find(|flag| flag.get_long().map(str::as_bytes) == name);
                found.extend(flag.map(|flag| (flag, parts.next())));
            } else if let Some(mut letters) = word.strip_prefix(b"-") {
                while let [letter, rest @ ..] = letters {
                    scan.wants_short_help |= *letter == b'h';
                    let flag = known().find(|flag| flag.get_short() == Some((*letter).into()));
                    let value = rest.strip_prefix(b"=").or((!rest.is_empty()).then_some(rest));
                    found.extend(flag.map(|flag| (flag, value)));
                    letters = if flag.is_some_and(takes_value) { &[] } else { rest };
                }
            } else if let Some(inner) = command.find_subcommand(&*String::from_utf8_lossy(word)) {
                scan.path.push(inner.get_name().into());
                command = inner;
            }
            for (flag, value) in found {
                let name = flag.get_long().unwrap_or_default();
                scan.flags.push(name.into());
                let Some(value) = value.or_else(|| scan_value(flag, &mut words)) else { continue };
                if matches!(flag.get_action(), ArgAction::Set) {
                    if values.iter().any(|&(other, earlier)| other == name && earlier != value) {
                        scan.repeated.get_or_insert(name.into());
                    }
                    values.push((name, value));
                }
            }
        }
        scan
    }

    /// Points to the help of the command that the mistake was made in.
    pub fn mistake(&self, cause: &str, program: &str) -> Failure {
        let path: String = self.path.iter().flat_map(|name| [" ", name]).collect();
        Failure::new(FailureCode::Usage, format!("{cause} See {program}{path} --help."))
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }
}

fn takes_value(flag: &Arg) -> bool {
    flag.get_action().takes_values()
}

/// Takes the next word, if clap would take it for the flag's value.
fn scan_value<'a>(
    flag: &Arg,
    words: &mut (impl Iterator<Item = &'a [u8]> + Clone),
) -> Option<&'a [u8]> {
    let is_flag = matches!(words.clone().next()?, [b'-', _, ..]);
    (takes_value(flag) && (!is_flag || flag.is_allow_hyphen_values_set())).then(|| words.next())?
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::arguments::Arguments;

    fn scan(line: &str) -> Scan {
        Scan::new(
            &Arguments::<crate::commands::Command>::command(),
            &line.split(' ').map(Into::into).collect::<Vec<_>>(),
        )
    }

    #[test]
    fn only_a_second_value_for_one_place_is_a_repeat() {
        for (line, repeated) in [
            ("send f --limit 1M --limit=2M", Some("limit")),
            ("receive -o a --out b", Some("out")),
            ("receive -yoa -o=b", Some("out")),
            ("receive -yoa -o=a --out a", None),
            ("--home a send f --home b", Some("home")),
            ("devices --home a list --home b", Some("home")),
            ("--json --home a send f --home a --json --to a --to b --exclude a --exclude b", None),
            ("send --text --text", None),
            ("send --limit 1M -- --limit 2M", None),
        ] {
            assert_eq!(scan(line).repeated.as_deref(), repeated, "{line}");
        }
    }

    #[test]
    fn a_value_is_taken_for_neither_a_command_nor_a_flag() {
        assert_eq!(scan("--home send devices allow list").path, ["devices", "allow"]);
        assert!(!scan("send --text --json").has("json"));
        assert!(scan("send --limit --json").has("json"));
    }
}
