//! What all commands share. Flags, events and wording are those of the Node command line.

pub mod code_prompt;
mod connect;
mod connection_events;
mod embedded_relay;
pub mod interrupt;
pub mod open_question;
mod options;
pub mod prompt;
mod repeats;
mod reporter;
mod settings;

pub use connect::Connection;
pub use connection_events::path_name;
pub use embedded_relay::{Announced, EmbeddedRelay};
pub use options::{Arguments, GlobalOptions, by_name};
pub use reporter::Reporter;

pub const PROGRAM: &str = "skybridge-peer";

#[derive(Clone)]
pub struct Context {
    pub options: GlobalOptions,
    pub reporter: Reporter,
}
