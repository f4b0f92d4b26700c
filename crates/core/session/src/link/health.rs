use std::time::Duration;

use skybridge_base::Time;

/// Silence after which a link in use is pinged.
const ACTIVE_PING: Duration = Duration::from_secs(2);
/// The same for a link held in reserve, where each message may cost a relay's owner money.
const RESERVE_PING: Duration = Duration::from_secs(20);
/// A ping unanswered for this long moves the traffic to another link, if there is one.
const STALL: Duration = Duration::from_millis(2500);
/// A ping or a join unanswered for this long ends the link.
const GIVE_UP: Duration = Duration::from_secs(13);

/// Judges a link by whether the peer answers on it.
#[derive(Debug)]
pub struct Health {
    last_heard: Time,
    unanswered_since: Option<Time>,
}

impl Health {
    pub fn answering(now: Time) -> Self {
        Self { last_heard: now, unanswered_since: None }
    }

    pub fn heard(&mut self, now: Time) {
        *self = Self::answering(now);
    }

    pub fn asked(&mut self, now: Time) {
        self.unanswered_since.get_or_insert(now);
    }

    pub fn wants_ping(&self, now: Time, active: bool) -> bool {
        self.unanswered_since.is_none() && now >= self.ping_due(active)
    }

    pub fn is_stalled(&self, now: Time) -> bool {
        self.unanswered_since.is_some_and(|since| now >= since + STALL)
    }

    pub fn is_dead(&self, now: Time) -> bool {
        self.unanswered_since.is_some_and(|since| now >= since + GIVE_UP)
    }

    pub fn deadline(&self, now: Time, active: bool) -> Time {
        match self.unanswered_since {
            None => self.ping_due(active),
            Some(since) if self.is_stalled(now) => since + GIVE_UP,
            Some(since) => since + STALL,
        }
    }

    fn ping_due(&self, active: bool) -> Time {
        self.last_heard + if active { ACTIVE_PING } else { RESERVE_PING }
    }
}
