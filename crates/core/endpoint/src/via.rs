//! What a circuit rules out: anything that would show the relay or the peer this side's address.
//! The other half of the rule is in the outbox, which then dials nothing but circuits.

use serde::{Deserialize, Serialize};
use skybridge_base::{Advice, Failure, FailureCode, Result};
use skybridge_session::Path;

use crate::EndpointConfig;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct CircuitInfo {
    /// The addresses of the guard, the middle and the exit.
    pub hops: Vec<String>,
    pub build_ms: u32,
}

/// With no direct path in its greeting, this side is sent no addresses, and offers and tries none.
pub fn confine(config: &mut EndpointConfig) -> Result<()> {
    if config.via.is_none() {
        return Ok(());
    }
    config.direct_paths.clear();
    match config.forced_path {
        None | Some(Path::Relay) => Ok(()),
        Some(path) => Err(Failure::new(
            FailureCode::Usage,
            format!("The {path} path would show the peer the address that a circuit hides."),
        )),
    }
}

/// A platform asks before it searches the local network, or runs a relay and announces it there.
pub fn check_nearby(via: Option<&str>) -> Result<()> {
    let message = "A circuit needs a relay to lead to, as the local network would see your \
                   address.";
    via.map_or(Ok(()), |_| {
        Err(Failure::new(FailureCode::Usage, message).advising(Advice::NameRelay))
    })
}
