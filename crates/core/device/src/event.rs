use serde::Serialize;
use skybridge_endpoint::ConnectionEvent;
use skybridge_transfer::{Offer, ReceivePlan, TransferNotice, TransferProgress};

/// What the user may be told while a call runs. How it ends is the call's result.
#[derive(Clone, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Event {
    Code {
        code: String,
        link: String,
        /// Present if the relay is this process's own.
        nearby: Option<NearbyLink>,
    },
    /// What this side is about to send.
    Listed {
        offer: Offer,
    },
    /// The receiver is deciding.
    Offered,
    Accepted,
    /// What the peer wants to send.
    Offer {
        offer: Offer,
    },
    Plan {
        plan: ReceivePlan,
    },
    Progress {
        progress: TransferProgress,
    },
    Notice {
        notice: TransferNotice,
    },
    /// The transfer has failed, and sending it to the same folder again would move only the rest.
    Resumable,
    /// Never a `Code`.
    #[serde(untagged)]
    Connection(ConnectionEvent),
}

#[derive(Clone, Serialize)]
pub struct NearbyLink {
    /// The link as other machines can open it, if this one is on a network.
    pub link: Option<String>,
}
