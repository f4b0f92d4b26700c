//! The seam at which a family of handshakes plugs in. Each family needs a case in [`open`],
//! [`Opened::finish`] and [`answer`], and gets the policy, preamble, ordering, timers, padding and
//! events from around it.

use skybridge_base::Result;
use skybridge_policy::{Attempt, Family};

use crate::negotiation::Context;
use crate::outcome::Outcome;
use crate::{compass, noise, pq1024};

/// An initiator whose first message is ready.
pub enum Opened {
    Compass(compass::AwaitingB),
    Noise(Box<noise::Exchange>),
    Pq1024(pq1024::AwaitingServerHello),
}

/// Makes the first message. It must neither send nor receive, so that any failure here has
/// arisen on this device and may be a cause to fall back (G6).
pub async fn open(context: &mut Context, attempt: &Attempt) -> Result<(Vec<u8>, Opened)> {
    match attempt.suite().family() {
        Family::Compass | Family::VeiledCompass => {
            let (message, state) = compass::open(context, attempt).await?;
            Ok((message, Opened::Compass(state)))
        }
        Family::Noise(..) => {
            let (message, state) = noise::open(context, attempt).await?;
            Ok((message, Opened::Noise(Box::new(state))))
        }
        Family::Pq1024 => {
            let (message, state) = pq1024::open(context, attempt)?;
            Ok((message, Opened::Pq1024(state)))
        }
    }
}

impl Opened {
    pub async fn finish(self, context: &mut Context, attempt: &Attempt) -> Result<Outcome> {
        match self {
            Self::Compass(state) => compass::finish(context, attempt, state).await,
            Self::Noise(state) => state.finish(context, attempt).await,
            Self::Pq1024(state) => state.finish(context, attempt).await,
        }
    }
}

/// Runs the responder from the initiator's first message.
pub async fn answer(context: &mut Context, attempt: &Attempt, first: &[u8]) -> Result<Outcome> {
    match attempt.suite().family() {
        Family::Compass | Family::VeiledCompass => compass::answer(context, attempt, first).await,
        Family::Noise(..) => noise::answer(context, attempt, first).await,
        Family::Pq1024 => pq1024::answer(context, attempt, first).await,
    }
}
