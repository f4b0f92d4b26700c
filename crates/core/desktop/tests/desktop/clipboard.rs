use std::time::Duration;

use proptest::prelude::*;
use skybridge_base::{FailureCode, Service, StreamId};
use skybridge_desktop::*;

use crate::exchange_pair::{ExchangePair, HOST, VIEWER};
use crate::pair::seeded;

const SET: ExchangeInput = ExchangeInput::ClipboardSet { succeeded: true };
const SETTLED: ExchangeOutput = ExchangeOutput::ClipSettled { failure: None };

fn sharing() -> ExchangePair {
    ExchangePair::new("control clipboard").without_outputs()
}

fn text(text: &str) -> Clip {
    Clip::Text { text: text.into() }
}

fn png(width: u32, height: u32) -> Clip {
    let start = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
    Clip::Png { bytes: [&start[..], &width.to_be_bytes(), &height.to_be_bytes()].concat() }
}

fn copied(clip: &Clip) -> ExchangeInput {
    ExchangeInput::Copied { clip: clip.clone() }
}

fn set(clip: &Clip) -> ExchangeOutput {
    ExchangeOutput::SetClipboard { clip: clip.clone() }
}

fn start(length: u32, kind: u8) -> Vec<u8> {
    [&[2, 1, 0, 0, 0], &length.to_le_bytes()[..], &[kind]].concat()
}

#[test]
fn a_clip_arrives_exactly_is_settled_once_set_and_does_not_come_back() {
    let clips = [text("日本語 привет 👩‍👩‍👧\r\n\0"), text(""), text(&"é".repeat(1 << 19)), png(4, 4)];
    for (from, to) in [(HOST, VIEWER), (VIEWER, HOST)] {
        let mut pair = sharing();
        for clip in &clips {
            pair.tell(from, copied(clip));
            assert_eq!([pair.take(from), pair.take(to)], [vec![], vec![set(clip)]]);
            pair.tell(to, SET);
            assert_eq!(pair.take(from), [SETTLED]);

            let sent = pair.sent;
            pair.tell(to, copied(clip));
            assert_eq!((pair.take(to), pair.sent), (vec![SETTLED], sent));
        }
    }
}

#[test]
fn a_pasted_clip_that_the_host_copies_again_later_is_no_echo() {
    let (mut pair, clip) = (sharing(), text("x"));
    let terms = PasteTerms { clipboard: true, primary: false, heard: CopyCounts::default() };
    for _ in 0..2 {
        pair.tell(VIEWER, ExchangeInput::Pasted { clip: clip.clone(), terms });
        pair.tell(HOST, SET);
        for (seconds, heard) in [(1, vec![SETTLED]), (1, vec![set(&clip)])] {
            pair.now = pair.now + Duration::from_secs(seconds);
            pair.tell(HOST, copied(&clip));
            assert_eq!(pair.take(VIEWER), heard);
        }
        pair.tell(VIEWER, SET);
    }
}

#[test]
fn a_viewer_sends_a_clip_again_only_if_the_host_may_have_lost_it() {
    let losses: [fn(&mut ExchangePair); 2] = [
        |pair| pair.tell(HOST, ExchangeInput::Cleared),
        |pair| ["clipboard", "control clipboard"].into_iter().for_each(|it| pair.grant(it)),
    ];
    for lose in losses {
        let (mut pair, clip) = (sharing(), text("x"));
        pair.tell(VIEWER, copied(&clip));
        pair.tell(HOST, SET);
        pair.tell(VIEWER, copied(&clip));
        assert_eq!(pair.take(HOST), [set(&clip)]);
        lose(&mut pair);
        pair.tell(VIEWER, copied(&clip));
        assert_eq!(pair.take(HOST).last(), Some(&set(&clip)));
    }
}

fn counted(clipboard: u32, primary: u32) -> ExchangeInput {
    ExchangeInput::Counted { counts: CopyCounts { clipboard, primary } }
}

#[test]
fn a_paste_replaces_only_what_the_viewer_had_heard_of() {
    let (mut pair, heard) = (sharing(), CopyCounts { clipboard: 1, primary: 2 });
    pair.tell(HOST, counted(1, 2));
    assert_eq!(pair.take(VIEWER), [ExchangeOutput::HostCopied { counts: heard }]);
    let terms = PasteTerms { clipboard: true, primary: true, heard };
    pair.tell(VIEWER, ExchangeInput::Pasted { clip: text("x"), terms });
    assert_eq!(pair.take(HOST), [ExchangeOutput::Paste { clip: text("x"), terms }]);
    pair.tell(HOST, SET);
    assert_eq!(pair.take(VIEWER), [SETTLED]);

    let replaced = |terms: PasteTerms, clipboard, primary| {
        Selection::ALL.map(|it| terms.replaces(it, CopyCounts { clipboard, primary }))
    };
    assert_eq!(replaced(terms, 1, 2), [true, true]);
    assert_eq!(replaced(terms, 1, 3), [true, false]);
    assert_eq!(replaced(terms, 2, 2), [false, false]);
    assert_eq!(replaced(PasteTerms { primary: false, ..terms }, 1, 2), [true, false]);
}

