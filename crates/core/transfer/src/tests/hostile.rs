//! One real side against a mock that says what an honest peer never would.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skybridge_base::{FailureCode, Service, StreamId, Streams};

use super::memory::{Body, Memory, noise};
use super::pair::Pair;
use crate::wire::{self, *};
use crate::*;

pub fn entry(parent: Option<u32>, name: &str, kind: Kind) -> Entry {
    Entry { parent, name: name.into(), kind, size: 3, modified: None, mode: None, note: None }
}

fn link(parent: Option<u32>, name: &str, target: &str) -> Entry {
    Entry { note: Some(target.into()), ..entry(parent, name, Kind::Link) }
}

pub fn say(pair: &mut Pair, message: &FromSender) {
    pair.wire.send(StreamId::TransferData, wire::encode(message));
}

pub fn offer(entries: Vec<Entry>, store: Memory) -> Pair {
    let mut pair = Pair { sender: None, ..Pair::new(Memory::default(), store) };
    say(
        &mut pair,
        &FromSender::Offer {
            version: VERSION,
            entries: entries.len() as u32,
            text: None,
            origin: None,
        },
    );
    say(&mut pair, &FromSender::Entries(entries));
    pair
}

fn whole(bytes: &[u8]) -> Segment {
    Segment {
        entry: 0,
        length: bytes.len() as u32,
        start: Some(Start { offset: 0, size: 3, modified: None }),
        digest: Some((*blake3::hash(bytes).as_bytes()).into()),
        abandon: None,
    }
}

/// Offers one file of three bytes, and sends this block for it.
fn deliver(segments: Vec<Segment>, zstd: bool, payload: &[u8]) -> Option<FailureCode> {
    let mut pair = offer(vec![entry(None, "a", Kind::File)], Memory::default());
    say(&mut pair, &FromSender::Block { segments, zstd });
    if !payload.is_empty() {
        pair.wire.send(StreamId::TransferData, payload.to_vec());
    }
    say(&mut pair, &FromSender::End);
    let code = pair.run().err().map(|failure| failure.code);
    assert_eq!(pair.store.nodes.contains_key("a"), code.is_none());
    code
}

#[test]
fn a_name_that_could_leave_the_folder_is_refused_before_the_store_is_touched() {
    let long = "x".repeat(limits::MAX_NAME_BYTES + 1);
    for name in [
        "../x",
        "a/../../x",
        "/tmp/x",
        "C:\\x",
        "..\\x",
        "\\\\host\\x",
        "",
        ".",
        "..",
        "a\0b",
        &long,
    ] {
        for parent in [None, Some(0)] {
            let mut pair = offer(
                vec![entry(None, "d", Kind::Folder), entry(parent, name, Kind::File)],
                Memory::default(),
            );
            assert_eq!(pair.run().unwrap_err().code, FailureCode::ProtocolViolation, "{name}");
            assert!(pair.received.offer.is_none() && pair.requests.is_empty());
        }
    }
}

#[test]
fn nothing_can_lie_inside_a_link_or_a_file() {
    for parent in [link(Some(0), "d", "."), entry(Some(0), "d", Kind::File)] {
        let entries =
            vec![entry(None, "top", Kind::Folder), parent, entry(Some(1), "x", Kind::File)];
        assert_eq!(
            offer(entries, Memory::default()).run().unwrap_err().code,
            FailureCode::ProtocolViolation
        );
    }
    let own_parent = vec![entry(Some(0), "d", Kind::Folder)];
    assert!(offer(own_parent, Memory::default()).run().is_err());
}

#[test]
fn the_receiver_judges_links_for_itself() {
    let top = entry(None, "top", Kind::Folder);
    let twin = entry(Some(0), "d", Kind::Folder);
    let entries = vec![
        top,
        link(None, "bare", "top"),
        link(Some(0), "out", "../.."),
        link(Some(0), "d", "."),
        twin,
    ];
    let mut pair = offer(entries, Memory::default());
    say(&mut pair, &FromSender::End);
    assert_eq!(pair.run().unwrap().left_out, 2);
    assert_eq!(pair.store.paths(), ["top", "top/d", "top/d (1)"]);
    assert_eq!(pair.store.tree()["top/d (1)"], &Body::Folder);
}

