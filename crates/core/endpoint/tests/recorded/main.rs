//! What each side of a seeded connection heard, played again to today's code.
//!
//! A failure means that the wire has changed, or the order in which a seed is drawn from. Only for
//! the second, record again with `SKYBRIDGE_UPDATE=1 cargo test -p skybridge-endpoint --test recorded`.

#![cfg(test)]

mod side;

use std::path::Path;

use serde::{Deserialize, Serialize};
use side::{Heard, PAYLOAD, Role, STEP_MS, Side};
use skybridge_endpoint::StoredRecord;
use skybridge_handshake::Grant;

const END_MS: u64 = 3000;

/// One line of a fixture.
#[derive(Serialize, Deserialize)]
struct Arrival {
    at: u64,
    side: usize,
    heard: Heard,
}

/// Plays `script` to both sides. Only if `is_live` does either hear what the other says now.
fn play(sides: &mut [Side; 2], script: &mut Vec<Arrival>, is_live: bool) {
    for now in (0..END_MS).step_by(STEP_MS as usize) {
        for (index, side) in sides.iter_mut().enumerate() {
            let due = script.iter().filter(|arrival| (arrival.at, arrival.side) == (now, index));
            let caused = side.step(due.map(|arrival| &arrival.heard));
            let arrival = |(side, heard)| Arrival { at: now + STEP_MS, side, heard };
            script.extend(caused.into_iter().filter(|_| is_live).map(arrival));
        }
    }
}

fn replay(
    name: &str,
    roles: [Role; 2],
    suite: &str,
    records: [Option<StoredRecord>; 2],
) -> [Side; 2] {
    let new_sides = || [0, 1].map(|at| Side::new(at, roles[at], suite, records[at].clone()));
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded/fixtures");
    let file = folder.join(format!("{name}-{suite}.jsonl"));
    if std::env::var_os("SKYBRIDGE_UPDATE").is_some() {
        let mut script = Vec::new();
        play(&mut new_sides(), &mut script, true);
        let line = |arrival: &Arrival| serde_json::to_string(arrival).unwrap() + "\n";
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(&file, script.iter().map(line).collect::<String>()).unwrap();
    }
    let recording = std::fs::read_to_string(&file).unwrap();
    let mut script = recording.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut sides = new_sides();
    play(&mut sides, &mut script, false);
    for (side, role) in sides.iter().zip(roles) {
        assert_eq!(side.outcome, Some(Ok(())), "{role:?} with {suite}");
        let is_given = matches!(role, Role::Receiver | Role::Host | Role::Pipe);
        let expected = if is_given { PAYLOAD } else { "" };
        assert_eq!(side.delivered, expected.as_bytes(), "{role:?} with {suite}");
    }
    sides
}

#[test]
fn a_file_on_each_family_of_suites() {
    for suite in ["xwing-fs", "noise-kk-hybrid", "pq1024"] {
        replay("file", [Role::Sender, Role::Receiver], suite, [None, None]);
    }
}

#[test]
fn a_desktop() {
    replay("desktop", [Role::Host, Role::Viewer], "xwing-fs", [None, None]);
}

#[test]
fn a_pipe() {
    replay("pipe", [Role::Pipe; 2], "xwing-fs", [None, None]);
}

#[test]
fn a_pairing_and_a_call_that_rests_on_it() {
    let paired = replay("pairing", [Role::Pairing; 2], "xwing-fs", [None, None]);
    let [mut at_desk, at_laptop] = paired.map(|side| side.record.unwrap());
    assert_eq!([at_desk.0.name(), at_laptop.0.name()], ["laptop", "desk"]);
    assert_eq!(at_desk.0.fingerprint(), at_laptop.0.fingerprint());

    at_desk.0.grants.allow(Grant::Files);
    let records = [Some(at_desk), Some(at_laptop)];
    for side in replay("call", [Role::Receiver, Role::Sender], "xwing-fs", records) {
        assert!(side.checkpoints > 0, "each signs the other's audit log");
    }
}
