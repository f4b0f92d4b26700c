//! Transfers with the same top-level names, in one folder.

use super::memory::{Body, Memory, noise};
use super::pair::Pair;
use crate::*;

const SIZE: usize = 4 << 20;

fn peer(name: &str, pairing: Option<&str>) -> Peer {
    Peer { name: name.into(), pairing: pairing.map(String::from) }
}

/// Every such folder has the same `LICENSE`, down to its time.
fn project(seed: u64, place: Option<&'static str>) -> Memory {
    let mut source = Memory::with_files(&[("d/LICENSE", "MIT")]);
    (0..seed).for_each(|_| source.write_file("d/a", format!("by {seed}")));
    source.write_file("d/big", noise(seed, SIZE));
    source.place = place;
    source
}

fn start(source: Memory, store: Memory, peer: Peer) -> Pair {
    let config = SenderConfig { bytes_per_second: Some(2 << 20), ..SenderConfig::default() };
    let mut pair = Pair::configured(source, store, config);
    pair.receiver.introduce(peer);
    pair
}

fn interrupt(source: &Memory, store: Memory, peer: Peer) -> Memory {
    let mut pair = start(source.clone(), store, peer);
    pair.run_until_written(SIZE / 2 + 10_000);
    pair.store
}

fn resume(source: &Memory, store: Memory, peer: Peer) -> Memory {
    let mut pair = start(source.clone(), store, peer);
    assert!(pair.run().unwrap().transferred_bytes <= SIZE as u64 / 2);
    assert!(pair.plan.resumes);
    pair.store
}

fn staging_folders(store: &Memory) -> Vec<String> {
    let is_staging =
        |path: &&String| path.starts_with(names::STAGING_PREFIX) && !path.contains('/');
    store.nodes.keys().filter(is_staging).cloned().collect()
}

#[test]
fn one_senders_unfinished_transfer_never_counts_as_anothers() {
    let (alice, bob) = (peer("pc", Some("alice")), peer("pc", Some("bob")));
    let by_code = peer("pc", None);
    for ((first, one), (second, other)) in [
        ((project(1, Some("x")), alice.clone()), (project(2, Some("x")), bob.clone())),
        ((project(1, Some("x")), alice.clone()), (project(1, Some("x")), bob)),
        ((project(1, Some("x")), alice.clone()), (project(2, Some("y")), alice)),
        ((project(1, Some("x")), by_code.clone()), (project(2, Some("y")), by_code.clone())),
        ((project(1, Some("x")), by_code.clone()), (project(2, Some("x")), peer("mac", None))),
        ((project(1, Some("x")), by_code.clone()), (project(1, Some("y")), peer("mac", None))),
        ((project(1, None), by_code.clone()), (project(2, None), by_code)),
    ] {
        let store = interrupt(&first, Memory::default(), one.clone());
        let mut pair = start(second.clone(), store.clone(), other);
        pair.run().unwrap();
        assert_eq!((pair.plan.resumes, pair.plan.conflicts.len()), (false, 1));
        assert!(store.tree().iter().all(|(path, body)| pair.store.tree()[path] == *body));
        assert!(pair.store.tree()["d (1)/big"] == second.tree()["d/big"]);

        let store = resume(&first, pair.store, one);
        assert!(store.tree()["d/big"] == first.tree()["d/big"]);
        assert_eq!(store.paths().len(), 8);
    }
}

#[test]
fn files_of_one_name_resume_in_any_order_and_under_any_number() {
    let sources = [1, 2, 3].map(|seed| {
        let mut source = Memory::default();
        source.write_file("big.bin", noise(seed, SIZE - seed as usize));
        source
    });
    let mut store = Memory::default();
    for source in &sources {
        store = interrupt(source, store, Peer::default());
    }
    for (at, name) in [(0, "big.bin"), (2, "big (1).bin"), (1, "big (2).bin")] {
        store = resume(&sources[at], store, Peer::default());
        assert!(store.tree()[name] == sources[at].tree()["big.bin"]);
    }
    assert_eq!(store.paths().len(), 3);
}

#[test]
fn a_transfer_that_is_still_running_is_not_joined() {
    let source = project(1, Some("x"));
    let mut store = interrupt(&source, Memory::default(), Peer::default());
    store.busy.extend(staging_folders(&store));
    let mut pair = start(source, store, Peer::default());
    assert_eq!(pair.run().unwrap().transferred_bytes, SIZE as u64 + 7);
    assert_eq!(pair.store.text("d (1)/a"), "by 1");
    assert_eq!(staging_folders(&pair.store).len(), 1);
}

#[test]
fn a_folder_that_appears_after_the_survey_is_never_merged_into_even_on_a_resume() {
    let source = project(1, Some("x"));
    let mut pair = start(source.clone(), Memory::default(), Peer::default());
    pair.run_until(|pair| !staging_folders(&pair.store).is_empty()).unwrap();
    pair.store.write_file("d/theirs", "theirs");
    pair.run_until_written(SIZE / 2 + 10_000);
    let store = resume(&source, pair.store, Peer::default());
    assert_eq!(store.paths(), ["d", "d (1)", "d (1)/LICENSE", "d (1)/a", "d (1)/big", "d/theirs"]);
}

#[test]
fn a_folder_that_has_taken_the_place_of_the_unfinished_one_is_not_merged_into() {
    let source = project(1, Some("x"));
    let mut store = interrupt(&source, Memory::default(), Peer::default());
    store.nodes.retain(|path, _| !path.starts_with('d'));
    store.write_file("d/theirs", "theirs");
    let mut pair = start(source, store, Peer::default());
    assert!(pair.run().unwrap().transferred_bytes <= SIZE as u64 / 2);
    assert_eq!(pair.plan.conflicts.len(), 1);
    assert_eq!(
        pair.store.paths(),
        ["d", "d (1)", "d (1)/LICENSE", "d (1)/a", "d (1)/big", "d/theirs"]
    );
}

#[test]
fn what_a_killed_stream_left_is_cleared_by_the_next() {
    let mut source = Memory::default();
    source.put("dump", Body::Stream(noise(1, SIZE)));
    let store = interrupt(&source, Memory::default(), peer("a", Some("a")));
    let mut pair = start(source, store, peer("b", Some("b")));
    assert_eq!(pair.run().unwrap().transferred_bytes, SIZE as u64);
    assert_eq!((pair.plan.resumes, pair.store.paths()), (false, vec!["dump"]));
}
