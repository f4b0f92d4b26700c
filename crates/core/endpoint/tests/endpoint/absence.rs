//! A side that is suspended, at any point from the making of a code to the last receipt.

use skybridge_base::{Failure, FailureCode};
use skybridge_endpoint::{ConnectionEvent, Input, LinkId, Path, PipeInput};

use crate::world::{JOINER, MAKER, World};
use crate::{assert_delivers_within, failures, relay_only};

/// What becomes of a suspended side's socket.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Socket {
    Open,
    Dead,
    Closed,
}

const SOCKETS: [Socket; 3] = [Socket::Open, Socket::Dead, Socket::Closed];

fn pages() -> World {
    World::new(|_, config| config.is_page = true)
}

fn suspend(world: &mut World, side: usize, socket: Socket) {
    if socket != Socket::Open {
        // What it says last is lost.
        world.kill_sockets(side);
    }
    world.devices[side].is_frozen = true;
    if socket == Socket::Closed {
        world.cut_sockets(Some(side));
    }
}

fn wake(world: &mut World, side: usize) {
    world.devices[side].is_frozen = false;
}

fn cancel(world: &mut World, side: usize) {
    let failure = Failure::new(FailureCode::Cancelled, "Cancelled.");
    world.input(side, Input::Abort { failure });
}

fn waiting_for(world: &World, side: usize) -> &str {
    let is_about_health = |it: &&_| !matches!(it, ConnectionEvent::Path { .. });
    match world.devices[side].events.iter().rfind(is_about_health) {
        Some(ConnectionEvent::Stalled { message }) => message,
        _ => "",
    }
}

fn assert_works(world: &mut World, case: &str) {
    world.run(20.0);
    let events = world.devices.each_ref().map(|device| (&device.events, &device.outcome));
    assert_eq!(world.devices[JOINER].admissions, [true], "{case}: {events:#?}");
    assert_eq!([waiting_for(world, MAKER), waiting_for(world, JOINER)], ["", ""], "{case}");
    assert_delivers_within(world, 0.1);
    let attempts = world.devices[MAKER].events.iter();
    assert_eq!(attempts.filter(|it| **it == ConnectionEvent::PeerJoined).count(), 1, "{case}");
}

#[test]
fn a_joiner_waits_for_a_maker_that_is_away_and_says_so() {
    for (is_page, seconds, told) in [(true, 600.0, "11 minutes"), (false, 60.0, "90 s")] {
        for socket in SOCKETS {
            let mut world = World::new(|side, config| config.is_page = is_page && side == MAKER);
            let code = world.make_code().unwrap();
            suspend(&mut world, MAKER, socket);
            world.join(&code);
            world.run(5.1);
            assert!(waiting_for(&world, JOINER).contains(told), "{socket:?}");
            world.run(seconds - 5.1);
            wake(&mut world, MAKER);
            assert_works(&mut world, &format!("{socket:?}"));
        }
    }
}

#[test]
fn either_side_or_both_may_be_away_at_any_step_of_the_handshake() {
    for millis in (5..100).step_by(10) {
        for socket in SOCKETS {
            for away in [&[MAKER][..], &[JOINER], &[MAKER, JOINER], &[JOINER, MAKER]] {
                let mut world = pages();
                let code = world.make_code().unwrap();
                world.join(&code);
                world.run(f64::from(millis) / 1000.0);
                away.iter().for_each(|&side| suspend(&mut world, side, socket));
                for &side in away {
                    world.run(600.0 / away.len() as f64);
                    wake(&mut world, side);
                }
                assert_works(&mut world, &format!("{away:?} at {millis} ms, {socket:?}"));
            }
        }
    }
}

