//! How a session ends, and how the reason crosses to the peer.

use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Time, text};

use crate::frame::Frame;

/// How long an orderly close waits for the peer to acknowledge what was sent: enough to
/// replace a link that goes silent just then.
pub const DRAIN_TIMEOUT: Duration = Duration::from_secs(30);
/// How long to wait for the peer's own close, which shows that ours has arrived.
pub const ECHO_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_REASON_CHARS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Open,
    Draining { until: Time },
    Closing { until: Time, awaits_peer: bool },
    Closed,
}

impl Phase {
    pub fn carries_streams(self) -> bool {
        matches!(self, Phase::Open | Phase::Draining { .. })
    }

    pub fn deadline(self) -> Option<Time> {
        match self {
            Phase::Draining { until } | Phase::Closing { until, .. } => Some(until),
            Phase::Open | Phase::Closed => None,
        }
    }
}

pub fn close_record(reason: Option<&Failure>) -> Vec<u8> {
    let code = reason.map(|failure| failure.code.to_string()).unwrap_or_default();
    let message = reason.map(|failure| text::excerpt(&failure.message, MAX_REASON_CHARS));
    let mut record = Vec::new();
    Frame::Close { code: &code, message: &message.unwrap_or_default() }.encode(&mut record);
    record
}

/// The peer's reason, as it applies here: its own mistakes and choices just mean that it left.
pub fn peer_failure(code: &str, message: &str) -> Failure {
    use FailureCode::*;
    let code = match FailureCode::from_name(code) {
        None | Some(Usage | InvalidCode | Cancelled | Unsupported | Internal) => PeerLeft,
        Some(code) => code,
    };
    let message = text::excerpt(message, MAX_REASON_CHARS);
    Failure::new(code, format!("The other side stopped: {message}"))
}
