use serde::Serialize;
use skybridge_base::Failure;

use crate::directory::Source;
use crate::stream::Message;

/// What a tunnel asks of its platform, or tells it.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum TunnelOutput {
    /// Answer with [`super::Tunnel::fetched`].
    Fetch { source: Source },
    /// Opens a WebSocket in place of the earlier one, of which nothing more may be told.
    Dial { url: String },
    Send {
        #[serde(with = "serde_bytes")]
        #[cfg_attr(feature = "typescript", tsify(type = "Uint8Array"))]
        bytes: Vec<u8>,
    },
    /// All three hops have proved themselves, this long after the guard was dialled.
    Built { hops: Vec<String>, build_ms: u32 },
    /// The exit's socket to the relay is open.
    Opened,
    /// From the relay.
    Message {
        #[cfg_attr(feature = "typescript", tsify(type = "Uint8Array | string"))]
        message: Message,
    },
    /// The last output. Close the socket, once what is queued has left.
    Closed { reason: String },
    /// As `Closed`, when dialling again would not help.
    Failed { failure: Failure },
}