#[test]
fn frames_are_sent_again_at_most_256_times() {
    let mut world = pages();
    let code = world.make_code().unwrap();
    world.devices[MAKER].is_frozen = true;
    world.join(&code);
    world.run(1.0);
    for _ in 0..=256 {
        assert_eq!(world.devices[JOINER].failure(), None);
        world.input(
            JOINER,
            Input::Text { link: LinkId(0), text: r#"{"type":"peerJoined"}"#.into() },
        );
    }
    assert_eq!(world.devices[JOINER].failure(), Some(FailureCode::LimitExceeded));
}

#[test]
fn a_session_outlasts_absences_across_a_rekey() {
    for socket in SOCKETS {
        for side in [MAKER, JOINER] {
            let mut world = World::new(|at, config| {
                (config.is_page, config.direct_paths) = (at == side, vec![Path::Webrtc]);
            })
            .connect();
            // The second time, they are in the room to which the first has brought them.
            for _ in 0..2 {
                suspend(&mut world, side, socket);
                world.run(600.0);
                assert!(waiting_for(&world, 1 - side).contains("in the background"));
                wake(&mut world, side);
                assert_delivers_within(&mut world, 20.0);
            }
        }
    }
}

#[test]
fn a_program_outlasts_a_minute_without_its_socket() {
    let mut world = relay_only().connect();
    suspend(&mut world, JOINER, Socket::Closed);
    world.run(60.0);
    assert!(waiting_for(&world, MAKER).contains("lost its connection"));
    wake(&mut world, JOINER);
    assert_delivers_within(&mut world, 1.0);
}

#[test]
fn a_page_that_is_offline_keeps_trying_for_as_long_as_it_is_waited_for() {
    let mut world = World::new(|side, config| config.is_page = side == JOINER).connect();
    world.relay_is_down = true;
    world.cut_sockets(None);
    world.run(600.0);
    world.relay_is_down = false;
    assert_delivers_within(&mut world, 5.0);
}

#[test]
fn the_last_receipt_waits_for_a_side_that_is_away() {
    let mut world =
        World::with_services([("pipe", "pipe"); 2], |_, it| it.is_page = true).connect();
    for side in [MAKER, JOINER] {
        world.input(side, Input::Pipe { input: PipeInput::End });
        world.run(if side == MAKER { 0.015 } else { 0.001 });
    }
    suspend(&mut world, JOINER, Socket::Dead);
    world.run(600.0);
    assert!(waiting_for(&world, MAKER).contains("Waiting"));
    wake(&mut world, JOINER);
    world.run(10.0);
    assert_eq!(world.devices.map(|device| device.outcome), [Some(Ok(())), Some(Ok(()))]);
}

#[test]
fn a_joiner_who_leaves_before_an_answer_spends_no_code() {
    for (is_old_relay, maker_is_away) in [(false, true), (false, false), (true, false)] {
        for quits in [true, false] {
            let mut world = pages();
            world.relay.keeps_no_seats = is_old_relay;
            let code = world.make_code().unwrap();
            world.devices[MAKER].is_frozen = maker_is_away;
            world.join("42-maple-orbit-canvas");
            if maker_is_away {
                world.run(3.0);
            }
            if quits {
                cancel(&mut world, JOINER);
            } else {
                suspend(&mut world, JOINER, Socket::Closed);
            }
            wake(&mut world, MAKER);
            world.run(1.0);
            assert_eq!(world.devices[MAKER].events.len(), 1, "it still shows only its code");

            world.replace_joiner();
            world.join(&code);
            assert_works(&mut world, &format!("{is_old_relay} {maker_is_away} {quits}"));
        }
    }
}

#[test]
fn a_joiner_who_was_answered_has_had_the_only_guess() {
    let mut world = pages();
    let code = world.make_code().unwrap();
    world.join("42-maple-orbit-canvas");
    world.run(0.025);
    suspend(&mut world, JOINER, Socket::Closed);
    world.run(1.0);

    // This relay seats a second joiner, as an honest one would not.
    world.replace_joiner();
    world.join(&code);
    world.run(1.0);
    assert_eq!(failures(&world), [Some(FailureCode::WrongCode); 2]);
}

#[test]
fn a_side_that_quits_is_noticed_at_once_even_by_one_that_was_away() {
    let mut world = pages();
    let code = world.make_code().unwrap();
    world.devices[MAKER].is_frozen = true;
    world.join(&code);
    world.run(60.0);
    cancel(&mut world, MAKER);
    world.run(0.1);
    assert_eq!(world.devices[JOINER].failure(), Some(FailureCode::PeerLeft));

    for socket in SOCKETS {
        let mut world = pages().connect();
        suspend(&mut world, JOINER, socket);
        world.run(60.0);
        cancel(&mut world, MAKER);
        world.run(60.0);
        wake(&mut world, JOINER);
        world.run(6.0);
        assert_eq!(world.devices[JOINER].failure(), Some(FailureCode::PeerLeft), "{socket:?}");
    }
}
