use std::ffi::OsString;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, ValueEnum};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use skybridge_base::{Failure, FailureCode, Result, text};
use skybridge_endpoint::{HandshakePadding, Padding, Path};
use skybridge_handshake::Mode;

use super::{PROGRAM, repeats};
use crate::commands::Command;

/// Send files and share a desktop, peer to peer, with post-quantum security.
#[derive(Parser)]
#[command(name = PROGRAM, version, args_override_self = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub options: GlobalOptions,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct GlobalOptions {
    /// The relay to meet at; unset or "none", meet on the local network
    #[arg(long, global = true, value_name = "URL")]
    #[arg(env = "SKYBRIDGE_RELAY", hide_env_values = true)]
    pub relay: Option<String>,

    /// Neither a flag nor a variable named the relay, so a link may.
    #[arg(skip)]
    pub relay_is_stored: bool,

    /// Where links lead, if the page is hosted apart from the relay
    #[arg(long, global = true, value_name = "URL", env = "SKYBRIDGE_PAGE")]
    pub page: Option<String>,

    /// Also trust the certificate authorities in this PEM file
    #[arg(long, global = true, value_name = "FILE", env = "SKYBRIDGE_CA")]
    #[arg(value_hint = clap::ValueHint::FilePath)]
    pub ca: Option<String>,

    /// This device's name, as peers see it
    #[arg(long, global = true, value_name = "NAME", env = "SKYBRIDGE_NAME")]
    pub device_name: Option<String>,

    /// Where keys, pairings and the audit log are kept
    #[arg(long, global = true, value_name = "DIR", env = "SKYBRIDGE_HOME")]
    #[arg(value_hint = clap::ValueHint::DirPath)]
    pub home: Option<OsString>,

    /// Force the path that data takes
    #[arg(long, global = true, default_value = "auto")]
    pub path: PathChoice,

    /// Hide your address behind three hops of this list: ADDRESS#PIN, a file, or "none"
    #[arg(long, global = true, value_name = "LIST", env = "SKYBRIDGE_VIA")]
    pub via: Option<String>,

    /// When, if ever, to accept less than post-quantum [env: SKYBRIDGE_POLICY]
    #[arg(long, global = true)]
    #[arg(value_parser = by_name::<Mode>(&["default", "strict", "strict-bootstrap"]))]
    pub policy: Option<Mode>,

    /// The suite to offer or, on the waiting side, to accept
    #[arg(long, global = true, value_name = "NAME")]
    pub suite: Option<String>,

    /// The cryptography provider
    #[arg(long, global = true, value_name = "NAME")]
    pub provider: Option<String>,

    /// Hide lengths by padding records, up to this size
    #[arg(long, global = true, value_name = "CAP")]
    #[arg(value_parser = by_name::<Padding>(&["off", "64k", "128k", "256k"]))]
    pub padding: Option<Padding>,

    /// Pad the handshake's frames (sbp1), or all before the session (sbp2)
    #[arg(long, global = true, value_name = "KIND")]
    #[arg(value_parser = by_name::<HandshakePadding>(&["off", "sbp1", "sbp2"]))]
    pub handshake_padding: Option<HandshakePadding>,

    /// Print one JSON event a line
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum PathChoice {
    Auto,
    Relay,
    Webrtc,
    Tcp,
}

impl PathChoice {
    pub fn forced(self) -> Option<Path> {
        match self {
            PathChoice::Auto => None,
            PathChoice::Relay => Some(Path::Relay),
            PathChoice::Webrtc => Some(Path::Webrtc),
            PathChoice::Tcp => Some(Path::Tcp),
        }
    }
}

/// Reads a flag's value as one of the core's enums, by the name that TypeScript uses too.
pub fn by_name<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names)
        .try_map(|name| T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(name)))
}

impl Arguments {
    /// `None` if `--help` or `--version` has been answered.
    pub fn read() -> Result<Option<Self>> {
        let args: Vec<_> = std::env::args_os().collect();
        if let Some(flag) = repeats::find(&Self::command(), &args) {
            let message =
                format!("--{flag} is given twice, and takes one value. See {PROGRAM} --help.");
            return Err(Failure::new(FailureCode::Usage, message));
        }
        let error = match Self::try_parse_from(args) {
            Ok(arguments) => return Ok(Some(arguments)),
            Err(error) => error,
        };
        let cause = match error.kind() {
            ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => {
                // A reader that has left, such as `head`, has had all that it wanted.
                let _ = error.print();
                return Ok(None);
            }
            ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
                let _ = error.print();
                "Name a command.".into()
            }
            ErrorKind::MissingSubcommand => "Name a command.".into(),
            _ => sentences(&error.render().to_string()),
        };
        Err(Failure::new(FailureCode::Usage, format!("{cause} See {PROGRAM} --help.")))
    }
}

/// The cause and the tips in one of clap's messages, on one line.
fn sentences(message: &str) -> String {
    let paragraphs = message.split("\n\n").filter_map(|paragraph| {
        let paragraph = paragraph.trim();
        paragraph.strip_prefix("error: ").or(paragraph.strip_prefix("tip: "))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn global_flags_go_before_or_after_the_command() {
        Arguments::command().debug_assert();
        let line = "x --path relay --policy strict-bootstrap completion bash --padding 64k";
        let options = Arguments::try_parse_from(line.split(' ')).unwrap().options;
        assert_eq!(options.path.forced(), Some(Path::Relay));
        assert_eq!(options.policy, Some(Mode::StrictBootstrap));
        assert_eq!(options.padding, Some(Padding::UpTo64KiB));
    }
}
