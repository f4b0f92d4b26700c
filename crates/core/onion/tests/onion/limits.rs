//! A hop is no open proxy, and holds a sender back. `crates/testing/limits` tries its limits.

use skybridge_onion::{CELL_LEN, HopConfig};

use crate::cast::{self, START};
use crate::world::{Party, World};
use crate::{EXIT, MIDDLE, bulk};

fn was_called(world: &World, party: Party) -> bool {
    world.sockets.iter().any(|socket| socket.parties[1] == party)
}

#[test]
fn an_exit_opens_only_the_relays_that_it_lists_whatever_the_client_believes() {
    for exits in [vec![], vec![format!("{}/other", cast::RELAY), format!("{}:444", cast::RELAY)]] {
        let mut world = World::new(cast::hops(3));
        world.hops[2] = cast::hop(&HopConfig { exits, ..cast::config(2, false) }, 2);
        assert!(world.fail_to_build().contains("does not list it"));
        assert!(was_called(&world, EXIT) && !was_called(&world, Party::Relay));
    }
    let world = World::open();
    let mut elsewhere = world.client.open(world.now(), "wss://other.example/v1/rooms/7?a").unwrap();
    assert!(format!("{:?}", elsewhere.poll(world.now())).contains("No hop in the list is an exit"));
}

#[test]
fn a_hop_extends_only_to_hops_of_its_own_unexpired_list() {
    let mut world = World::new(cast::hops(3));
    let stranger = cast::hop(&cast::config(5, true), 5);
    let hops = [world.hops[0].clone(), world.hops[1].clone(), stranger];
    let without_exit = cast::publish(&cast::publisher(99), START, &hops).unwrap().list;
    let yesterday = skybridge_base::Time(START.0 - 24 * 60 * 60 * 1000);
    let expired = cast::publish(&cast::publisher(99), yesterday, &world.hops).unwrap().list;

    for list in [Err("missing"), Ok(without_exit.as_bytes()), Ok(expired.as_bytes())] {
        world.hops[1] = cast::hop(&cast::config(1, false), 1);
        world.hops[1].refresh(yesterday, list);
        assert!(world.fail_to_build().contains("does not list it"));
        assert!(was_called(&world, MIDDLE) && !was_called(&world, EXIT));
    }
}

#[test]
fn a_relay_that_does_not_read_holds_the_sender_back_and_loses_nothing() {
    let mut world = World::open();
    world.stalled.push(Party::Relay);
    let messages: Vec<_> = (0..32).map(bulk).collect();
    messages.iter().for_each(|message| world.say(message.clone()));
    world.run(10);
    let on_first_leg = world.sockets[1].sent[0].iter().map(|it| it.as_bytes().len());
    assert!((512..768).contains(&(on_first_leg.sum::<usize>() / CELL_LEN)));

    world.stalled.clear();
    world.run(1);
    assert_eq!(world.heard(), messages);
}
