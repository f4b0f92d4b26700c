//! What is shared, and on which terms.

use super::Args;
use super::roster::Rights;
use crate::cli::Context;
use skybridge_screen::Display;

/// The same for every viewer.
pub struct Site {
    pub args: Args,
    pub context: Context,
    pub display: Box<dyn Display>,
}

impl Site {
    /// The most that any viewer may do.
    pub fn rights(&self) -> Rights {
        let Args { view_only, exchange, .. } = &self.args;
        Rights { control: !view_only, clipboard: exchange.clipboard(), files: exchange.files() }
    }
}
