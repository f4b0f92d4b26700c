//! How long to wait for a peer that does not answer, and what to tell the user meanwhile.
//!
//! A closed socket does not show that the peer is gone: a phone closes those of a tab that it
//! suspends, and a middlebox any. So only a [`Sign`] cuts the wait short.

use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Result, Time};

use crate::ConnectionEvent;
use crate::relay::{Ending, RelayClient, RelayEvent};

/// Ten minutes of absence and one minute, each with the time that it takes to reconnect.
const PAGE: Duration = Duration::from_secs(660);
const PROGRAM: Duration = Duration::from_secs(90);
/// The clock is read this often, so that a much longer gap shows that we were suspended.
const TICK: Duration = Duration::from_secs(5);
const SUSPENDED: Duration = Duration::from_secs(10);
/// After this much silence the peer may itself have closed links, which is then no sign.
const UNSTEADY: Duration = Duration::from_secs(5);
/// How long a dead peer's last records may still arrive on another link.
const STRAGGLERS: Duration = Duration::from_secs(3);

/// That the peer is gone, and not just out of reach. If it is alive after all, it redials at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// It told the relay so, or its browser did.
    Quit,
    /// Connections that share no network have closed together, as when a process is killed.
    Killed,
    /// The relay that runs inside it has closed our socket.
    RelayEnded,
}

pub struct Liveness {
    own: Duration,
    peer: Duration,
    ticked_at: Time,
    woke_at: Option<Time>,
    unsteady_at: Option<Time>,
    /// Why we have no seat.
    trouble: Option<Failure>,
    /// There was trouble during this wait, so it may be we who are away.
    was_cut_off: bool,
    peer_lost_socket: bool,
    sign: Option<(Sign, Time)>,
    /// What the user was last told, while the connection is stalled.
    told: Option<String>,
}

impl Liveness {
    pub fn new(now: Time, is_page: bool) -> Self {
        Self {
            own: if is_page { PAGE } else { PROGRAM },
            peer: PROGRAM,
            ticked_at: now,
            woke_at: None,
            unsteady_at: None,
            trouble: None,
            was_cut_off: false,
            peer_lost_socket: false,
            sign: None,
            told: None,
        }
    }

    /// For how long others should wait for this side.
    pub fn own(&self) -> Duration {
        self.own
    }

    pub fn is_page(&self) -> bool {
        self.own == PAGE
    }

    pub fn peer_is_page(&self) -> bool {
        self.peer == PAGE
    }

    pub fn set_peer_is_page(&mut self, is_page: bool) {
        self.peer = if is_page { PAGE } else { PROGRAM };
    }

    /// Until the peer can say so itself, goes by how long the relay keeps its seat.
    pub fn judge_peer_by(&mut self, client: &RelayClient) {
        if let Some(kept_for) = client.peer.kept_for {
            self.set_peer_is_page(kept_for > PROGRAM);
        }
    }

    /// Whether this side has just been suspended. Any wait then begins anew.
    pub fn tick(&mut self, now: Time) -> bool {
        let has_slept = now.since(std::mem::replace(&mut self.ticked_at, now)) > SUSPENDED;
        if has_slept {
            (self.woke_at, self.unsteady_at) = (Some(now), Some(now));
        }
        has_slept
    }

    pub fn next_tick(&self) -> Time {
        self.ticked_at + TICK
    }

    pub fn has_slept(&self) -> bool {
        self.woke_at.is_some()
    }

    /// Whether the last [`Liveness::check`] found the connection stalled.
    pub fn is_waiting(&self) -> bool {
        self.told.is_some()
    }

    pub fn has_trouble(&self) -> bool {
        self.trouble.is_some()
    }

    /// Whether both sides have been in touch lately, without a long gap.
    pub fn is_steady(&self, now: Time) -> bool {
        self.unsteady_at.is_none_or(|at| now.since(at) > UNSTEADY)
    }

    pub fn note_sign(&mut self, now: Time, sign: Sign) {
        if sign == Sign::Quit {
            self.sign = Some((sign, now));
        } else if self.is_steady(now) {
            self.sign.get_or_insert((sign, now));
        }
    }

