//! A changed byte, anywhere, leaves the side that reads it without a session.

use std::time::Duration;

use skybridge_handshake::{Role, Suite};
use skybridge_testkit::{Actor, Conditions, Run, Simulation, is_thorough, paired};

const HOP: Duration = Duration::from_millis(1);
/// Between them, these have every kind of message and token of the suites that must be named.
const SAMPLE: [&str; 3] = ["noise-nx", "noise-xk-hybrid", "pq1024"];

/// Thoroughly, every byte. Otherwise both ends of each frame, where the structure is, and a
/// sample of the keys and signatures between.
fn positions(len: usize) -> impl Iterator<Item = usize> {
    (0..len).filter(move |at| is_thorough() || *at < 48 || len - at <= 8 || at % 97 == 0)
}

fn assert_no_flip_is_accepted(connect: impl Fn(Simulation<'_>) -> Run) {
    let honest = connect(Simulation::over(Conditions { delay: HOP, ..Conditions::default() }, 0));
    honest.sessions();
    let is_initiator_first = honest.initiator.ended < honest.responder.ended;
    let ends_first = if is_initiator_first { Role::Initiator } else { Role::Responder };
    for (from, trace) in [Role::Initiator, Role::Responder].into_iter().zip(honest.traces()) {
        let frames = trace.frames();
        for (index, frame) in frames.iter().enumerate() {
            for at in positions(frame.len()) {
                let flip = Simulation::default().altering(from, index, |it| {
                    it.frame[at] ^= 1 << (at % 8);
                });
                let run = connect(flip);
                // The side that ends first has done so, rightly, when it sends its last frame.
                let is_last = from == ends_first && index + 1 == frames.len();
                let place = format!("{from:?}, frame {index}, byte {at}");
                let has_session = |role: Role| run.traces()[role as usize].session().is_some();
                assert_eq!(
                    (has_session(from), has_session(from.opposite())),
                    (is_last, false),
                    "{place}"
                );
            }
        }
    }
}

#[test]
fn in_each_suite() {
    let (alice, bob) = paired();
    let sample = Suite::automatic().chain(SAMPLE.map(|name| name.parse().unwrap()));
    let suites: Vec<_> = if is_thorough() { Suite::all().collect() } else { sample.collect() };
    for suite in suites {
        assert_no_flip_is_accepted(|simulation| {
            let mut alice = Actor { suite: Some(suite), ..alice.clone() };
            let mut bob = Actor { suite: Some(suite), replays: Default::default(), ..bob.clone() };
            simulation.by_pairing(&mut alice, &mut bob)
        });
    }
}

#[test]
fn in_first_contact() {
    assert_no_flip_is_accepted(|simulation| {
        simulation.by_code(&mut Actor::throwaway("joiner"), &mut Actor::throwaway("maker"))
    });
}
