use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skybridge_base::FailureCode;

use super::memory::{Body, Memory, noise};
use super::pair::Pair;
use crate::*;

const SIZE: usize = 8 << 20;

/// Stopped with `d/a` and `d/b` in place, and half of `d/big` written.
fn interrupted(store: Memory) -> Pair {
    let mut source = Memory::with_files(&[("d/a", "one"), ("d/b", "two")]);
    source.write_file("d/big", noise(1, SIZE));
    source.place = Some("here");
    let config = SenderConfig { bytes_per_second: Some(4 << 20), ..SenderConfig::default() };
    let mut pair = Pair::configured(source, store, config);
    pair.run_until_written(SIZE / 2 + 1000);
    assert!(pair.store.paths().iter().any(|path| path.ends_with("/b")));
    assert!(!pair.store.paths().iter().any(|path| path.ends_with("/big")));
    pair.again()
}

#[test]
fn only_what_is_missing_moves_and_the_check_shows_progress() {
    let mut pair = interrupted(Memory::default());
    assert!(pair.run().unwrap().transferred_bytes <= SIZE as u64 / 2);
    assert_eq!(pair.store.tree(), pair.source.tree());
    assert!(pair.plan.resumes && pair.plan.conflicts.is_empty());
    for report in [pair.sent, pair.received] {
        let (_, last) = report.progress.last().unwrap();
        assert!(last.checked_bytes >= SIZE as u64 / 2 && last.checked_bytes == last.check_total);
    }
}

#[test]
fn a_source_that_has_changed_takes_nothing_away() {
    let mut pair = interrupted(Memory::default());
    let modified = pair.source.node("d/big").modified;
    pair.source.write_file("d/big", noise(2, SIZE));
    pair.source.node("d/big").modified = modified;
    pair.source.nodes.remove("d/a");
    pair.source.put("d/b", Body::Folder);
    pair.source.write_file("d/b/inner", "three");
    pair.choice = Some(ConflictChoice::Overwrite);
    pair.run().unwrap();
    assert_eq!(pair.store.paths(), ["d", "d/a", "d/b", "d/b (1)", "d/b (1)/inner", "d/big"]);
    assert!(pair.store.tree()["d/big"] == pair.source.tree()["d/big"]);
}

#[test]
fn a_saved_file_whose_source_has_changed_is_a_conflict() {
    for (choice, saved) in [
        (
            ConflictChoice::KeepBoth,
            &[("d/a", "one"), ("d/a (1)", "new"), ("d/b (1)", "longer")][..],
        ),
        (ConflictChoice::Skip, &[("d/a", "one"), ("d/b", "two")]),
        (ConflictChoice::Overwrite, &[("d/a", "new"), ("d/b", "longer")]),
    ] {
        let mut pair = Pair { choice: Some(choice), ..interrupted(Memory::default()) };
        pair.source.write_file("d/a", "new");
        pair.source.write_file("d/b", "longer");
        assert!(pair.run().unwrap().transferred_bytes <= SIZE as u64 / 2 + 9);
        assert!(pair.plan.resumes);
        assert_eq!(pair.plan.conflicts, [NameConflict { name: "d".into(), merges: true }]);
        saved.iter().for_each(|(path, text)| assert_eq!(pair.store.text(path), *text));
        assert_eq!(
            pair.store.paths().len(),
            if choice == ConflictChoice::KeepBoth { 6 } else { 4 }
        );
    }
}

#[test]
fn a_rerun_in_which_every_file_has_changed_leaves_no_staging_folder() {
    let mut pair = interrupted(Memory::default());
    ["d/a", "d/b", "d/big"].iter().for_each(|path| pair.source.write_file(path, "changed"));
    pair.choice = Some(ConflictChoice::Overwrite);
    pair.run().unwrap();
    assert_eq!(pair.store.tree(), pair.source.tree());
}

#[test]
fn a_browser_carries_on_whatever_it_makes_of_the_times() {
    for (sends_whole_seconds, keeps_times) in [(true, true), (false, false), (true, false)] {
        let mut pair = interrupted(Memory::default());
        pair.source.place = None;
        pair.traits.times = keeps_times;
        for node in pair.source.nodes.values_mut().filter(|_| sends_whole_seconds) {
            node.modified -= node.modified % 1000;
        }
        assert!(pair.run().unwrap().transferred_bytes <= SIZE as u64 / 2);
        assert!(pair.plan.resumes && pair.plan.conflicts.is_empty());
        assert_eq!(pair.store.tree(), pair.source.tree());
    }
}

#[test]
fn what_the_user_changed_in_between_is_never_lost() {
    let mut pair = interrupted(Memory::default());
    pair.store.write_file("d/a", "own");
    pair.store.write_file("d/b", "own");
    pair.source.nodes.remove("d/b");
    pair.run().unwrap();
    assert_eq!(["d/a", "d/b", "d/a (1)"].map(|path| pair.store.text(path)), ["own", "own", "one"]);
}

#[test]
fn a_transfer_that_kept_both_resumes_under_its_number() {
    let mut pair = interrupted(Memory::with_files(&[("d/a", "own")]));
    assert!(pair.run().unwrap().transferred_bytes <= SIZE as u64 / 2);
    assert_eq!(pair.store.paths(), ["d", "d (1)", "d (1)/a", "d (1)/b", "d (1)/big", "d/a"]);
}

