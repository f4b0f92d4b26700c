//! What a viewer typed into a dead link must not happen when the link comes back.

use skybridge_desktop::{InputAction, ViewerInput};
use skybridge_endpoint::{ConnectionEvent, Input};

use crate::relay_only;
use crate::world::{JOINER, MAKER, World};

fn type_text(world: &mut World, text: &str) {
    world.input(JOINER, Input::Viewer { input: ViewerInput::Text { text: text.into() } });
}

#[test]
fn input_from_an_outage_is_dropped_and_later_input_is_not() {
    for outage in ["restart", "stall", "host asleep"] {
        let mut world = relay_only().connect();
        type_text(&mut world, "a");
        world.run(0.5);
        let set = |world: &mut World, is_out| match outage {
            "restart" => world.relay_is_down = is_out,
            "stall" => world.relay_is_silent = is_out,
            _ => world.devices[MAKER].is_frozen = is_out,
        };
        set(&mut world, true);
        if outage == "restart" {
            world.cut_sockets(None);
        }
        type_text(&mut world, "x");
        world.run(5.0);
        let event = world.devices[JOINER].events.last();
        assert!(matches!(event, Some(ConnectionEvent::Stalled { .. })), "{outage}");
        world.run(if outage == "host asleep" { 3.0 } else { 15.0 });
        set(&mut world, false);
        world.run(10.0);
        type_text(&mut world, "b");
        world.run(0.5);
        let expected = [b'a', b'b'].map(|key| InputAction::Stroke { keysym: key.into() });
        assert_eq!(world.devices[MAKER].actions, expected, "{outage}");
    }
}
