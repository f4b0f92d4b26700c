//! Meeting on a local network with no relay set. One side runs a relay of its own and announces it
//! by mDNS, and the other searches for it.

mod announcer;
mod embedded_relay;
mod multicast;
mod networks;
mod records;
mod search;

pub use embedded_relay::{Announced, EmbeddedRelay};
pub use networks::{is_nearby, outward_addresses};
pub use search::{find_relay, self_test};
