//! What the two old command lines still take from here.

mod advice;

pub use advice::for_command_line;
pub use skybridge_device::settings::{Key, Proxy, ProxyKind, Settings};

pub const FILE_NAME: &str = "settings.conf";
