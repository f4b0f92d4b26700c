//! When each of a listener's transfers may look at the folder that they share.
//!
//! A data channel outlives a killed sender by some seconds, and so does its claim on the staging
//! folder. A sender that is started again must neither fail on that claim nor wait for its old
//! self to time out.

use std::collections::VecDeque;
use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Time};

/// By then, a connection whose peer has died has stalled.
const TIME_TO_STALL: Duration = Duration::from_secs(10);

/// Drain [`Turns::poll`] after every other call, and at [`Turns::deadline`].
#[derive(Debug, Default)]
pub struct Turns {
    /// A transfer waits only for those before it, so no two wait for each other.
    line: Vec<Transfer>,
    next_id: u32,
    orders: VecDeque<TurnOrder>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum TurnOrder {
    /// Open the store for this transfer's offer.
    Begin { transfer: u32 },
    /// Abort this transfer's connection.
    End { transfer: u32, failure: Failure },
}

#[derive(Debug)]
struct Transfer {
    id: u32,
    device_id: String,
    /// The offer's top-level names, which decide the staging folder. A text has none.
    names: Vec<String>,
    is_stalled: bool,
    stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Connected,
    /// For transfers that are ending, and until this time for those with the same names.
    Waiting(Option<Time>),
    Running,
    Ending,
}

impl Turns {
    /// A device has connected. Returns the number by which its transfer is known.
    pub fn join(&mut self, device_id: &str) -> u32 {
        let id = self.next_id;
        self.next_id = id.wrapping_add(1);
        let (device_id, names) = (device_id.into(), Vec::new());
        self.line.push(Transfer {
            id,
            device_id,
            names,
            is_stalled: false,
            stage: Stage::Connected,
        });
        self.end_stalled_before(self.line.len() - 1);
        id
    }

    /// Asks for a [`TurnOrder::Begin`], which never comes if the transfer is ended first.
    pub fn offer(&mut self, now: Time, transfer: u32, names: Vec<String>) {
        let is_new = |it: &Transfer| it.id == transfer && it.stage == Stage::Connected;
        if let Some(index) = self.line.iter().position(is_new) {
            let stage = Stage::Waiting(Some(now + TIME_TO_STALL));
            let waiter = Transfer { names, stage, ..self.line.remove(index) };
            self.line.push(waiter);
        }
    }

    pub fn set_stalled(&mut self, transfer: u32, is_stalled: bool) {
        if let Some(transfer) = self.line.iter_mut().find(|it| it.id == transfer) {
            transfer.is_stalled = is_stalled;
        }
    }

    /// The transfer has let go of its files.
    pub fn leave(&mut self, transfer: u32) {
        self.line.retain(|it| it.id != transfer);
    }

    pub fn poll(&mut self, now: Time) -> Option<TurnOrder> {
        for index in 0..self.line.len() {
            let Stage::Waiting(until) = self.line[index].stage else { continue };
            let until = until.filter(|&until| now < until);
            self.end_stalled_before(index);
            self.line[index].stage = if self.must_wait(index, until.is_some()) {
                Stage::Waiting(until)
            } else {
                self.orders.push_back(TurnOrder::Begin { transfer: self.line[index].id });
                Stage::Running
            };
        }
        self.orders.pop_front()
    }

    pub fn deadline(&self) -> Option<Time> {
        let until = |transfer: &Transfer| match transfer.stage {
            Stage::Waiting(until) => until,
            _ => None,
        };
        self.line.iter().filter_map(until).min()
    }

    fn must_wait(&self, index: usize, waits_for_same_names: bool) -> bool {
        let Transfer { device_id, names, .. } = &self.line[index];
        let mut before = self.line[..index].iter().filter(|it| it.device_id == *device_id);
        !names.is_empty()
            && before
                .any(|it| it.stage == Stage::Ending || (waits_for_same_names && it.names == *names))
    }

    fn end_stalled_before(&mut self, index: usize) {
        let (before, rest) = self.line.split_at_mut(index);
        for old in before.iter_mut().filter(|it| it.device_id == rest[0].device_id) {
            if old.is_stalled && old.stage != Stage::Ending {
                old.stage = Stage::Ending;
                let failure =
                    Failure::new(FailureCode::PeerLeft, "The device has connected again.");
                self.orders.push_back(TurnOrder::End { transfer: old.id, failure });
            }
        }
    }
}
