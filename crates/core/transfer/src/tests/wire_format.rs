//! Released peers speak these bytes, so they never change.

use crate::wire::*;

const FROM_SENDER: [&str; 4] = [
    "818200830102626869",
    "818201818187016161020323056162",
    "818202828185010283030405582007070707070707070707070707070707070707070707070707070707070707076178f5",
    "81820380",
];
const FROM_RECEIVER: [&str; 5] = [
    "8182008181820102",
    "818201818401f5f402",
    "8182028181820158200707070707070707070707070707070707070707070707070707070707070707",
    "81820383010203",
    "818204818701020304050607",
];

fn assert_fixtures<T>(messages: &[T], fixtures: &[&str])
where
    T: minicbor::Encode<()> + for<'a> minicbor::Decode<'a, ()> + PartialEq + std::fmt::Debug,
{
    assert_eq!(
        messages.iter().map(|message| hex::encode(encode(message))).collect::<Vec<_>>(),
        fixtures
    );
    for (message, fixture) in messages.iter().zip(fixtures) {
        assert_eq!(decode::<T>(&hex::decode(fixture).unwrap()).unwrap().as_ref(), Some(message));
    }
}

#[test]
fn a_sender_speaks_version_1() {
    let (modified, note) = (Some(-4), Some("b".into()));
    let entry = Entry {
        parent: Some(1),
        name: "a".into(),
        kind: Kind::Link,
        size: 3,
        modified,
        mode: Some(5),
        note,
    };
    let start = Some(Start { offset: 3, size: 4, modified: Some(5) });
    let segment = Segment {
        entry: 1,
        length: 2,
        start,
        digest: Some([7; 32].into()),
        abandon: Some("x".into()),
    };
    let messages = [
        FromSender::Offer { version: 1, entries: 2, text: Some("hi".into()), origin: None },
        FromSender::Entries(vec![entry]),
        FromSender::Block { segments: vec![segment], zstd: true },
        FromSender::End,
    ];
    assert_fixtures(&messages, &FROM_SENDER);
}

#[test]
fn a_receiver_speaks_version_1() {
    let outcome = Outcome {
        files: 1,
        bytes: 2,
        transferred: 3,
        wire_bytes: 4,
        skipped: 5,
        left_out: 6,
        withheld: 7,
    };
    let messages = [
        FromReceiver::Exceptions(vec![Exception { entry: 1, held: Some(2) }]),
        FromReceiver::Accept(Terms {
            version: 1,
            zstd: true,
            exact_sizes: false,
            bytes_per_second: Some(2),
            outside_links: None,
        }),
        FromReceiver::Proofs(vec![Proof { entry: 1, digest: Some([7; 32].into()) }]),
        FromReceiver::Progress { bytes: 1, total: Some(2), transferred: 3 },
        FromReceiver::Done(outcome),
    ];
    assert_fixtures(&messages, &FROM_RECEIVER);
}

#[test]
fn what_was_added_since_follows_the_fields_and_messages_of_version_1() {
    let origin = Some([7; 32].into());
    let offer = FromSender::Offer { version: 1, entries: 2, text: None, origin };
    assert_fixtures(&[offer], &[&format!("818200840102f65820{}", "07".repeat(32))]);
    assert_fixtures(&[FromSender::Targets(vec![(1, "a".into())])], &["818204818182016161"]);
    let remark = Remark { verdict: Some(Verdict::Renamed), path: "a".into(), detail: "b".into() };
    let terms = Terms { version: 1, outside_links: Some(true), ..Terms::default() };
    assert_fixtures(
        &[FromReceiver::Remarks(vec![remark]), FromReceiver::Accept(terms)],
        &["8182058181830061616162", "818201818501f4f4f6f5"],
    );
}

#[test]
fn a_later_versions_messages_and_fields_are_passed_over() {
    let read = |bytes| decode::<FromSender>(&hex::decode(bytes).unwrap()).unwrap();
    assert_eq!(read("8182178101"), None);
    assert_eq!(
        read("818200850201f6f66178"),
        Some(FromSender::Offer { version: 2, entries: 1, text: None, origin: None })
    );
}