    pub fn note(&mut self, now: Time, event: &RelayEvent, client: &RelayClient) {
        match event {
            RelayEvent::Seated { peer_present: false, .. } => {
                self.trouble = None;
                self.sign.take_if(|(sign, _)| *sign == Sign::RelayEnded);
            }
            RelayEvent::Seated { peer_present: true, .. } | RelayEvent::PeerJoined => {
                (self.trouble, self.sign, self.peer_lost_socket) = (None, None, false);
            }
            RelayEvent::PeerLeft => self.peer_lost_socket = true,
            // A link's ticket admits only to a room in which the peer is already.
            RelayEvent::Lost(_) if client.ending == Ending::NobodyThere => self.trouble = None,
            RelayEvent::Lost(failure) => {
                self.trouble.get_or_insert_with(|| failure.clone());
                self.was_cut_off = true;
                // A dial that fails shows only that some network is down.
                if client.is_embedded && client.ending == Ending::Cut {
                    self.note_sign(now, Sign::RelayEnded);
                }
            }
        }
        if client.peer.has_quit && !matches!(event, RelayEvent::Lost(_)) {
            self.note_sign(now, Sign::Quit);
        }
    }

    /// Gives what the user should be told, or fails if the wait has run out.
    pub fn check(
        &mut self,
        now: Time,
        last_heard: Time,
        is_silent: bool,
    ) -> Result<Option<ConnectionEvent>> {
        self.sign.take_if(|(_, since)| last_heard > *since + STRAGGLERS);
        if !is_silent {
            self.was_cut_off = self.has_trouble();
            return Ok(self.told.take().map(|_| ConnectionEvent::Resumed));
        }
        if now.since(last_heard) > UNSTEADY {
            self.unsteady_at = Some(now);
        }
        let (cause, plan) = self.describe();
        if now >= self.give_up_at(last_heard) {
            let waited = spoken(now.since(last_heard));
            let message = format!("{cause} Gave up after {waited} without an answer.");
            return Err(Failure { message, ..cause });
        }
        let message = format!("{cause} {plan}");
        let has_changed = self.told.replace(message.clone()).as_ref() != Some(&message);
        Ok(has_changed.then_some(ConnectionEvent::Stalled { message }))
    }

    pub fn give_up_at(&self, last_heard: Time) -> Time {
        let start = last_heard.max(self.woke_at.unwrap_or_default());
        let latest = start + self.limit();
        self.sign.map_or(latest, |(sign, since)| latest.min(since.max(start) + self.grace(sign)))
    }

    fn limit(&self) -> Duration {
        if self.was_cut_off { self.own.max(self.peer) } else { self.peer }
    }

    fn grace(&self, sign: Sign) -> Duration {
        match sign {
            Sign::Quit => Duration::from_secs(2),
            // A browser also closes its sockets when its own network changes.
            Sign::RelayEnded if self.is_page() => PROGRAM,
            Sign::Killed | Sign::RelayEnded => Duration::from_secs(8),
        }
    }

    fn describe(&self) -> (Failure, String) {
        let left = |message| Failure::new(FailureCode::PeerLeft, message);
        let limit = spoken(self.limit());
        let cause = match (self.sign, &self.trouble) {
            (Some((sign, _)), _) => {
                let cause = if sign == Sign::Quit { "has left" } else { "seems to have stopped" };
                let plan = format!("Trying to reconnect for {}.", spoken(self.grace(sign)));
                return (left(format!("The other side {cause}.")), plan);
            }
            (None, Some(trouble)) => {
                return (trouble.clone(), format!("Trying to reconnect for up to {limit}."));
            }
            _ if self.peer_lost_socket => left("The other side has lost its connection.".into()),
            _ => Failure::new(FailureCode::Timeout, "The other side is not answering."),
        };
        let hint = if self.peer_is_page() { "Its page may be in the background. " } else { "" };
        (cause, format!("{hint}Waiting up to {limit} for it to come back."))
    }
}

fn spoken(span: Duration) -> String {
    match span.as_secs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds => format!("{} minutes", seconds / 60),
    }
}
