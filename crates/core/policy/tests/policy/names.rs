//! Names and numbers that scripts, logs and peers rely on.

use serde_json::{from_value, json, to_value};
use skybridge_base::{FailureCode, Time};
use skybridge_crypto::Scheme::{Ed25519, MlDsa65};
use skybridge_policy::{Event, EventKind, Grant, Mode, Offer, Severity, Subject, Suite};

#[test]
fn the_catalogue_is_as_published() {
    let rows = Suite::all().map(|suite| {
        let signature = Offer::from(suite).signature();
        assert_eq!(signature.key_kind().algorithm(), signature.scheme().into());
        assert_eq!(Offer::from(suite).suite(), suite);
        assert_eq!(Suite::from_id(suite.id()), Some(suite));
        assert_eq!(from_value::<Suite>(to_value(suite).unwrap()).unwrap(), suite);
        assert_eq!(format!("{suite} {suite:?}"), [suite.name(); 2].join(" "));
        assert!(
            suite
                .key_exchange()
                .contains(&skybridge_crypto::Algorithm::from(suite.kem()).to_string())
        );
        let properties = (suite.is_post_quantum(), suite.is_forward_secret());
        (suite.name(), suite.id(), signature.scheme(), properties)
    });
    assert_eq!(
        rows.take(4).collect::<Vec<_>>(),
        [
            ("xwing-fs", 0x00f1, MlDsa65, (true, true)),
            ("xwing", 0x0001, MlDsa65, (true, false)),
            ("mlkem768", 0x0101, MlDsa65, (true, false)),
            ("classic", 0x1001, Ed25519, (false, true)),
        ]
    );
}

#[test]
fn the_other_suites_keep_their_numbers_and_no_two_suites_share_one() {
    let id = |name: &str| name.parse::<Suite>().unwrap().id();
    let names = ["pq1024", "pq1024-deoxys", "noise-nn", "noise-xk-pq", "noise-ix-hybrid"];
    assert_eq!(names.map(id), [0x0301, 0x0304, 0x2000, 0x2121, 0x2232]);
    let ids: std::collections::HashSet<_> = Suite::all().map(|it| id(it.name())).collect();
    assert_eq!(ids.len(), 4 + 4 + 36);
}

#[test]
fn flags_parse_by_name_and_anything_else_is_a_usage_error() {
    assert_eq!(
        ["default", "strict", "strict-bootstrap"].map(|it| it.parse::<Mode>().unwrap()),
        Mode::ALL
    );
    assert_eq!(
        ["files", "view", "control", "clipboard"].map(|it| it.parse::<Grant>().unwrap()),
        Grant::ALL
    );
    let text = "\x1b[2J";
    for failure in
        [text.parse::<Mode>().err(), text.parse::<Grant>().err(), text.parse::<Suite>().err()]
    {
        let failure = failure.unwrap();
        assert_eq!(failure.code, FailureCode::Usage);
        assert!(!failure.message.contains('\x1b'));
    }
}

#[test]
fn an_event_keeps_its_json_form() {
    let subject = Subject {
        mode: Mode::StrictBootstrap,
        device_id: Some("ab".into()),
        suite: Some(Suite::XWING),
        fallback: false,
        cooldown_ends: Time(12),
    };
    let event = subject.event(EventKind::HandshakeFailed, Time(5)).because(FailureCode::Timeout);
    let json = json!({
        "type": "handshakeFailed", "severity": "warning", "time": 5, "policy": "strict-bootstrap",
        "fallback": false, "cooldownLeft": 7, "deviceId": "ab", "suite": "xwing", "suiteId": 1,
        "reason": "timeout",
    });
    assert_eq!(to_value(&event).unwrap(), json);
    assert_eq!(from_value::<Event>(json).unwrap(), event);
    assert_eq!(to_value(event.with_detail(7)).unwrap()["detail"], "7");
}

#[test]
fn failures_that_suggest_an_attack_raise_their_own_events() {
    use FailureCode::*;
    let raised = |code| EventKind::for_failure(code).map(|kind| (kind, kind.severity()));
    let negotiation = Some((EventKind::SuiteNegotiationFailed, Severity::Warning));
    assert_eq!(raised(IdentityMismatch), Some((EventKind::IdentityMismatch, Severity::High)));
    assert_eq!(
        raised(SignatureVerificationFailed),
        Some((EventKind::SignatureVerificationFailed, Severity::High))
    );
    assert_eq!([raised(SuiteNotSupported), raised(SuiteNegotiationFailed)], [negotiation; 2]);
    assert_eq!(raised(Timeout), None);
}
