//! The suites as users see them listed. What a handshake costs and shows is found by running it.

use std::rc::Rc;
use std::task::Waker;

use serde::Serialize;
use skybridge_base::{Failure, FailureCode, Result, Time};
use skybridge_crypto::{Provider, Secret};
use skybridge_policy::{Device, Family, Identity, Role, Side, Suite, TrustRecord};

use crate::{Code, Negotiation, Setup, Step};

const NOW: Time = Time(0);

/// The few suites that cover most needs, each with the reason to choose it.
const RECOMMENDED: [(&str, &str); 4] = [
    ("xwing-fs", "most connections"),
    ("noise-kk-hybrid", "lossy or satellite links"),
    ("noise-kk-pq", "slow processors"),
    ("pq1024", "a level 5 key exchange"),
];

/// Whose static keys someone who watches the handshake does not see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum IdentityHiding {
    Both,
    Initiator,
    Responder,
    Neither,
}

/// One row of `skybridge suites`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct SuiteListing {
    pub name: String,
    pub id: u16,
    #[cfg_attr(feature = "typescript", tsify(type = r#""compass" | "noise" | "pq1024""#))]
    pub family: String,
    pub key_exchange: String,
    /// Absent if static keys authenticate by key exchange.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// What protects the session's records.
    pub cipher: String,
    pub post_quantum: bool,
    pub forward_secret: bool,
    pub identity_hiding: IdentityHiding,
    pub is_default: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recommended_for: Option<String>,
    /// Until a paired initiator may send data. A code adds one.
    pub round_trips: usize,
    pub handshake_bytes: usize,
}

/// Every suite, most preferred first. `provider` must run them all, and never wait.
pub fn catalogue(provider: Rc<dyn Provider>) -> Result<Vec<SuiteListing>> {
    let pair = Pair::new(provider)?;
    Suite::all().map(|suite| pair.list(suite)).collect()
}

/// Two paired devices. Their seeds are fixed, which is safe because their keys protect nothing.
struct Pair {
    provider: Rc<dyn Provider>,
    /// Each by [`Role`].
    devices: [Device; 2],
    records: Vec<TrustRecord>,
}

/// What one side of a negotiation did.
#[derive(Default)]
struct Conduct {
    sent: Vec<u8>,
    turns: usize,
    record: Option<TrustRecord>,
    handshake_bytes: Option<usize>,
}

impl Pair {
    fn new(provider: Rc<dyn Provider>) -> Result<Self> {
        let devices = [1, 2].map(|seed| Device::stored(&Identity::new("", [seed; 32].into())));
        let mut pair = Self { provider, devices, records: Vec::new() };
        let code = Code::generate(0, &Secret::from([0; 32]));
        // A classic pairing sets no floor, so that every suite may follow it.
        let start =
            |side, role| Negotiation::by_code(side, &code, pair.setup(Suite::CLASSIC, role), NOW);
        let sides =
            run([start(Side::Joiner, Role::Initiator), start(Side::Maker, Role::Responder)])?;
        pair.records =
            sides.into_iter().map(|it| it.record.ok_or_else(stalled)).collect::<Result<_>>()?;
        Ok(pair)
    }

    fn setup(&self, suite: Suite, role: Role) -> Setup {
        let (seed, device) = (Secret::from([role as u8; 32]), self.devices[role as usize].clone());
        let setup = Setup::new(self.provider.clone(), Waker::noop().clone(), seed, device);
        Setup { suite: Some(suite), ..setup }
    }

    fn list(&self, suite: Suite) -> Result<SuiteListing> {
        let roles = [Role::Initiator, Role::Responder];
        let sides = run(roles.map(|role| {
            let record = self.records[role as usize].clone();
            Negotiation::by_pairing(role, record, self.setup(suite, role), NOW)
        }))?;
        let is_hidden = |role: Role| {
            let pins = self.records[role.opposite() as usize].keys();
            let mut keys = suite.keys(role).iter().filter_map(|&kind| pins.get(kind));
            !keys.any(|key| sides[role as usize].sent.windows(key.len()).any(|part| part == key))
        };
        let signer = suite.keys(Role::Initiator).iter().find(|kind| !kind.is_kem());
        let recommended = RECOMMENDED.iter().find(|(name, _)| *name == suite.name());
        let [initiator, _] = &sides;
        Ok(SuiteListing {
            name: suite.name().into(),
            id: suite.id(),
            family: match suite.family() {
                Family::Compass | Family::VeiledCompass => "compass".into(),
                Family::Noise(..) => "noise".into(),
                Family::Pq1024 => "pq1024".into(),
            },
            key_exchange: suite.key_exchange().into(),
            signature: signer.map(|kind| kind.algorithm().name().into()),
            cipher: suite.cipher().name().into(),
            post_quantum: suite.is_post_quantum(),
            forward_secret: suite.is_forward_secret(),
            identity_hiding: match roles.map(is_hidden) {
                [true, true] => IdentityHiding::Both,
                [true, false] => IdentityHiding::Initiator,
                [false, true] => IdentityHiding::Responder,
                [false, false] => IdentityHiding::Neither,
            },
            is_default: suite == Suite::XWING_FS,
            recommended_for: recommended.map(|&(_, reason)| reason.into()),
            round_trips: initiator.turns - 1,
            handshake_bytes: initiator.handshake_bytes.ok_or_else(stalled)?,
        })
    }
}

/// The sides take turns, the initiator first, each until it has its session.
fn run(mut sides: [Negotiation; 2]) -> Result<[Conduct; 2]> {
    let mut conducts = <[Conduct; 2]>::default();
    for speaker in [0, 1].repeat(4) {
        let conduct = &mut conducts[speaker];
        conduct.turns += usize::from(conduct.handshake_bytes.is_none());
        while let Some(step) = sides[speaker].poll(NOW) {
            match step {
                Step::Send(frame) => {
                    sides[1 - speaker].receive(NOW, &frame);
                    conduct.sent.extend(frame);
                }
                Step::Save(record) => conduct.record = Some(*record),
                Step::Established(it) => conduct.handshake_bytes = Some(it.handshake_bytes),
                Step::Failed(failure) => return Err(failure),
                Step::Event(_) => {}
            }
        }
    }
    Ok(conducts)
}

fn stalled() -> Failure {
    Failure::new(FailureCode::Internal, "A handshake stalled in memory. Please report this.")
}
