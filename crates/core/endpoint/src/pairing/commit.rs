//! The service of a connection whose purpose is to pair.
//!
//! Each side says `ready` once its user agrees, stores the pairing on hearing the same, says
//! `stored`, and succeeds on hearing that too. An earlier pairing with the same identity stays
//! until then, so the two have one in common wherever this is cut off.

use std::collections::VecDeque;
use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Result, Service, Status, StreamId, Streams, Time};
use skybridge_handshake::TrustRecord;

use super::{DeviceEdit, PairingInput, PairingOutput};
use crate::RelayAddress;

/// Followed by the fingerprint of each pairing that the sender already has with the receiver.
const READY: &[u8] = b"ready";
/// Followed by what admits the receiver to the sender's private relay, once both are ready.
const PASS: &[u8] = b"admit";
const STORED: &[u8] = b"stored";
/// For two people to compare fingerprints, and again for storing. It outlasts a page's absence.
const TIMEOUT: Duration = Duration::from_secs(15 * 60);
const MAX_SUCCESSORS: usize = 3;

pub struct Commit {
    /// `None` if the peer keeps no identity.
    record: Option<Box<TrustRecord>>,
    earlier: Option<Box<TrustRecord>>,
    relay: Option<RelayAddress>,
    pass_to_give: Option<String>,
    stage: Stage,
    /// What followed the peer's `ready`.
    peer_holds: Option<String>,
    peer_has_stored: bool,
    peer_has_given_up: bool,
    deadline: Option<Time>,
    outputs: VecDeque<PairingOutput>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Starting,
    Deciding,
    Confirmed,
    Ready,
    Storing,
    Stored,
    Told,
}

impl Commit {
    pub fn new(record: Option<Box<TrustRecord>>) -> Self {
        Self {
            record,
            earlier: None,
            relay: None,
            pass_to_give: None,
            stage: Stage::Starting,
            peer_holds: None,
            peer_has_stored: false,
            peer_has_given_up: false,
            deadline: None,
            outputs: VecDeque::new(),
        }
    }

    /// Where the two devices will meet, unless the relay runs inside one of them.
    pub fn meets_at(&mut self, relay: &RelayAddress, pass_to_give: Option<String>) {
        if self.relay.is_none() {
            (self.relay, self.pass_to_give) = (Some(relay.clone()), pass_to_give);
        }
    }

    /// The session has failed with this, and not by this side's choice.
    pub fn note_failure(&mut self, failure: &Failure) {
        use FailureCode::{ProtocolViolation, RecordAltered, Timeout};
        // Any other is the peer's own word, which a side that has succeeded never sends.
        self.peer_has_given_up =
            !matches!(failure.code, ProtocolViolation | RecordAltered | Timeout);
    }

    /// Takes the new pairing back unless the peer may rely on it, and says what is left.
    pub fn fail(&mut self, failure: &mut Failure) {
        let is_in_doubt = self.stage == Stage::Told && !self.peer_has_given_up;
        let outlook = match (is_in_doubt, &self.earlier) {
            (false, None) => " The pairing was not made.",
            (false, Some(_)) => " The pairing was not made. The earlier one is unchanged.",
            (true, None) => {
                " The pairing is stored here, and works if the other side reports success. If it \
                 does not, pair again."
            }
            (true, Some(_)) => {
                " The other side may not hold the new pairing, so the earlier one is kept too, \
                 with its grants. The two devices will use whichever both hold."
            }
        };
        failure.message.push_str(outlook);
        if let Some(record) = self.record.as_ref().filter(|_| self.stage >= Stage::Storing)
            && !is_in_doubt
        {
            let fingerprint = record.fingerprint();
            self.outputs.push_back(match self.earlier {
                Some(_) => PairingOutput::Edit { edit: DeviceEdit::DropSuccessor { fingerprint } },
                None => PairingOutput::Remove { fingerprint },
            });
        }
    }

    fn read(&mut self, streams: &mut dyn Streams) {
        while let Some(message) = streams.receive(StreamId::TransferControl) {
            self.peer_has_stored |= message == STORED;
            if let Some((relay, pass)) = self.relay.as_mut().zip(message.strip_prefix(PASS)) {
                relay.exchange_ticket_for(&String::from_utf8_lossy(pass));
            }
            if let Some(fingerprints) = message.strip_prefix(READY) {
                self.peer_holds = Some(String::from_utf8_lossy(fingerprints).into());
            }
        }
    }

    fn ready(&self) -> Vec<u8> {
        let held = self.earlier.iter().flat_map(|earlier| earlier.pairings());
        let fingerprints: String = held.map(|it| format!(",{}", it.fingerprint())).collect();
        [READY, fingerprints.as_bytes()].concat()
    }

    /// Pairings that were cut off must not pile up. One that the peer lacks goes first.
    fn make_room(&mut self) {
        let pairings = self.earlier.iter().flat_map(|earlier| earlier.pairings());
        let successors: Vec<_> = pairings.skip(1).map(|it| it.fingerprint()).collect();
        let held = self.peer_holds.as_deref().unwrap_or_default();
        let spare = successors.iter().find(|it| !held.contains(*it)).or(successors.first());
        if let Some(fingerprint) = spare.filter(|_| successors.len() >= MAX_SUCCESSORS).cloned() {
            let edit = DeviceEdit::DropSuccessor { fingerprint };
            self.outputs.push_back(PairingOutput::Edit { edit });
        }
    }

