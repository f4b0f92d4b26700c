//! The bare Noise protocol, ours and others'.

use serde_json::json;
use skybridge_crypto::Kem;
use skybridge_handshake::Role;
use skybridge_handshake::noise::Protocol;
use skybridge_testkit::noise;

use super::{Arguments, Outcome, timed};
use crate::{provider, unknown, wrong_result};

/// `snow`, `clatter` or one of our providers; suite; 512 or 768; count. Gives each side's mean
/// time, from its static keys to its transport keys, and the length of each message.
pub fn sides(arguments: &mut Arguments<'_>) -> Outcome {
    let (subject, suite) = (arguments.text()?, arguments.text()?);
    let kem = match arguments.text()? {
        "512" => Kem::MlKem512,
        "768" => Kem::MlKem768,
        other => return Err(unknown(other).into()),
    };
    let count: u32 = arguments.parse()?;
    let protocol = Protocol { kem, ..Protocol::of(suite.parse()?).ok_or_else(|| unknown(suite))? };
    let starter = |role| -> Outcome<_> {
        Ok(match subject {
            "snow" => noise::snow(protocol, role),
            "clatter" => noise::clatter(protocol, role),
            ours => noise::ours(provider(ours)?, protocol, role),
        })
    };
    let mut starters = [starter(Role::Initiator)?, starter(Role::Responder)?];

    let (mut times, mut lens) = ([0.0; 2], Vec::new());
    for _ in 0..count {
        let mut parties = [0, 1].map(|side| timed(&mut times[side], &mut starters[side]));
        lens.clear();
        while !parties[0].is_finished() {
            let (sender, reader) = (lens.len() % 2, 1 - lens.len() % 2);
            let message = timed(&mut times[sender], || parties[sender].write(&[]));
            timed(&mut times[reader], || parties[reader].read(&message));
            lens.push(message.len());
        }
        let [initiator, responder] = parties;
        let mut initiator = timed(&mut times[0], || initiator.finish());
        let mut responder = timed(&mut times[1], || responder.finish());
        if responder.open(&initiator.seal(b"data")) != b"data" {
            return Err(wrong_result().into());
        }
    }
    let [initiator, responder] = times.map(|total| total / f64::from(count));
    Ok(json!({ "initiator": initiator, "responder": responder, "messages": lens }))
}
