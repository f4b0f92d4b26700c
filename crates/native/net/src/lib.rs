//! The native program's sockets. Everything runs on one thread, in a tokio `LocalSet`.

#![allow(missing_debug_implementations, reason = "most types hold sockets and tasks")]

pub mod certificate;
mod cipher;
mod circuits;
mod clock;
mod interfaces;
mod link;
pub mod links;
mod network;
mod relay;
pub mod relay_server;
pub mod route;
pub mod server;
mod servers;
mod sockets;
mod tcp;
mod webrtc;

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::Secret;
use skybridge_device::system::RouteOptions;

pub use self::clock::Clock;
pub use self::interfaces::is_nearby;
pub use self::network::Network;
pub use self::route::Route;
pub use self::servers::Servers;
pub use self::sockets::Sockets;

pub fn seed() -> Result<Secret<32>> {
    let mut filled = Ok(());
    let seed = Secret::fill(|bytes| filled = aws_lc_rs::rand::fill(bytes));
    let no_randomness = |_| Failure::new(FailureCode::Internal, "The system gave no randomness.");
    filled.map(|()| seed).map_err(no_randomness)
}
