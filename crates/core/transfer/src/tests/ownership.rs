//! What a resume may replace, and what it may not.

use super::memory::{Memory, noise};
use super::pair::{FOLDER, Pair};
use crate::*;

const SIZE: usize = 4 << 20;

/// Stopped with the small files in place, and half of `d/sub/z` written.
fn stopped(store: Memory, traits: StoreTraits, choice: ConflictChoice) -> Pair {
    let mut source = Memory::with_files(&[("d/a", "one"), ("d/b", "two"), ("d/e/c", "three")]);
    source.write_file("d/sub/z", noise(1, SIZE));
    source.place = Some("here");
    let config = SenderConfig { bytes_per_second: Some(2 << 20), ..SenderConfig::default() };
    let mut pair = Pair { traits, choice: Some(choice), ..Pair::configured(source, store, config) };
    pair.run_until_written(SIZE / 2 + 1000);
    assert_eq!(pair.store.text("d/e/c"), "three");
    pair.again()
}

fn stopped_plainly() -> Pair {
    stopped(Memory::default(), FOLDER, ConflictChoice::KeepBoth)
}

#[test]
fn what_the_source_no_longer_has_stays() {
    for choice in [ConflictChoice::KeepBoth, ConflictChoice::Skip, ConflictChoice::Overwrite] {
        let mut pair = stopped(Memory::default(), FOLDER, choice);
        pair.source.nodes.retain(|path, _| path == "d" || path.starts_with("d/sub"));
        assert!(pair.run().unwrap().transferred_bytes <= SIZE as u64 / 2);
        assert_eq!(pair.store.paths(), ["d", "d/a", "d/b", "d/e", "d/e/c", "d/sub", "d/sub/z"]);
    }
}

#[test]
fn a_file_that_is_edited_while_its_new_version_arrives_stays() {
    let source = Memory::with_files(&[("a", "new"), ("same", "same")]);
    let store = Memory::with_files(&[("a", "old"), ("same", "same")]);
    let mut pair = Pair { choice: Some(ConflictChoice::Overwrite), ..Pair::new(source, store) };
    pair.run_until(|pair| {
        pair.received.progress.iter().any(|(_, it)| it.checked_bytes > 0)
            || pair.store.paths().len() > 4
    })
    .unwrap();
    // Neither its size nor its time gives it away.
    let modified = pair.store.node("a").modified;
    pair.store.write_file("a", "own");
    pair.store.node("a").modified = modified;
    pair.store.write_file("same", "mine");
    let edited_at = pair.store.node("same").modified;
    pair.run().unwrap();
    assert_eq!(["a", "a (1)", "same"].map(|path| pair.store.text(path)), ["own", "new", "mine"]);
    assert_eq!(pair.store.node("same").modified, edited_at);
}

#[test]
fn overwriting_on_a_resume_spares_what_the_user_has_edited() {
    let mut pair = stopped(Memory::default(), FOLDER, ConflictChoice::Overwrite);
    pair.store.write_file("d/a", "own");
    ["d/a", "d/b"].iter().for_each(|path| pair.source.write_file(path, "new"));
    pair.run().unwrap();
    assert_eq!(["d/a", "d/a (1)", "d/b"].map(|path| pair.store.text(path)), ["own", "new", "new"]);
}

#[test]
fn a_saved_file_keeps_the_mode_that_its_user_gave_it() {
    let mut pair = stopped_plainly();
    pair.store.node("d/a").mode = 0o600;
    pair.run().unwrap();
    assert_eq!(pair.store.node("d/a").mode, 0o600);
}

#[test]
fn a_run_that_finishes_while_the_user_is_asked_is_not_written_over() {
    let mut late = stopped_plainly();
    late.run_until(|pair| pair.plan.resumes).unwrap();
    let mut early = Pair::new(late.source.clone(), late.store.clone());
    early.run().unwrap();
    late.store.nodes = early.store.nodes;
    late.run().unwrap();
    assert_eq!(["d/a", "d (1)/a"].map(|path| late.store.text(path)), ["one"; 2]);
    assert_eq!(late.store.paths().len(), 2 * late.source.paths().len());
}

#[test]
fn without_times_a_resume_keeps_edits_and_repeats_nothing() {
    let traits = StoreTraits { times: false, ..FOLDER };
    let mut pair = stopped(Memory::default(), traits, ConflictChoice::KeepBoth);
    pair.store.write_file("d/a", "own");
    pair.store.write_file("d/b", "own");
    pair.source.nodes.remove("d/b");
    pair.run().unwrap();
    assert_eq!(["d/a", "d/b", "d/a (1)"].map(|path| pair.store.text(path)), ["own", "own", "one"]);
    assert_eq!(pair.received.noticed(NoticeKind::Renamed), ["d/a"]);
}

#[test]
fn a_resumed_file_gets_the_mode_that_it_has_now() {
    let mut pair = stopped_plainly();
    pair.source.node("d/sub/z").mode = 0o700;
    pair.run().unwrap();
    assert_eq!(pair.store.node("d/sub/z").mode, 0o700);
}

#[test]
fn two_names_for_one_file_do_not_both_replace_it() {
    let source = Memory::with_files(&[("README", "upper"), ("readme", "lower")]);
    let mut store = Memory::with_files(&[("README", "old")]);
    store.aliases.insert("readme".into(), "README".into());
    let mut pair = Pair { choice: Some(ConflictChoice::Overwrite), ..Pair::new(source, store) };
    pair.run().unwrap();
    assert_eq!(pair.store.paths(), ["README", "readme (1)"]);
}

#[test]
fn invisible_characters_hide_neither_a_dot_nor_the_staging_name() {
    let files = [("\u{200c}.bashrc", "x"), ("d/.sky\u{200c}bridge-partial-1", "x")];
    let mut pair = Pair::new(Memory::with_files(&files), Memory::default());
    pair.run().unwrap();
    assert_eq!(pair.store.paths(), ["d", "d/_.sky\u{200c}bridge-partial-1"]);
}
