//! The endpoint keeps these to itself, so they are compiled here.

#[path = "../../../crates/core/endpoint/src/connection/addresses.rs"]
mod addresses;
#[path = "../../../crates/core/endpoint/src/relay/message.rs"]
mod message;

use message::RelayMessage;
use skybridge_endpoint::RtcSignal;
use skybridge_fuzz::Tap;

pub const SDP: &str = "v=0\r\nm=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\na=mid:0\r\n\
                       a=candidate:1 1 udp 2130706431 192.0.2.7 5000 typ host\r\n\
                       a=candidate:2 1 udp 2130706431 0b1c.local 5001 typ host\r\n\
                       a=candidate:3 1 udp 1694498815 2001:db8::7 5002 typ srflx\r\n";

const NOTICES: [&str; 4] = [
    r#"{"type":"welcome","room":"7","peer":true,"embedded":false,
        "iceServers":[{"urls":["turn:a.example"],"username":"a","credential":"b"}]}"#,
    r#"{"type":"peerJoined"}"#,
    r#"{"type":"mark","token":"a-b_1"}"#,
    r#"{"type":"refused","reason":"expired","message":"No \u001b[2J"}"#,
];

pub fn notice(variant: usize, tap: &Tap) -> bool {
    let notice = RelayMessage::parse(&tap.pass_text(NOTICES[variant]));
    match &notice {
        Some(RelayMessage::Mark { token }) => {
            if let Some(ack) = message::ack(token) {
                let ack: serde_json::Value = serde_json::from_str(&ack).unwrap();
                assert_eq!(ack["token"], *token);
            }
        }
        Some(RelayMessage::Refused { reason, message }) => {
            let shown = message::refusal(reason, message, true).message;
            assert!(!shown.contains(char::is_control), "{shown:?} is not safe to print");
        }
        _ => {}
    }
    notice.is_some()
}

pub fn candidates(_: usize, tap: &Tap) -> bool {
    let sift = |signal| addresses::sift(signal, &mut 2);
    let sifted = sift(RtcSignal::Description { sdp: tap.pass_text(SDP) }).unwrap();
    assert_eq!(sift(sifted.clone()), Some(sifted), "a candidate slipped through");

    let candidate = tap.pass_text("candidate:1 1 udp 9 ::ffff:192.0.2.7 5000 typ host");
    sift(RtcSignal::Candidate { candidate, mid: "0".into() }).is_some()
        && addresses::dialable(&tap.pass_text("[2001:db8::7]:5000")).is_some()
}
