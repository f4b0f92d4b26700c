//! What the host types while sharing.

mod command;

pub use self::command::{Command, HELP};
use super::roster::Number;
pub use crate::cli::prompt::next_line;