    fn complete(&mut self) {
        if let Some(record) = self.record.as_ref().filter(|_| self.earlier.is_some()) {
            let edit = DeviceEdit::CompleteRenewal { fingerprint: record.fingerprint() };
            self.outputs.push_back(PairingOutput::Edit { edit });
        }
    }
}

impl Service for Commit {
    type Input = PairingInput;
    type Output = PairingOutput;

    fn handle(&mut self, _: Time, input: PairingInput) -> Result<()> {
        match (input, self.stage) {
            (PairingInput::Confirm { earlier }, Stage::Deciding) => {
                (self.stage, self.earlier) = (Stage::Confirmed, earlier.map(|it| it.0));
                if let (Some(record), Some(earlier)) = (&mut self.record, &self.earlier) {
                    record.succeed(earlier);
                }
            }
            (PairingInput::Added, Stage::Storing) => self.stage = Stage::Stored,
            _ => {}
        }
        Ok(())
    }

    fn advance(&mut self, now: Time, streams: &mut dyn Streams) -> Result<Status> {
        let record = self.record.clone();
        let mut record = record.ok_or_else(|| Failure::violation("a pairing with no identity"))?;
        self.read(streams);
        if let Some(relay) = self.relay.clone() {
            record.remember_relay(relay.without_ticket().with_access());
        }
        let record = super::StoredRecord(record);
        let awaits_pass = self.relay.as_ref().is_some_and(RelayAddress::holds_ticket);

        if self.stage == Stage::Confirmed {
            streams.send(StreamId::TransferControl, self.ready());
            self.stage = Stage::Ready;
        }
        match self.stage {
            Stage::Starting => {
                self.outputs.push_back(PairingOutput::Proposed { record });
                (self.stage, self.deadline) = (Stage::Deciding, Some(now + TIMEOUT));
            }
            // The first release stores at once, and says no `ready`.
            Stage::Ready if (self.peer_holds.is_some() && !awaits_pass) || self.peer_has_stored => {
                if let Some(pass) = self.pass_to_give.take() {
                    streams.send(StreamId::TransferControl, [PASS, pass.as_bytes()].concat());
                }
                self.make_room();
                self.outputs.push_back(PairingOutput::Add { record });
                (self.stage, self.deadline) = (Stage::Storing, Some(now + TIMEOUT));
            }
            Stage::Stored => {
                streams.send(StreamId::TransferControl, STORED.into());
                self.stage = Stage::Told;
            }
            _ => {}
        }

        // The first release takes its record back unless it hears us, so it must close first.
        if self.stage == Stage::Told && self.peer_has_stored && self.peer_holds.is_some() {
            self.complete();
            return Ok(Status::Finished);
        }
        if self.deadline.is_some_and(|deadline| now >= deadline) {
            let message = if self.stage < Stage::Storing {
                "One side did not confirm the pairing within 15 minutes."
            } else {
                "One side did not store the pairing in time."
            };
            return Err(Failure::new(FailureCode::Timeout, message));
        }
        Ok(Status::Running)
    }

    fn poll(&mut self) -> Option<PairingOutput> {
        self.outputs.pop_front()
    }

    fn deadline(&self) -> Option<Time> {
        self.deadline
    }

    fn peer_finished(&mut self) -> Result<()> {
        if self.stage != Stage::Told || !self.peer_has_stored {
            return Err(Failure::new(FailureCode::PeerLeft, "The other side has left."));
        }
        self.complete();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use skybridge_handshake::Side;

    use super::*;

    /// What the peer has sent.
    struct Heard(Option<Vec<u8>>);

    impl Streams for Heard {
        fn room(&self, _: StreamId) -> usize {
            usize::MAX
        }

        fn send(&mut self, _: StreamId, _: Vec<u8>) {}

        fn receive(&mut self, _: StreamId) -> Option<Vec<u8>> {
            self.0.take()
        }
    }

    #[test]
    fn with_the_first_release_the_earlier_pairing_stays_until_that_has_closed() {
        let record = |secret: u8| {
            TrustRecord::new("a", Default::default(), [secret; 32].into(), Side::Maker, Time(0))
        };
        let (mut commit, mut heard) =
            (Commit::new(Some(record(2).into())), Heard(Some(STORED.into())));
        commit.advance(Time(0), &mut heard).unwrap();
        for input in
            [PairingInput::Confirm { earlier: Some(record(1).into()) }, PairingInput::Added]
        {
            assert!(commit.poll().is_some());
            commit.handle(Time(0), input).unwrap();
            assert_eq!(commit.advance(Time(0), &mut heard), Ok(Status::Running));
        }
        assert_eq!(commit.poll(), None);

        commit.peer_finished().unwrap();
        let edit = DeviceEdit::CompleteRenewal { fingerprint: record(2).fingerprint() };
        assert_eq!(commit.poll(), Some(PairingOutput::Edit { edit }));
    }
}
