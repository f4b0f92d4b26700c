//! What the sender is told of names that did not simply arrive.

use skybridge_base::FailureCode;

use super::memory::{Body, Memory};
use super::pair::Pair;
use crate::*;

#[test]
fn the_sender_is_told_each_final_name_once() {
    let source = Memory::with_files(&[("report.pdf", "new"), ("d/a:b", "x"), ("plain", "x")]);
    let store = Memory::with_files(&[("report.pdf", "old"), ("d", "a file")]);
    let mut pair = Pair::new(source, store);
    pair.traits.names = NameRules::Windows;
    pair.run_until_written(1);
    pair.store.write_file("report (1).pdf", "quicker");
    assert_eq!(pair.run().unwrap().failure, None);
    for report in [pair.sent, pair.received] {
        let mut told: Vec<_> = report.notices.iter().map(|it| (&*it.path, &*it.detail)).collect();
        told.sort_unstable();
        assert_eq!(told, [("d", "d (1)"), ("d/a:b", "a_b"), ("report.pdf", "report (2).pdf")]);
    }
}

#[test]
fn the_sender_is_told_what_was_skipped_or_withheld() {
    let source = Memory::with_files(&[("a", "new"), (".b", "new")]);
    let mut pair = Pair::new(source, Memory::with_files(&[("a", "old")]));
    pair.choice = Some(ConflictChoice::Skip);
    assert_eq!(pair.run().unwrap().failure.unwrap().code, FailureCode::Declined);
    assert_eq!(pair.sent.noticed(NoticeKind::Skipped), ["a"]);
    assert_eq!(pair.sent.noticed(NoticeKind::LeftOut), [".b"]);
}

#[test]
fn a_receiver_that_leaves_a_link_out_never_learns_its_target() {
    let mut source = Memory::default();
    source.put("d/out", Body::Link("/home/private".into()));
    let mut pair = Pair::new(source, Memory::default());
    pair.wire.delay = std::time::Duration::from_millis(1);
    let mut seen = Vec::new();
    while pair.step().unwrap() {
        seen.extend(pair.wire.queues.values().flatten().flat_map(|(_, bytes)| bytes.clone()));
    }
    let seen = String::from_utf8_lossy(&seen);
    assert!(pair.is_done() && seen.contains("out") && !seen.contains("private"));
}

#[test]
fn a_link_that_leads_out_is_left_out_unless_either_side_has_chosen() {
    let run = |links, outside_links| {
        let mut source = Memory::default();
        source.put("d/out", Body::Link("/etc/../x".into()));
        let config = SenderConfig { links, ..SenderConfig::default() };
        let mut pair = Pair::configured(source, Memory::default(), config);
        pair.receiver = Receiver::new(ReceiverConfig { outside_links, ..Default::default() });
        (pair.run().unwrap().failure, pair.store.nodes.remove("d/out").map(|node| node.body))
    };
    let (failure, saved) = run(None, false);
    assert!(failure.unwrap().message.contains("No file arrived") && saved.is_none());
    assert_eq!(run(None, true), (None, Some(Body::Link("/etc/../x".into()))));
    for links in [LinkPolicy::Keep, LinkPolicy::Skip] {
        assert_eq!(run(Some(links), false), (None, None));
    }
}
