//! A negotiation, and what its stages share. Only `script` calls them.

mod api;
mod frame;
mod mailbox;
mod script;

use std::rc::Rc;
use std::time::Duration;

pub use api::{Established, Peer, Setup, Step};
pub(crate) use frame::{Kind, wrong_code};
pub(crate) use mailbox::Mailbox;
pub use script::Negotiation;
use skybridge_crypto::{Provider, Rng};
use skybridge_policy::{Device, Keyring, Policy, ReplayCache};

use crate::certificate::Credential;

/// How long the peer, or a provider, may take over one message.
pub const TIMEOUT: Duration = Duration::from_secs(30);

/// What every stage of a negotiation works with.
pub(crate) struct Context {
    pub provider: Rc<dyn Provider>,
    pub rng: Rng,
    pub device: Device,
    pub keyring: Keyring,
    pub policy: Policy,
    pub replays: ReplayCache,
    pub credential: Option<Credential>,
    pub mailbox: Mailbox,
}
