#[allow(dead_code)]
#[path = "../../../../core/endpoint/tests/endpoint/world.rs"]
mod world;

use std::iter::{from_fn, once, repeat_n};

use serde_json::{from_value, json};
use skybridge_base::{Result, Time};
use skybridge_desktop::ViewerInput;
use skybridge_endpoint::*;
use world::{JOINER, MAKER, ONE_WAY, World};

use crate::puppet::{RELAY, RELAY_LINK, endpoint, welcome};
use crate::{assert_limit, capped};

/// What a new code's maker does on hearing these from the relay.
fn maker_hears(notices: impl IntoIterator<Item = String>) -> Vec<Output<Vec<u8>>> {
    let (now, mut endpoint) = (Time(0), endpoint("host", &[], 1));
    let service = from_value(json!({"type": "host", "config": {}})).unwrap();
    endpoint.handle(now, Input::Start { service });
    let meeting = Meeting::NewCode { relay: RELAY.into(), page: None };
    endpoint.handle(now, Input::Meet { meeting });
    for text in notices {
        endpoint.handle(now, Input::Text { link: RELAY_LINK, text });
    }
    // Long enough to dial again, and too soon to ping.
    let mut outputs = Vec::from_iter(from_fn(|| endpoint.poll(now)));
    outputs.extend(from_fn(|| endpoint.poll(Time(5000))));
    outputs
}

/// How the maker stands, `millis` after the joiner's last word has reached it.
fn after_silence(millis: usize, closes_socket: bool, is_page: bool) -> Result<()> {
    let mut world = World::new(|side, config| config.is_page = is_page && side == JOINER).connect();
    world.input(JOINER, Input::Viewer { input: ViewerInput::Text { text: "a".into() } });
    world.devices[JOINER].is_frozen = true;
    if closes_socket {
        world.cut_sockets(Some(JOINER));
    }
    // The clock rounds down, so the half keeps a float's error from costing a millisecond.
    world.run(ONE_WAY.as_secs_f64() + (millis as f64 + 0.5) / 1000.0);
    assert!(world.devices[MAKER].connected().is_some());
    world.devices[MAKER].outcome.take().unwrap_or(Ok(()))
}

#[test]
fn a_longer_notice_from_the_relay_is_ignored() {
    let shows_code = |length: usize| {
        let outputs = maker_hears([format!("{:length$}", welcome(false))]);
        outputs.iter().any(|it| matches!(it, Output::Event { event: ConnectionEvent::Code { .. } }))
    };
    assert_eq!(capped(|| [16 << 10, (16 << 10) + 1].map(shows_code)), [true, false]);
}

#[test]
fn one_notice_too_many_leads_to_a_new_socket() {
    let dials = |notices: usize| {
        let marks = repeat_n(r#"{"type":"mark","token":"a"}"#.to_owned(), notices - 1);
        let outputs = maker_hears(once(welcome(false)).chain(marks)).into_iter();
        outputs
            .filter(|it| matches!(it, Output::Link { command: LinkCommand::DialRelay { .. } }))
            .count()
    };
    assert_eq!(capped(|| [65_536, 65_537].map(dials)), [1, 2]);
}

#[test]
fn a_device_sends_only_the_start_of_a_longer_name() {
    let seen = |chars| {
        let world = World::new(|_, config| config.name = "é".repeat(chars)).connect();
        world.devices[MAKER].connected().unwrap().peer_name.clone()
    };
    assert_eq!(capped(|| [64, 65].map(seen)), ["é".repeat(64), "é".repeat(64)]);
}

#[test]
fn a_peer_that_does_not_answer() {
    for closes in [false, true] {
        assert_limit(89_999, "after 90 s", |millis| after_silence(millis, closes, false));
        assert_limit(659_999, "after 11 minutes", |millis| after_silence(millis, closes, true));
    }
}
