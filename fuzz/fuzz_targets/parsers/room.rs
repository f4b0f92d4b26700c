//! A private relay, from a request to a seated client's text.

use skybridge_base::Time;
use skybridge_fuzz::Tap;
use skybridge_room::{Options, Output, Relay, Request, Route, Settings};

const SETTINGS: [(&str, &str); 4] =
    [("accessToken", "open"), ("turnKeyId", "id"), ("turnApiToken", "it"), ("codeSeconds", "60")];
const ROOMS: [[&str; 2]; 2] = [
    ["new?number=42&away=660", "42?away=90"],
    ["0123456789abcdef0123456789abcdef?seat=a", "0123456789abcdef0123456789abcdef?seat=b"],
];
const TURN: &str =
    r#"{"iceServers":[{"urls":["turn:a.example"],"username":"a","credential":"b"}]}"#;

pub fn meeting(variant: usize, tap: &Tap) -> bool {
    let raw = SETTINGS.map(|(name, value)| (name.into(), tap.pass_text(value)));
    let Ok(settings) = Settings::parse(&raw.into()) else { return false };
    let (mut relay, now) = (Relay::new(settings, &Options::default(), [7; 32]), Time(0));
    relay.turn_service_answered(Some((200, &tap.pass_text(TURN))), now);

    for (socket, room) in (1..).zip(ROOMS[variant]) {
        let request = Request {
            target: tap.pass_text(&format!("/v1/rooms/{room}&access=open&token={socket:016}")),
            is_websocket: true,
            address: "127.0.0.1".into(),
            forwarded_for: Some(tap.pass_text("192.0.2.1, [2001:db8::1]:443")),
            ..Request::default()
        };
        if let Route::Join { request } = relay.route(&request, now) {
            relay.join(socket, &request, now);
        }
    }
    relay.text(2, &tap.pass_text(r#"{"type":"ack","token":"0123456789abcdef"}"#), now);
    let has_met = relay.forward(1, 100, now) == Some(2);

    relay.wake(Time(u64::MAX));
    assert!(relay.metrics(None).body.ends_with("sockets 0\n"), "a seat outlived its room");
    for output in relay.outputs() {
        if let Output::Send { text, .. } = output {
            assert!(text == "pong" || serde_json::from_str::<serde_json::Value>(&text).is_ok());
        }
    }
    has_met
}
