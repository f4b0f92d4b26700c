//! Each frame before the session is a kind, the sender's count of earlier frames, and a body.

use skybridge_base::{Advice, Failure, FailureCode, Reader, Result};

/// No message of any suite comes near this.
pub const MAX_BODY: usize = 32 * 1024;

const REFUSAL: u8 = 0x7f;
/// Stands in a refusal for any failure code.
pub const ALERT: &str = "alert";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Hello = 1,
    Reply = 2,
    Confirmation = 3,
    /// A preamble and a handshake's first message.
    Opening = 4,
    /// Any later message of a handshake.
    Handshake = 5,
    FetchedKeys = 6,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Frame<'a> {
    Message {
        kind: u8,
        sequence: u8,
        body: &'a [u8],
    },
    /// The name of a failure code, and no text: anyone on the path can read or forge this frame.
    Refusal(&'a [u8]),
}

impl<'a> Frame<'a> {
    pub fn encode(&self) -> Vec<u8> {
        match *self {
            Self::Message { kind, sequence, body } => [&[kind, sequence], body].concat(),
            Self::Refusal(name) => [&[REFUSAL], name].concat(),
        }
    }

    pub fn decode(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::new("handshake frame", bytes);
        let kind = reader.u8()?;
        if kind == REFUSAL {
            return Ok(Self::Refusal(reader.take_rest()));
        }
        let (sequence, body) = (reader.u8()?, reader.take_rest());
        if body.len() > MAX_BODY {
            return Err(reader.malformed());
        }
        Ok(Self::Message { kind, sequence, body })
    }
}

/// What to show for a refusal from the peer.
pub fn explain_refusal(name: &[u8]) -> Failure {
    use FailureCode::*;

    let code = str::from_utf8(name).ok().and_then(FailureCode::from_name);
    let (code, message) = match code {
        Some(WrongCode) => return wrong_code(),
        Some(code @ (IdentityMismatch | SignatureVerificationFailed)) => (
            code,
            "The other side does not accept this device's identity. If either device was reset, \
             revoke the pairing and pair again.",
        ),
        Some(code @ (SuiteNotSupported | SuiteNegotiationFailed)) => {
            let message = "The other side found no suite that both sides allow. A side that has \
                           chosen a suite accepts no other, so choose the same on both, or none. \
                           Compare the policy and provider too.";
            return Failure::new(code, message).advising(Advice::CompareSecurity);
        }
        Some(code @ PqcProviderUnavailable) => {
            (code, "The other side's provider cannot run the suite. Choose another provider there.")
        }
        Some(code @ PolicyRefused) => {
            let message = "The other side's policy refuses this connection, and it shows why. Use a \
                           post-quantum suite and provider on both sides. If only this side has \
                           chosen a suite, choose it there too.";
            return Failure::new(code, message).advising(Advice::CompareSecurity);
        }
        Some(code @ ReplayDetected) => {
            (code, "The other side took this connection for a replay. Try again.")
        }
        Some(code @ Timeout) => {
            (code, "The other side gave up waiting. Check both sides' networks and try again.")
        }
        Some(code @ ProtocolViolation) => (
            code,
            "The other side could not read our handshake. Check that both sides run a current \
             SkyBridge.",
        ),
        None if name == ALERT.as_bytes() => (
            SuiteNegotiationFailed,
            "The other side ended the handshake. This suite never tells a peer why, so look at \
             what the other side shows.",
        ),
        _ => (PeerLeft, "The other side stopped before the connection was secure. Try again."),
    };
    Failure::new(code, message)
}

pub fn wrong_code() -> Failure {
    Failure::new(
        FailureCode::WrongCode,
        "The code was wrong: it was mistyped, or someone tried to guess it. A code allows one \
         try, so start again with a new one.",
    )
}
