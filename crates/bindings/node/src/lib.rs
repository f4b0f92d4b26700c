//! The command line and the SDK's calls, bound for Node. Nothing is decided here: each trait that
//! `device` and `command` need is implemented by calling an object that `node/src` supplies.

pub mod object;
pub mod task;
