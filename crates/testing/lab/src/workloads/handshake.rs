//! Both ends of a handshake, in memory.

use std::task::Waker;

use skybridge_base::{Result, Time};
use skybridge_handshake::{
    Code, Device, Established, Identity, Negotiation, Role, Setup, Side, Step, Suite, TrustRecord,
};

use super::{Inputs, Workload, ensure};
use crate::{provider, wrong_result};

const NOW: Time = Time(0);

/// Each device has derived its own keys, and has prepared nothing of its peer's.
pub fn between_paired_devices(provider: &str, suite: Suite) -> Result<Workload> {
    let mut ends = Ends { suite, ..Ends::new(provider) };
    let devices = ["caller", "listener"].map(|name| ends.stored_device(name));
    let records = ends.meet(devices.clone())?.records;
    let [Some(caller), Some(listener)] = records else { return Err(wrong_result()) };
    Ok(Box::new(move || {
        let mut start = |role, record: &TrustRecord, device: &Device| -> Result<_> {
            Ok(Negotiation::by_pairing(role, record.clone(), ends.setup(device.clone())?, NOW))
        };
        let initiator = start(Role::Initiator, &caller, &devices[0])?;
        run([initiator, start(Role::Responder, &listener, &devices[1])?], suite).map(drop)
    }))
}

/// All that a one-off code costs: CPace with X-Wing, throwaway keys, and then the handshake.
pub fn by_code(provider: &str) -> Workload {
    let mut ends = Ends::new(provider);
    Box::new(move || ends.meet(["joiner", "maker"].map(Device::throwaway)).map(drop))
}

/// The handshake's own messages in both directions.
pub fn bytes(provider: &str) -> Result<usize> {
    Ok(Ends::new(provider).meet(["joiner", "maker"].map(Device::throwaway))?.bytes)
}

struct Ends {
    provider: String,
    suite: Suite,
    inputs: Inputs,
}

impl Ends {
    fn new(provider: &str) -> Self {
        Self { provider: provider.into(), suite: Suite::XWING_FS, inputs: Inputs::default() }
    }

    fn stored_device(&mut self, name: &str) -> Device {
        Device::stored(&Identity::new(name, self.inputs.draw().into()))
    }

    fn setup(&mut self, device: Device) -> Result<Setup> {
        let seed = self.inputs.draw().into();
        let mut setup = Setup::new(provider(&self.provider)?, Waker::noop().clone(), seed, device);
        // The default is left unnamed, as users leave it.
        setup.suite = Some(self.suite).filter(|&suite| suite != Suite::XWING_FS);
        Ok(setup)
    }

    fn meet(&mut self, [joiner, maker]: [Device; 2]) -> Result<Outcome> {
        let code = Code::generate(42, &self.inputs.draw().into());
        let joiner = Negotiation::by_code(Side::Joiner, &code, self.setup(joiner)?, NOW);
        run([joiner, Negotiation::by_code(Side::Maker, &code, self.setup(maker)?, NOW)], self.suite)
    }
}

struct Outcome {
    records: [Option<TrustRecord>; 2],
    bytes: usize,
}

fn run(mut sides: [Negotiation; 2], suite: Suite) -> Result<Outcome> {
    let mut records = [None, None];
    let mut sessions: [Option<Box<Established>>; 2] = [None, None];
    for turn in [0, 1].repeat(4) {
        while let Some(step) = sides[turn].poll(NOW) {
            match step {
                Step::Send(frame) => sides[1 - turn].receive(NOW, &frame),
                Step::Save(record) => records[turn] = Some(*record),
                Step::Established(session) => sessions[turn] = Some(session),
                Step::Failed(failure) => return Err(failure),
                Step::Event(_) => {}
            }
        }
    }
    let [Some(first), Some(second)] = sessions else { return Err(wrong_result()) };
    ensure(first.root == second.root && first.suite == suite)?;
    Ok(Outcome { records, bytes: first.handshake_bytes })
}
