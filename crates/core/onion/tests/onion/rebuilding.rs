use std::time::Duration;

use crate::world::{Party, World};
use crate::{GUARD, MIDDLE, cast, text};

fn five_exits() -> World {
    World::new((0..5).map(|hop| cast::hop(&cast::config(hop, true), hop)).collect())
}

fn party(address: &str) -> Party {
    Party::Hop((0..5).find(|&hop| cast::address(hop) == address).unwrap())
}

#[test]
fn a_dead_hop_tears_the_circuit_down_and_the_next_goes_round_it() {
    for place in 0..3 {
        let mut world = five_exits();
        let dead = world.build().remove(place);
        world.kill(party(&dead));
        world.run(1);
        assert!(world.is_torn_down());

        for _ in 0..4 {
            assert!(!world.build().contains(&dead));
        }
        world.say(text("again"));
        world.run(1);
        assert_eq!(world.heard(), [text("again")]);
    }
}

#[test]
fn a_silent_hop_costs_one_timeout_and_is_then_avoided() {
    let mut world = five_exits();
    assert_eq!(party(&world.build()[0]), GUARD);
    world.stalled.push(GUARD);
    for seconds in [6, 0] {
        let started = world.elapsed;
        assert_ne!(party(&world.build()[0]), GUARD);
        let took = world.outputs.last().unwrap().0 - started;
        assert!(took.abs_diff(Duration::from_secs(seconds)) < Duration::from_millis(5));
    }
}

#[test]
fn with_too_few_hops_it_fails_and_names_the_one_that_is_missing() {
    let mut world = World::open();
    for (dead, name) in [(GUARD, "hop0"), (MIDDLE, "hop1"), (Party::Relay, "exit http://hop2")] {
        world.kill(dead);
        assert!(world.fail_to_build().contains(name));
        world.down.clear();
        assert_eq!(world.build(), [0, 1, 2].map(cast::address));
    }
    let called_by_user = world.sockets.iter().filter(|socket| socket.parties[0] == Party::User);
    assert!(called_by_user.into_iter().all(|socket| socket.parties[1] == GUARD));
}

#[test]
fn a_guard_that_answers_but_extends_to_nobody_is_left() {
    let mut world = five_exits();
    assert_eq!(party(&world.build()[0]), GUARD);
    world.hops[0] = cast::hop(&cast::config(0, true), 0);
    assert!(world.fail_to_build().contains("does not list it"));
    assert!(!world.build().contains(&cast::address(0)));
}
