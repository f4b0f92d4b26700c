use crate::{Failure, FailureCode, Result, Time};

/// The longest message that a stream carries.
pub const MAX_MESSAGE: usize = 1024 * 1024;

/// The streams of a session, most urgent first. The numbers are on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StreamId {
    /// The endpoint's own: greetings and path signalling.
    Control = 0,
    /// The session's own.
    Rekey = 1,
    /// Keys, pointer and frame acknowledgements.
    DesktopInput = 2,
    DesktopSound = 3,
    /// Offers, answers and confirmations.
    TransferControl = 4,
    DesktopScreen = 5,
    /// The clipboard, and requests for files beside a desktop.
    DesktopExchange = 6,
    /// File lists and contents.
    TransferData = 7,
}

impl StreamId {
    pub const ALL: [StreamId; 8] = [
        Self::Control,
        Self::Rekey,
        Self::DesktopInput,
        Self::DesktopSound,
        Self::TransferControl,
        Self::DesktopScreen,
        Self::DesktopExchange,
        Self::TransferData,
    ];
}

/// Encrypted, reliable, two-way message streams. Order holds within a stream, not across them.
pub trait Streams {
    /// How many more bytes `stream` should be given now. Bulk senders wait while this is zero;
    /// the last message may overshoot it.
    fn room(&self, stream: StreamId) -> usize;

    /// Queues one message of at most [`MAX_MESSAGE`] bytes.
    fn send(&mut self, stream: StreamId, message: Vec<u8>);

    /// Takes the next whole message, which returns its credit to the peer. Leaving a stream
    /// unread is what slows the peer down.
    fn receive(&mut self, stream: StreamId) -> Option<Vec<u8>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Running,
    /// Nothing more to say or hear. What was sent is still delivered before the session closes.
    Finished,
}

/// A job that runs over a session, such as sending files. An error ends the session, and the
/// peer is told its code and message.
pub trait Service {
    /// What the platform tells the service: a user's answer, the result of a read.
    type Input;
    /// What the service asks of the platform or reports to it.
    type Output;

    /// May be called before there is a session.
    fn handle(&mut self, now: Time, input: Self::Input) -> Result<()>;

    /// Reads and writes as far as it can. Called after every change once the session is ready.
    fn advance(&mut self, now: Time, streams: &mut dyn Streams) -> Result<Status>;

    fn poll(&mut self) -> Option<Self::Output>;

    /// When to call [`Service::advance`] even if nothing else happens.
    fn deadline(&self) -> Option<Time> {
        None
    }

    /// The peer closed in good order while this side was still running.
    fn peer_finished(&mut self) -> Result<()> {
        Err(Failure::new(FailureCode::PeerLeft, "The other side left before the work was done."))
    }
}