#[test]
fn a_damaged_partial_file_is_sent_again() {
    let mut pair = interrupted(Memory::default());
    for node in pair.store.nodes.values_mut() {
        if let Body::File(bytes) = &mut node.body
            && bytes.len() > SIZE / 4
        {
            bytes[1000] ^= 1;
        }
    }
    assert_eq!(pair.run().unwrap().transferred_bytes, SIZE as u64);
    assert_eq!(pair.store.tree(), pair.source.tree());
}

#[test]
fn a_full_disk_leaves_a_state_that_resumes() {
    let mut source = Memory::default();
    source.write_file("big", noise(1, SIZE));
    let mut pair = Pair::new(source, Memory::default());
    pair.run_until_written(1);
    pair.store.room = Some(SIZE / 2 + 7);
    assert_eq!(pair.run().unwrap_err().code, FailureCode::DiskFull);

    let mut pair = pair.again();
    pair.store.room = None;
    pair.traits.space = Some(StoreSpace { free: SIZE as u64 / 2 + 1000, total: 20_000 });
    assert_eq!(pair.run().unwrap().transferred_bytes, SIZE as u64 / 2 - 7);
    assert_eq!(pair.store.tree(), pair.source.tree());
}

fn change() -> impl Strategy<Value = (String, Option<Body>)> {
    let size = prop_oneof![4 => 0..3000_usize, 1 => 200_000..700_000_usize];
    let body = prop_oneof![
        6 => (0..3_u64, size).prop_map(|(seed, size)| Some(Body::File(noise(seed, size)))),
        1 => Just(Some(Body::Folder)),
        1 => "[a-c]".prop_map(|target| Some(Body::Link(target))),
        2 => Just(None),
    ];
    ("top(/[a-c]){1,3}", body)
}

fn apply(source: &mut Memory, (path, body): (String, Option<Body>)) {
    let is_inside = |inner: &str, outer: &str| inner.starts_with(&format!("{outer}/"));
    source.nodes.retain(|other, node| {
        let is_in_the_way = is_inside(&path, other) && node.body != Body::Folder;
        *other != path && !is_inside(other, &path) && !is_in_the_way
    });
    body.into_iter().for_each(|body| source.put(&path, body));
}

/// Stops partway through the next change to the store, as a killed process would.
fn kill(pair: &mut Pair, fraction: f64) {
    match pair.requests.pop_front() {
        Some(StoreRequest::Apply { mut steps }) => {
            steps.truncate((steps.len() as f64 * fraction) as usize);
            pair.store.store(StoreRequest::Apply { steps }).unwrap();
        }
        Some(StoreRequest::Write { pieces, data }) => {
            pair.store.room = Some((data.len() as f64 * fraction) as usize);
            pair.store.store(StoreRequest::Write { pieces, data }).ok();
            pair.store.room = None;
        }
        _ => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::with_cases(400) })]

    #[test]
    fn any_kills_and_edits_end_with_all_of_the_source_and_nothing_removed(
        first in prop::collection::vec(change(), 1..16),
        rounds in prop::collection::vec((0..45_usize, 0.0..1.0, prop::collection::vec(change(), 0..3)), 1..5),
    ) {
        let mut source = Memory::default();
        source.place = Some("here");
        source.write_file("top/stays", "stays");
        first.into_iter().for_each(|change| apply(&mut source, change));
        let is_edited = rounds.iter().any(|(.., edits)| !edits.is_empty());
        let mut pair = Pair { choice: Some(ConflictChoice::Overwrite), ..Pair::new(source, Memory::default()) };
        let mut named = Vec::new();
        for (steps, fraction, edits) in rounds {
            for _ in 0..steps {
                if pair.requests.front() != Some(&StoreRequest::Apply { steps: vec![StoreStep::Close] }) {
                    pair.step().unwrap();
                }
            }
            kill(&mut pair, fraction);
            named.extend(pair.store.nodes.keys().filter(|path| path.starts_with("top")).cloned());
            edits.into_iter().for_each(|change| apply(&mut pair.source, change));
            pair = pair.again();
        }
        prop_assert_eq!(pair.run().unwrap().failure, None);
        let (stored, sent) = (pair.store.tree(), pair.source.tree());
        prop_assert!(stored.keys().all(|path| path.starts_with("top") && !path.starts_with("top (")));
        prop_assert!(named.iter().all(|path| stored.contains_key(path.as_str())));
        // A file and a folder never take each other's place, so one of them may have a number.
        let unnumbered = |path: &str| path.replace([' ', '(', ')'], "").replace(char::is_numeric, "");
        let is_alike = |stored: &Body, sent: &Body| match stored {
            Body::Link(target) => Body::Link(unnumbered(target)) == *sent,
            _ => stored == sent,
        };
        for (path, body) in &sent {
            prop_assert!(stored.iter().any(|(at, it)| unnumbered(at) == *path && is_alike(it, body)), "{path}");
        }
        prop_assert!(is_edited || stored == sent);
    }
}
