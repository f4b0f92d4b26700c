//! Keeps a code alive while its maker waits, by asking for the same number after a lost socket.
//!
//! This allows no second guess: it ends when the first peer comes, and a code whose number has
//! gone to someone else gets new words too.

use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Result, Time};
use skybridge_crypto::Rng;
use skybridge_handshake::Code;

use crate::outbox::Outbox;
use crate::relay::{RelayAddress, RelayClient, Room};
use crate::{ConnectionEvent, Invitation};

const FIRST_RETRY: Duration = Duration::from_millis(250);
/// Short, since the code cannot be used until we are back.
const LONGEST_RETRY: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(45);
/// A seat held for this long ends the back-off.
const STEADY: Duration = Duration::from_secs(10);

pub struct CodeKeeper {
    rng: Rng,
    page: Option<String>,
    pairs: bool,
    code: Option<Code>,
    seated_at: Time,
    lost_at: Option<Time>,
    redial_at: Option<Time>,
    wait: Duration,
}

impl CodeKeeper {
    pub fn new(rng: Rng, page: Option<String>, pairs: bool) -> Self {
        let (seated_at, wait) = (Time(0), FIRST_RETRY);
        Self { rng, page, pairs, code: None, seated_at, lost_at: None, redial_at: None, wait }
    }

    /// None until the relay has given a number.
    pub fn code(&self) -> Option<&Code> {
        self.code.as_ref()
    }

    pub fn seated<W>(
        &mut self,
        now: Time,
        (relay, room): (&RelayAddress, &str),
        outbox: &mut Outbox<W>,
    ) -> Result<()> {
        let no_number = |_| Failure::violation("a room from the relay that is no number");
        let number = room.parse().map_err(no_number)?;
        self.seated_at = now;
        if self.lost_at.take().is_some() {
            outbox.event(ConnectionEvent::Resumed);
        }
        match &self.code {
            Some(code) if code.number() == number => return Ok(()),
            Some(_) => outbox.event(ConnectionEvent::Warning {
                message: "The relay could not give the code's number back. Use the new code."
                    .into(),
            }),
            None => {}
        }
        let code = Code::generate(number, &self.rng.secret());
        let code = code.with_secret(&self.rng.secret()).for_pairing(self.pairs);
        let link = Invitation::link(&code.fragment(), relay, self.page.as_deref());
        outbox.event(ConnectionEvent::Code { code: code.to_string(), link });
        self.code = Some(code);
        Ok(())
    }

    /// Fails unless there is a code to keep, and hope that the relay will be back.
    pub fn lost<W>(&mut self, now: Time, failure: Failure, outbox: &mut Outbox<W>) -> Result<()> {
        if self.code.is_none() || failure.code != FailureCode::RelayUnreachable {
            return Err(failure);
        }
        if self.lost_at.is_none() {
            let message = format!("{failure} Trying to reconnect, with the same code.");
            outbox.event(ConnectionEvent::Stalled { message });
            if now.since(self.seated_at) >= STEADY {
                self.wait = FIRST_RETRY;
            }
        }
        let waited = now.since(*self.lost_at.get_or_insert(now));
        if waited >= PATIENCE {
            let message = format!("{failure} Gave up after {} s.", waited.as_secs());
            return Err(Failure::new(failure.code, message));
        }
        self.redial_at = Some(now + self.wait);
        self.wait = (self.wait * 3 / 2).min(LONGEST_RETRY);
        Ok(())
    }

    pub fn tick<W>(&mut self, now: Time, relay: &mut RelayClient, outbox: &mut Outbox<W>) {
        if self.redial_at.take_if(|at| now >= *at).is_some() {
            let wanted = self.code.as_ref().map(Code::number);
            relay.dial(now, &Room::NewCode { wanted }, outbox);
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        self.redial_at
    }
}
