//! Connections with paired devices. The rules are in `skybridge-endpoint`.

mod follower;
mod inbox;
mod queue;
mod switchboard;

use std::cell::RefCell;

pub use follower::{Follower, Tether};
pub use inbox::Inbox;
use skybridge_base::Result;
use skybridge_endpoint::{OwnDevice, RelayAddress, check_nearby};
use skybridge_handshake::{Device, Identity};
pub use switchboard::{Call, News, Switchboard};

use crate::cli::{Announced, Context, EmbeddedRelay};
use crate::home::Home;

/// Where a listener waits: at the relay that is set, or else at one of its own.
pub struct ListenerRelay {
    pub address: RelayAddress,
    pub embedded: Option<EmbeddedRelay>,
}

impl ListenerRelay {
    async fn new(Context { options, reporter }: &Context) -> Result<Self> {
        if let Some(relay) = &options.relay {
            return Ok(Self { address: RelayAddress::parse(relay)?, embedded: None });
        }
        check_nearby(options.via.as_deref())?;
        let embedded = EmbeddedRelay::start(Announced::Listener, reporter).await?;
        Ok(Self { address: RelayAddress::parse(&embedded.url())?, embedded: Some(embedded) })
    }
}

/// One for all of this process's connections, for as long as the stored identity is the same.
pub fn own_device(home: &Home) -> Result<OwnDevice> {
    thread_local!(static OWN: RefCell<Option<(Identity, OwnDevice)>> = const { RefCell::new(None) });

    let identity = home.needed_identity()?;
    Ok(OWN.with_borrow_mut(|own| {
        own.take_if(|(known, _)| *known != identity);
        let device = || OwnDevice::new(Device::stored(&identity));
        own.get_or_insert_with(|| (identity.clone(), device())).1.clone()
    }))
}