#[test]
fn copies_are_counted_to_a_viewer_with_the_grant_even_before_it_has_control() {
    for (grants, is_told) in
        [("clipboard", true), ("control", false), ("view-only clipboard", false)]
    {
        let mut pair = ExchangePair::new(grants).without_outputs();
        pair.tell(HOST, counted(1, 0));
        assert_eq!(pair.take(VIEWER).len(), usize::from(is_told), "{grants}");
    }
}

#[test]
fn a_clip_on_its_way_does_not_arrive_after_a_copy_that_is_not_shared() {
    let mut pair = sharing();
    pair.sides[HOST].handle(pair.now, copied(&text(&"x".repeat(1 << 20)))).unwrap();
    pair.advance(HOST).unwrap();
    pair.tell(HOST, counted(1, 0));
    assert!(matches!(pair.take(VIEWER)[..], [ExchangeOutput::HostCopied { .. }]));
}

#[test]
fn a_newer_clip_replaces_one_that_is_on_its_way() {
    let mut pair = sharing();
    pair.sides[HOST].handle(pair.now, copied(&text(&"x".repeat(1 << 20)))).unwrap();
    pair.advance(HOST).unwrap();
    pair.tell(HOST, copied(&text("new")));
    assert_eq!(pair.take(VIEWER), [set(&text("new"))]);
    assert!(pair.sent[HOST] < 100_000);
}

#[test]
fn a_clip_beyond_the_limits_is_refused_and_both_sides_are_told() {
    for clip in [text(&"x".repeat(MAX_CLIP_BYTES + 1)), png(8193, 8192)] {
        let mut pair = sharing();
        pair.tell(HOST, copied(&clip));
        let [ExchangeOutput::ClipSettled { failure: Some(failure) }] = &pair.take(HOST)[..] else {
            panic!("not refused");
        };
        assert_eq!(failure.code, FailureCode::LimitExceeded);
        assert_eq!(pair.take(VIEWER), [ExchangeOutput::ClipWithheld]);
    }
}

#[test]
fn without_the_grant_and_control_nothing_passes_either_way() {
    let cases = [
        ("control clipboard", true),
        ("", false),
        ("control files", false),
        ("clipboard", false),
        ("view-only control clipboard", false),
    ];
    for (grants, passes) in cases {
        let mut pair = ExchangePair::new(grants);
        pair.forge(HOST, StreamId::DesktopExchange, &[&start(1, 0), b"\x03x"]).unwrap();
        assert_eq!(pair.take(HOST).contains(&set(&text("x"))), passes, "{grants}");
        let sent = pair.sent[HOST];
        pair.tell(HOST, copied(&text("secret")));
        assert_eq!(pair.sent[HOST] > sent, passes, "{grants}");
    }
}

#[test]
fn a_bad_message_ends_the_connection_with_a_reason() {
    let cases: [(&[&[u8]], &str); 8] = [
        (&[&start(MAX_CLIP_BYTES as u32 + 1, 0)], "over 16 MiB"),
        (&[&start(1, 9)], "malformed"),
        (&[&start(1, 0), b"\x03xy"], "more of a clipboard"),
        (&[b"\x03x"], "more of a clipboard"),
        (&[&start(1, 0), b"\x03\xff"], "neither UTF-8"),
        (&[&start(1, 1), b"\x03x"], "modest PNG"),
        (&[b"\x00\xa3\x00\xf5\x01\xf5\x02\x80"], "wrong side"),
        (&[b""], "malformed"),
    ];
    for (messages, reason) in cases {
        let failure = sharing().forge(HOST, StreamId::DesktopExchange, messages).unwrap_err();
        assert_eq!(failure.code, FailureCode::ProtocolViolation);
        assert!(failure.message.contains(reason), "{failure} lacks {reason:?}");
    }
}

#[test]
fn a_flood_of_clips_is_read_one_at_a_time() {
    let mut pair = ExchangePair::new("");
    pair.unread[HOST].insert(StreamId::DesktopExchange, vec![start(0, 0); 10].into());
    for unread in [9, 8] {
        pair.advance(HOST).unwrap();
        assert_eq!(pair.unread[HOST][&StreamId::DesktopExchange].len(), unread);
        pair.now = pair.sides[HOST].deadline().unwrap();
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_messages_cause_a_panic(
        side in 0..2usize,
        stream in prop::sample::select(
            &[StreamId::DesktopExchange, StreamId::TransferData, StreamId::TransferControl][..]
        ),
        messages in prop::collection::vec(prop::collection::vec(0..10u8, 0..11), 0..8),
    ) {
        let messages: Vec<_> = messages.iter().map(Vec::as_slice).collect();
        if let Err(failure) = ExchangePair::new("control clipboard files").forge(side, stream, &messages) {
            prop_assert_eq!(failure.code, FailureCode::ProtocolViolation);
        }
    }
}
