//! Waits for the calls of every paired device, following the list as it changes.

mod inbox;
mod state;
mod waiting;

pub use inbox::Inbox;
pub use state::{ListenerOrder, ListenerState};
pub use waiting::{Call, Listener, ListenerEvent};
