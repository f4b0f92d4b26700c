//! A maker that loses the relay while it waits.

use skybridge_base::FailureCode;
use skybridge_endpoint::ConnectionEvent;

use crate::world::{JOINER, MAKER, World};
use crate::{failures, relay_only};

fn waiting_without_a_relay() -> (World, String) {
    let mut world = relay_only();
    let code = world.make_code().unwrap();
    world.relay_is_down = true;
    world.cut_sockets(None);
    world.run(20.0);
    (world, code)
}

#[test]
fn it_asks_for_its_number_and_the_code_still_works() {
    let (mut world, code) = waiting_without_a_relay();
    world.relay_is_down = false;
    world.run(2.1);
    assert!(String::from_utf8_lossy(&world.relay_log).contains("/new?number=42&token="));
    let told = &world.devices[MAKER].events[1..];
    assert!(matches!(told, [ConnectionEvent::Stalled { .. }, ConnectionEvent::Resumed]));

    world.join(&code);
    world.run(1.0);
    assert!(world.devices[JOINER].connected().is_some());
}

#[test]
fn another_number_brings_other_words() {
    let (mut world, old) = waiting_without_a_relay();
    (world.relay_is_down, world.relay.number_is_taken) = (false, true);
    world.run(2.1);
    let [.., ConnectionEvent::Code { code, .. }, ConnectionEvent::Resumed] =
        &world.devices[MAKER].events.clone()[..]
    else {
        panic!("no new code");
    };
    assert_ne!(code.strip_prefix("420-").unwrap(), old.strip_prefix("42-").unwrap());
    world.join(code);
    world.run(1.0);
    assert!(world.devices[JOINER].connected().is_some());
}

#[test]
fn it_gives_up_in_the_end() {
    let (mut world, _) = waiting_without_a_relay();
    assert_eq!(failures(&world), [None, None]);
    world.run(69.0);
    assert_eq!(failures(&world), [None, None]);
    world.run(2.0);
    assert_eq!(failures(&world), [Some(FailureCode::RelayUnreachable), None]);
}

#[test]
fn a_code_that_someone_has_tried_is_not_kept() {
    let mut world = relay_only();
    world.make_code();
    world.join("42-maple-orbit-canvas");
    world.run(0.025);
    assert_eq!(world.devices[MAKER].events.last(), Some(&ConnectionEvent::PeerJoined));
    world.kill_sockets(JOINER);
    world.cut_sockets(None);
    world.run(5.0);
    assert!(world.devices[MAKER].failure().is_some());
    assert!(!String::from_utf8_lossy(&world.relay_log).contains("number="));
}
