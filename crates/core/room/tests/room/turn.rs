use proptest::prelude::*;
use serde_json::{Value, json};
use skybridge_base::Time;
use skybridge_room::{Relay, Route, TurnAnswer};

use super::input::mutated;
use super::{LOOPBACK, for_seat, relay, seeded, visit};

const ROOM: &str = "new?access=open&";
const GRANT: &str = r#"{"iceServers":[{"urls":"stun:a.test"},
    {"urls":["turn:a.test","turn:a.test:53?transport=udp"],"username":"u","credential":"c"}]}"#;

fn renting() -> Relay {
    relay(&[("accessToken", "open"), ("turnKeyId", "key-1"), ("turnApiToken", "api-token")])
}

/// What a client is given if the service would answer so, and what is logged.
fn servers(relay: &mut Relay, answer: TurnAnswer, now: u64) -> (Value, Option<String>) {
    let logged = match relay.route(&for_seat(ROOM, 1, LOOPBACK), Time(now)) {
        Route::AskTurnService { .. } => relay.turn_service_answered(answer, Time(now)),
        _ => None,
    };
    (visit(relay, now as u32, ROOM, now)["iceServers"].take(), logged)
}

#[test]
fn credentials_name_the_second_at_which_they_lapse() {
    let mut relay =
        relay(&[("accessToken", "open"), ("turnUrls", "turn:a.test"), ("turnSecret", "secret")]);
    for (now, lapse) in [(999, "14400:"), (1000, "14401:")] {
        let (servers, _) = servers(&mut relay, None, now);
        assert!(servers[0]["username"].as_str().unwrap().starts_with(lapse));
    }
}

#[test]
fn a_service_that_fails_is_left_alone_for_a_while_and_then_asked_again() {
    let granted = json!([
        { "urls": ["stun:a.test"] },
        { "urls": ["turn:a.test"], "username": "u", "credential": "c" },
    ]);
    for fault in
        [Some((429, "")), Some((201, "<html>")), Some((201, r#"{"iceServers":[7]}"#)), None]
    {
        let mut relay = renting();
        let (given, logged) = servers(&mut relay, fault, 0);
        assert!(given == json!([]) && logged.is_some());
        assert_eq!(servers(&mut relay, Some((201, GRANT)), 9999), (json!([]), None));
        assert_eq!(servers(&mut relay, Some((201, GRANT)), 10_000), (granted.clone(), None));
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn any_answer_gives_sound_servers_or_none(answer in mutated(&[GRANT])) {
        let (given, _) = servers(&mut renting(), Some((200, &answer)), 0);
        for server in given.as_array().unwrap() {
            let urls = server["urls"].as_array().unwrap();
            assert!(!urls.is_empty() && urls.iter().all(Value::is_string));
            assert_eq!(server["username"].is_string(), server["credential"].is_string());
        }
    }
}
