//! Whole handshakes between two paired devices, in memory.

use std::hint::black_box;
use std::task::Waker;

use serde_json::json;
use skybridge_base::Time;
use skybridge_handshake::{Mode, Negotiation, ReplayCache, Role, Step, select_provider};
use skybridge_testkit::{Actor, Simulation};

use super::{Arguments, Outcome, timed};
use crate::{provider, providers, wrong_result};

const NOW: Time = Time(0);

/// Takes a provider and a suite.
pub fn paired(arguments: &mut Arguments<'_>) -> Outcome<[Actor; 2]> {
    let (provider, suite) = (provider(arguments.text()?)?, Some(arguments.parse()?));
    let [mut caller, mut listener] = ["caller", "listener"].map(|name| Actor {
        provider: provider.clone(),
        suite,
        ..Actor::stored(name)
    });
    Simulation::default().by_code(&mut caller, &mut listener).sessions();
    Ok([caller, listener])
}

/// Provider; suite; count. Gives each side's mean time.
pub fn sides(arguments: &mut Arguments<'_>) -> Outcome {
    let (mut actors, count) = (paired(arguments)?, arguments.parse::<u32>()?);
    let mut times = [0.0; 2];
    for _ in 0..count {
        let mut sides = [Role::Initiator, Role::Responder].map(|role| {
            let actor = &mut actors[role as usize];
            actor.replays = ReplayCache::default();
            let (record, setup) = (actor.record().clone(), actor.setup(Waker::noop().clone()));
            timed(&mut times[role as usize], || Negotiation::by_pairing(role, record, setup, NOW))
        });
        let mut roots = Vec::new();
        for turn in [0, 1].repeat(3) {
            while let Some(step) = timed(&mut times[turn], || sides[turn].poll(NOW)) {
                match step {
                    Step::Send(frame) => {
                        timed(&mut times[1 - turn], || sides[1 - turn].receive(NOW, &frame));
                    }
                    Step::Established(session) => roots.push(session.root),
                    Step::Failed(failure) => return Err(failure.into()),
                    Step::Event(_) | Step::Save(_) => {}
                }
            }
        }
        if !matches!(&roots[..], [first, second] if first == second) {
            return Err(wrong_result().into());
        }
    }
    let [initiator, responder] = times.map(|total| total / f64::from(count));
    Ok(json!({ "initiator": initiator, "responder": responder }))
}

/// Provider; suite; count. Gives, for that many handshakes, each side's frames in hexadecimal,
/// and the bytes of the suite's own messages.
pub fn frames(arguments: &mut Arguments<'_>) -> Outcome {
    let [mut caller, mut listener] = paired(arguments)?;
    let record = |_| {
        let run = Simulation::default().by_pairing(&mut caller, &mut listener);
        let [initiator, responder] =
            run.traces().map(|it| it.frames().into_iter().map(hex::encode).collect::<Vec<_>>());
        let bytes = run.sessions()[0].handshake_bytes;
        json!({ "initiator": initiator, "responder": responder, "bytes": bytes })
    };
    Ok((0..arguments.parse::<u32>()?).map(record).collect())
}

/// Policy; count. Gives the mean time to list this build's providers and choose one.
pub fn select(arguments: &mut Arguments<'_>) -> Outcome {
    let (mode, count): (Mode, u32) = (arguments.parse()?, arguments.parse()?);
    let mut time = 0.0;
    let choose = |_| black_box(select_provider(&providers(), None, mode)).map(drop);
    timed(&mut time, || (0..count).try_for_each(choose))?;
    Ok(json!(time / f64::from(count)))
}