#[test]
fn an_offer_past_a_limit_is_refused_at_once() {
    let mut pair = Pair { sender: None, ..Pair::new(Memory::default(), Memory::default()) };
    say(
        &mut pair,
        &FromSender::Offer { version: VERSION, entries: u32::MAX, text: None, origin: None },
    );
    assert_eq!(pair.run().unwrap_err().code, FailureCode::LimitExceeded);

    let huge = Entry { size: u64::MAX, ..entry(None, "a", Kind::File) };
    assert_eq!(
        offer(vec![huge], Memory::default()).run().unwrap_err().code,
        FailureCode::LimitExceeded
    );
}

#[test]
fn a_file_is_saved_only_if_it_is_what_was_announced() {
    let start = |offset, size| Some(Start { offset, size, modified: None });
    assert_eq!(deliver(vec![whole(b"abc")], false, b"abc"), None);
    assert_eq!(deliver(vec![whole(b"abc")], false, b"abd"), Some(FailureCode::RecordAltered));
    let violations: [(Vec<Segment>, &[u8]); 9] = [
        (vec![], b""),
        (vec![whole(b"ab")], b"ab"),
        (vec![whole(b"abcd")], b"abcd"),
        (vec![whole(b"abc")], b"abcd"),
        (vec![whole(b"abc"), whole(b"abc")], b"abcabc"),
        (vec![Segment { entry: 1, ..whole(b"abc") }], b"abc"),
        (vec![Segment { digest: None, ..whole(b"abc") }], b"abc"),
        (vec![Segment { start: start(2, 3), ..whole(b"c") }], b"c"),
        (vec![Segment { start: start(0, 1 << 40), ..whole(b"abc") }], b"abc"),
    ];
    for (segments, payload) in violations {
        assert_eq!(deliver(segments, false, payload), Some(FailureCode::ProtocolViolation));
    }
}

#[test]
fn a_compression_bomb_is_refused() {
    let bomb = zstd::bulk::compress(&vec![0; 64 << 20], 1).unwrap();
    for length in [3, 64 << 20] {
        let segment = Segment { length, ..whole(b"abc") };
        assert_eq!(deliver(vec![segment], true, &bomb), Some(FailureCode::ProtocolViolation));
    }
}

#[test]
fn a_sender_believes_no_answer_that_does_not_fit_its_offer() {
    let exception = |entry, held| FromReceiver::Exceptions(vec![Exception { entry, held }]);
    let from_the_future = FromReceiver::Accept(Terms { version: VERSION + 1, ..Terms::default() });
    for answer in [
        exception(1, None),
        exception(0, Some(4)),
        from_the_future,
        FromReceiver::Done(Outcome::default()),
    ] {
        let mut pair = Pair::new(Memory::with_files(&[("a", "abc")]), Memory::default());
        pair.run_until(|pair| pair.received.offer.is_some()).unwrap();
        pair.wire.send(StreamId::TransferControl, wire::encode(&answer));
        let failure = pair.sender.unwrap().advance(pair.wire.now, &mut pair.wire).unwrap_err();
        assert_eq!(failure.code, FailureCode::ProtocolViolation);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn no_altered_message_causes_a_panic_or_a_wrong_file(
        damage in prop::collection::vec((0..30_usize, any::<prop::sample::Index>(), 1..=255_u8), 1..4),
    ) {
        let mut source = Memory::with_files(&[("d/a", "same"), ("d/e/b", &"b".repeat(400))]);
        source.write_file("d/c", noise(1, 40));
        source.put("d/e/link", Body::Link("../a".into()));
        let mut pair = Pair::new(source, Memory::with_files(&[("d/a", "same")]));
        pair.choice = Some(ConflictChoice::Overwrite);
        pair.wire.delay = std::time::Duration::from_millis(1);
        for step in 0.. {
            for (_, place, flip) in damage.iter().filter(|(at, ..)| *at == step) {
                let mut bytes: Vec<_> = pair.wire.queues.values_mut().flatten().flat_map(|(_, bytes)| bytes).collect();
                if !bytes.is_empty() {
                    **place.get_mut(&mut bytes) ^= flip;
                }
            }
            if !matches!(pair.step(), Ok(true)) {
                break;
            }
        }
        for (path, body) in pair.store.tree() {
            if matches!(body, Body::File(_)) && !path.starts_with(names::STAGING_PREFIX) {
                prop_assert!(pair.source.tree().values().any(|sent| *sent == body));
            }
        }
    }
}
