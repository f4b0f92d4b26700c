//! What one run leaves for the next.

use std::collections::HashSet;

use crate::cast;
use crate::world::{Party, World};

fn six_exits() -> World {
    World::new((0..6).map(|it| cast::hop(&cast::config(it, true), it)).collect())
}

/// Builds a circuit as a new process would, with its own randomness.
fn run(world: &mut World, stored: &mut Vec<u8>, seed: u8) -> Vec<String> {
    world.client = cast::client("hops.txt", seed);
    world.client.recall_guards(world.now(), stored);
    let path = world.build();
    *stored = world.client.guards().unwrap();
    path
}

#[test]
fn a_guard_is_kept_from_run_to_run_until_it_fails() {
    let (mut world, mut stored) = (six_exits(), Vec::new());
    let mut guards_of = |world: &mut World| {
        let guards = (0..8).map(|seed| {
            world.run(900);
            run(world, &mut stored, seed).remove(0)
        });
        guards.collect::<HashSet<_>>()
    };
    let first = guards_of(&mut world);
    let guard = (0..6).find(|&it| first.contains(&cast::address(it))).unwrap();
    world.kill(Party::Hop(guard));
    let second = guards_of(&mut world);
    assert_eq!((first.len(), second.len()), (1, 1));
    assert_ne!(first, second);

    world.down.clear();
    assert_eq!(guards_of(&mut world), second);
}

#[test]
fn the_guard_of_one_run_is_not_the_exit_of_the_next() {
    let (mut world, mut stored) = (six_exits(), Vec::new());
    let guard = run(&mut world, &mut stored, 0).remove(0);
    assert!((1..12).all(|seed| run(&mut world, &mut stored, seed)[2] != guard));
}

#[test]
fn damaged_guards_are_replaced_and_a_later_version_is_left_alone() {
    let mut world = six_exits();
    for damaged in [&b""[..], b"SBGD", b"SBGD\x01cut short", b"something else"] {
        let mut stored = damaged.to_vec();
        run(&mut world, &mut stored, 0);
        assert_eq!((&stored[..5], stored.len()), (&b"SBGD\x01"[..], 33));
    }
    world.client.recall_guards(world.now(), b"SBGD\x02");
    assert_eq!(world.client.guards(), None);
}
