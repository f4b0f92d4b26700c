//! Two real sessions over a simulated link of 1 Gbit/s.

use serde_json::json;
use skybridge_base::{StreamId, Streams, Time};
use skybridge_crypto::Rng;
use skybridge_session::{
    Algorithms, Event, KeyLimits, LinkId, Padding, Path, Session, SessionConfig, Side, SoftwareJobs,
};
use skybridge_testkit::Link;

use super::network::conditions;
use super::{Arguments, Outcome};

const LINK: LinkId = LinkId(0);
const STREAM: StreamId = StreamId::TransferData;
const MESSAGE: usize = 256 * 1024;
const BYTES_PER_MILLISECOND: f64 = 125_000.0;
const GIVE_UP: Time = Time(600_000);

struct End {
    session: Session<Vec<u8>>,
    jobs: SoftwareJobs,
    outbound: Link,
    /// When the last record will have left, in milliseconds.
    busy_until: f64,
    record_lens: Vec<usize>,
}

/// Round trip; jitter; MiB; seed. Gives the time until the last byte has arrived, and the length
/// of each of the sender's records.
pub fn run(arguments: &mut Arguments<'_>) -> Outcome {
    let conditions = conditions(arguments)?;
    let (total, seed) = (arguments.parse::<usize>()? << 20, arguments.parse::<u64>()?);
    let mut sender = End::new(Side::Initiator, Link::new(conditions, seed))?;
    let mut receiver = End::new(Side::Responder, Link::new(conditions, !seed))?;

    let (mut sent, mut received) = (0, 0);
    for now in (0..GIVE_UP.0).map(Time) {
        sender.exchange(now, &mut receiver.outbound)?;
        while sent < total && sender.session.room(STREAM) > 0 {
            sender.session.send(STREAM, vec![0; MESSAGE]);
            sent += MESSAGE;
        }
        sender.exchange(now, &mut receiver.outbound)?;
        receiver.exchange(now, &mut sender.outbound)?;
        while let Some(message) = receiver.session.receive(STREAM) {
            received += message.len();
        }
        if received == total {
            return Ok(json!({ "time": now, "records": sender.record_lens }));
        }
    }
    Err("A simulated transfer stalled.".into())
}

impl End {
    fn new(side: Side, outbound: Link) -> Outcome<Self> {
        let config = SessionConfig {
            side,
            root: [1; 32].into(),
            binding: [2; 32],
            algorithms: Algorithms::default(),
            padding: Padding::Off,
            key_limits: KeyLimits::default(),
            rng: Rng::new(&[side as u8; 32].into()),
        };
        let mut session = Session::new(Time(0), config, LINK, Path::Tcp)?;
        session.allow_data_on(vec![Path::Tcp]);
        let (jobs, record_lens) = Default::default();
        Ok(Self { session, jobs, outbound, busy_until: 0.0, record_lens })
    }

    fn exchange(&mut self, now: Time, inbound: &mut Link) -> Outcome<()> {
        while let Some(record) = inbound.receive(now) {
            self.session.accept(now, LINK, record);
        }
        while let Some(event) = self.session.poll(now) {
            match event {
                Event::Transmit { bytes, .. } => {
                    let sending = bytes.len() as f64 / BYTES_PER_MILLISECOND;
                    self.busy_until = self.busy_until.max(now.0 as f64) + sending;
                    self.record_lens.push(bytes.len());
                    self.outbound.send(Time(self.busy_until as u64), bytes);
                }
                Event::Job(job) => {
                    if let Some(result) = self.jobs.run(job) {
                        self.session.complete(now, result);
                    }
                }
                Event::Failed(cause) | Event::LinkLost { cause, .. } => return Err(cause.into()),
                _ => {}
            }
        }
        Ok(())
    }
}
