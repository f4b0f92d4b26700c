use skybridge_base::FailureCode;

use super::memory::{Body, Memory, noise};
use super::pair::Pair;
use crate::*;

fn meet(choice: ConflictChoice) -> (Pair, TransferSummary) {
    let mut source =
        Memory::with_files(&[("a.tar.gz", "new"), ("d/differs", "new"), ("d/e/added", "new")]);
    let mut store =
        Memory::with_files(&[("a.tar.gz", "old"), ("d/differs", "old"), ("d/mine", "old")]);
    source.write_file("d/same", noise(1, 600_000));
    store.write_file("d/same", noise(1, 600_000));
    let mut pair = Pair { choice: Some(choice), ..Pair::new(source, store) };
    let summary = pair.run().unwrap();
    let conflicts: Vec<_> =
        pair.plan.conflicts.iter().map(|found| (&*found.name, found.merges)).collect();
    assert_eq!(conflicts, [("a.tar.gz", false), ("d", true)]);
    assert_eq!(pair.store.text("d/mine"), "old");
    (pair, summary)
}

#[test]
fn keeping_both_touches_nothing_that_exists() {
    let (Pair { store, received, .. }, _) = meet(ConflictChoice::KeepBoth);
    assert_eq!([store.text("a.tar.gz"), store.text("d/differs")], ["old"; 2]);
    assert_eq!([store.text("a (1).tar.gz"), store.text("d (1)/differs")], ["new"; 2]);
    assert!(!store.nodes.contains_key("d/e"));
    assert_eq!(received.noticed(NoticeKind::Renamed), ["d", "a.tar.gz"]);
}

#[test]
fn skipping_adds_only_what_is_missing() {
    let (Pair { store, received, .. }, summary) = meet(ConflictChoice::Skip);
    assert_eq!([store.text("a.tar.gz"), store.text("d/differs")], ["old"; 2]);
    assert_eq!(store.text("d/e/added"), "new");
    assert_eq!((summary.files, summary.skipped, summary.transferred_bytes), (1, 3, 3));
    assert_eq!(
        received.progress.last().unwrap().1.check_total,
        0,
        "nothing is read without consent"
    );
}

#[test]
fn overwriting_moves_only_what_differs() {
    let (Pair { store, .. }, summary) = meet(ConflictChoice::Overwrite);
    assert_eq!(
        [store.text("a.tar.gz"), store.text("d/differs"), store.text("d/e/added")],
        ["new"; 3]
    );
    assert_eq!((summary.files, summary.bytes, summary.transferred_bytes), (4, 600_009, 9));
}

#[test]
fn a_numbered_name_avoids_both_what_exists_and_what_is_offered() {
    let source = Memory::with_files(&[("a", "new"), ("a (1)", "new 1")]);
    let mut pair = Pair::new(source, Memory::with_files(&[("a", "old"), ("a (2)", "old 2")]));
    pair.run().unwrap();
    assert_eq!(
        ["a", "a (1)", "a (2)", "a (3)"].map(|path| pair.store.text(path)),
        ["old", "new 1", "old 2", "new"]
    );
}

#[test]
fn a_file_that_appears_during_the_transfer_is_not_replaced() {
    let mut pair = Pair::new(Memory::with_files(&[("a", "new")]), Memory::default());
    pair.run_until_written(3);
    pair.store.write_file("a", "mine");
    pair.run().unwrap();
    assert_eq!([pair.store.text("a"), pair.store.text("a (1)")], ["mine", "new"]);
}

#[test]
fn dotfiles_need_their_own_consent() {
    let files = [("photo.jpg", "p"), (".ssh/authorized_keys", "k"), (".bashrc", "b")];
    let mut pair =
        Pair::new(Memory::with_files(&files), Memory::with_files(&[(".ssh/id", "mine")]));
    pair.choice = Some(ConflictChoice::Overwrite);
    assert_eq!(pair.run().unwrap().failure.unwrap().code, FailureCode::Declined);
    let offered: Vec<_> =
        pair.received.offer.iter().flat_map(|offer| &offer.items).map(|item| &item.name).collect();
    assert_eq!(offered, [".bashrc", ".ssh", "photo.jpg"]);
    assert_eq!(pair.plan.dotfiles, [".bashrc", ".ssh"]);
    assert_eq!(pair.store.paths(), [".ssh", ".ssh/id", "photo.jpg"]);

    let mut pair = Pair { dotfiles: true, ..pair.again() };
    assert_eq!(pair.run().unwrap().failure, None);
    assert_eq!(pair.store.text(".ssh/authorized_keys"), "k");
}

#[test]
fn nothing_is_written_through_a_link_that_exists() {
    let source = Memory::with_files(&[("d/dir/x", "x"), ("d/file", "f"), ("d/folder", "g")]);
    let mut store = Memory::with_files(&[("elsewhere/kept", "k"), ("d/folder/mine", "m")]);
    store.put("d/dir", Body::Link("../elsewhere".into()));
    store.put("d/file", Body::Link("../elsewhere/kept".into()));
    let mut pair = Pair { choice: Some(ConflictChoice::Overwrite), ..Pair::new(source, store) };
    pair.run().unwrap();

    let paths = ["d/dir (1)/x", "d/file", "d/folder (1)", "d/folder/mine", "elsewhere/kept"];
    assert_eq!(paths.map(|path| pair.store.text(path)), ["x", "f", "g", "m", "k"]);
}
