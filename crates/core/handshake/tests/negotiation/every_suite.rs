//! What must hold of each frame of each suite.

use std::time::Duration;

use skybridge_handshake::{EventKind, Role, Suite};
use skybridge_testkit::{Actor, Conditions, Run, Simulation, Transit, paired};

fn network() -> Simulation<'static> {
    Simulation::over(Conditions { delay: Duration::from_millis(10), ..Conditions::default() }, 0)
}

fn call(simulation: Simulation<'_>, suite: Suite, (alice, bob): &(Actor, Actor)) -> Run {
    let mut alice = Actor { suite: Some(suite), ..alice.clone() };
    let mut bob = Actor { suite: Some(suite), replays: Default::default(), ..bob.clone() };
    let run = simulation.by_pairing(&mut alice, &mut bob);
    assert_eq!(run.secrets_left, 0, "{suite}");
    run
}

#[test]
fn a_spoilt_frame_leaves_its_reader_without_a_session_and_causes_no_fallback() {
    let faults: [fn(&mut Transit); 4] = [
        |it| it.copies = 0,
        |it| it.frame[10] ^= 1,
        |it| it.frame.truncate(it.frame.len() - 1),
        |it| it.frame.push(0),
    ];
    let actors = paired();
    for suite in Suite::all() {
        let honest = call(network(), suite, &actors);
        for from in [Role::Initiator, Role::Responder] {
            let frames = 0..honest.traces()[from as usize].frames().len();
            for (index, fault) in frames.flat_map(|index| faults.map(|fault| (index, fault))) {
                let run = call(network().altering(from, index, fault), suite, &actors);
                let reader = run.traces()[from.opposite() as usize];
                assert!(reader.failure().is_some(), "{suite}, {from:?}, frame {index}");
                assert_eq!(reader.count(EventKind::HandshakeFailed), 1);
                assert!(run.traces().iter().all(|it| it.count(EventKind::CryptoDowngrade) == 0));
            }
        }
    }
}

#[test]
fn g4_one_sides_recorded_frames_make_no_session_even_after_the_cache_has_forgotten() {
    let actors = paired();
    let later = |actor: &Actor| Actor { connections: 100, ..actor.clone() };
    for suite in Suite::all() {
        let recorded = call(network(), suite, &actors);
        for from in [Role::Initiator, Role::Responder] {
            let frames = recorded.traces()[from as usize].frames();
            let replay = network().tampering(|it| {
                if let Some(&frame) = frames.get(it.index).filter(|_| it.from == from) {
                    it.frame = frame.into();
                }
            });
            let run = call(replay, suite, &(later(&actors.0), later(&actors.1)));
            assert!(run.traces()[from.opposite() as usize].session().is_none(), "{suite}");
        }
    }
}

#[test]
fn frames_that_are_duplicated_and_overtake_each_other_do_no_harm() {
    let actors = paired();
    for suite in Suite::all() {
        let jumble = network().tampering(|it| {
            (it.copies, it.delay) = (2, Duration::from_millis(50 - 10 * it.index as u64));
        });
        call(jumble, suite, &actors).sessions();
    }
}
