//! What a link holds.

use skybridge_endpoint::{ConnectionEvent, Input, Meeting};

use crate::relay_only;
use crate::world::{JOINER, MAKER, World};

fn link_on(relay: &str) -> (World, String) {
    let mut world = relay_only();
    let meeting = Meeting::NewCode { relay: relay.into(), page: None };
    world.input(MAKER, Input::Meet { meeting });
    world.run(0.1);
    let ConnectionEvent::Code { link, .. } = world.devices[MAKER].events[0].clone() else {
        panic!("no code");
    };
    (world, link)
}

#[test]
fn its_secret_is_part_of_the_password() {
    for is_altered in [false, true] {
        let (mut world, link) = link_on("https://relay.example");
        let (start, secret) = link.split_once("&secret=").unwrap();
        assert_eq!(secret.len(), 64);
        world.join(&if is_altered { format!("{start}&secret={:064}", 0) } else { link });
        world.run(1.0);
        assert_eq!(world.devices[JOINER].connected().is_none(), is_altered);
    }
}

#[test]
fn a_private_relays_ticket_stands_in_for_its_token() {
    let (mut world, link) = link_on("https://relay.example/?access=hunter2");
    assert!(link.contains("ticket-") && !link.contains("hunter2"), "{link}");
    world.join(&link);
    assert!(
        String::from_utf8_lossy(&world.relay_log).ends_with(&format!("&access=ticket-{:032}", 1))
    );
}
