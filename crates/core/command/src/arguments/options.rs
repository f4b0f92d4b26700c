use std::ffi::OsString;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ValueEnum, ValueHint};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use skybridge_device::Options;
use skybridge_endpoint::{HandshakePadding, Padding, Path};
use skybridge_handshake::Mode;

const SETTINGS: &str = "Settings";
const ADVANCED: &str = "Advanced options";

/// As the flags give them. Variables and stored settings are for the device to fill in.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct GlobalOptions {
    /// The relay to meet at; unset or "none", meet on the local network
    #[arg(long, global = true, value_name = "URL")]
    #[arg(long_help = "The relay to meet at; unset or \"none\", meet on the local network \
                       [env: SKYBRIDGE_RELAY]")]
    pub relay: Option<String>,

    /// Print no progress or status: only results, questions and errors
    #[arg(short, long, global = true)]
    pub quiet: bool,

    /// Print one JSON event a line, for scripts
    #[arg(long, global = true)]
    pub json: bool,

    /// Print the short help (-h), or all of it (--help)
    #[arg(short, long, global = true, action = clap::ArgAction::Help)]
    help: Option<bool>,

    /// This device's name, as peers see it [env: SKYBRIDGE_NAME]
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true, help_heading = SETTINGS)]
    pub device_name: Option<String>,

    /// Where keys, pairings, settings and the audit log are kept [env: SKYBRIDGE_HOME]
    #[arg(long, global = true, value_name = "DIR", hide_short_help = true, help_heading = SETTINGS)]
    #[arg(value_hint = ValueHint::DirPath)]
    pub home: Option<OsString>,

    /// Where links lead, if the page is hosted apart from the relay [env: SKYBRIDGE_PAGE]
    #[arg(long, global = true, value_name = "URL", hide_short_help = true, help_heading = SETTINGS)]
    pub page: Option<String>,

    /// Also trust the certificate authorities in this PEM file [env: SKYBRIDGE_CA]
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true, help_heading = SETTINGS)]
    #[arg(value_hint = ValueHint::FilePath)]
    pub ca: Option<String>,

    /// Force the path that data takes
    #[arg(long, global = true, default_value = "auto")]
    #[arg(hide_short_help = true, help_heading = ADVANCED)]
    pub path: PathChoice,

    /// Hide your address behind three hops of this list: ADDRESS#PIN, a file, or "none"
    /// [env: SKYBRIDGE_VIA]
    #[arg(long, global = true, value_name = "LIST", hide_short_help = true, help_heading = ADVANCED)]
    pub via: Option<String>,

    /// When, if ever, to accept less than post-quantum security [env: SKYBRIDGE_POLICY]
    #[arg(long, global = true, hide_short_help = true, help_heading = ADVANCED)]
    #[arg(value_parser = by_name::<Mode>(&["default", "strict", "strict-bootstrap"]))]
    pub policy: Option<Mode>,

    /// The set of algorithms to offer or, on the waiting side, to accept; see "suites"
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true, help_heading = ADVANCED)]
    pub suite: Option<String>,

    /// The library that computes the cryptography; see "suites"
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true, help_heading = ADVANCED)]
    pub provider: Option<String>,

    /// Hide lengths by padding records, up to this size
    #[arg(long, global = true, value_name = "CAP", hide_short_help = true, help_heading = ADVANCED)]
    #[arg(value_parser = by_name::<Padding>(&["off", "64k", "128k", "256k"]))]
    pub padding: Option<Padding>,

    /// Pad the handshake's frames (sbp1), or all before the session (sbp2)
    #[arg(long, global = true, value_name = "KIND", hide_short_help = true, help_heading = ADVANCED)]
    #[arg(value_parser = by_name::<HandshakePadding>(&["off", "sbp1", "sbp2"]))]
    pub handshake_padding: Option<HandshakePadding>,
}

impl GlobalOptions {
    pub fn for_device(&self) -> Options {
        let Self { relay, device_name, home, page, ca, via, suite, provider, .. } = self.clone();
        Options {
            home: home.map(Into::into),
            relay,
            page,
            name: device_name,
            ca,
            via,
            policy: self.policy.map(|policy| policy.to_string()),
            suite,
            provider,
            path: match self.path {
                PathChoice::Auto => None,
                PathChoice::Relay => Some(Path::Relay),
                PathChoice::Webrtc => Some(Path::Webrtc),
                PathChoice::Tcp => Some(Path::Tcp),
            },
            padding: self.padding.unwrap_or_default(),
            handshake_padding: self.handshake_padding.unwrap_or_default(),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum PathChoice {
    Auto,
    Relay,
    Webrtc,
    Tcp,
}

/// Reads a flag's value as one of the core's enums, by the name that TypeScript uses too.
pub fn by_name<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names)
        .try_map(|name| T::deserialize(IntoDeserializer::<value::Error>::into_deserializer(name)))
}
