//! What a user sets outside the command line, read alike by Node and the native peer. Hosts pass
//! in the bytes of the file and the values of the variables.

mod advice;
mod file;
mod key;
mod proxy;

pub use advice::for_command_line;
pub use file::{FILE_NAME, Settings};
pub use key::Key;
pub use proxy::{Proxy, ProxyKind};
