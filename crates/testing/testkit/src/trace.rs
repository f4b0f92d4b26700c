use skybridge_base::{Failure, FailureCode, Time};
use skybridge_handshake::{Established, Event, EventKind, Step};

/// What one connection came to.
#[derive(Debug)]
pub struct Run {
    pub initiator: Trace,
    pub responder: Trace,
    /// How many secrets the two negotiations still held after their ends.
    pub secrets_left: isize,
}

impl Run {
    /// The initiator's and the responder's sessions, which must exist and agree.
    #[track_caller]
    pub fn sessions(&self) -> [&Established; 2] {
        let (Some(first), Some(second)) = (self.initiator.session(), self.responder.session())
        else {
            panic!("no session: {:?}, {:?}", self.initiator.failure(), self.responder.failure());
        };
        assert_eq!((&first.root, first.binding), (&second.root, second.binding));
        assert_eq!((first.suite, first.assurance), (second.suite, second.assurance));
        assert_eq!(first.handshake_bytes, second.handshake_bytes);
        assert_eq!(first.peer.fingerprint, second.peer.fingerprint);
        [first, second]
    }

    /// How the initiator and the responder failed, which both must have.
    #[track_caller]
    pub fn failures(&self) -> [FailureCode; 2] {
        let [first, second] = self.traces().map(Trace::failure);
        [first.expect("the initiator fails").code, second.expect("the responder fails").code]
    }

    pub fn traces(&self) -> [&Trace; 2] {
        [&self.initiator, &self.responder]
    }
}

/// Every step of one side, in order.
#[derive(Debug, Default)]
pub struct Trace {
    pub steps: Vec<Step>,
    pub ended: Time,
}

impl Trace {
    pub fn session(&self) -> Option<&Established> {
        match self.steps.last() {
            Some(Step::Established(established)) => Some(established),
            _ => None,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self.steps.last() {
            Some(Step::Failed(failure)) => Some(failure),
            _ => None,
        }
    }

    pub fn frames(&self) -> Vec<&[u8]> {
        let frames = self.steps.iter().filter_map(|step| match step {
            Step::Send(frame) => Some(frame.as_slice()),
            _ => None,
        });
        frames.collect()
    }

    pub fn events(&self) -> Vec<&Event> {
        let events = self.steps.iter().filter_map(|step| match step {
            Step::Event(event) => Some(event),
            _ => None,
        });
        events.collect()
    }

    pub fn events_of(&self, kind: EventKind) -> Vec<&Event> {
        self.events().into_iter().filter(|event| event.kind == kind).collect()
    }

    pub fn count(&self, kind: EventKind) -> usize {
        self.events_of(kind).len()
    }
}
