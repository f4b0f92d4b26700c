//! What a user sets: options, variables, the settings file and the proxy variables.

mod file;
mod key;
mod options;
mod proxy;

pub(crate) use file::MAX_BYTES;
pub use file::Settings;
pub use key::Key;
pub use options::{Config, Options};
pub use proxy::{Proxy, ProxyKind};
