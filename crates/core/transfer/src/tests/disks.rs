//! Disks that fill up, or refuse names.

use skybridge_base::FailureCode;

use super::memory::{Body, Memory, noise};
use super::pair::Pair;
use crate::*;

const TOTAL: u64 = 100_000_000;
const RESERVE: usize = 5_000_000;

fn onto_disk(body: Body, free: usize) -> Pair {
    let mut source = Memory::default();
    source.put("data", body);
    let mut pair = Pair::new(source, Memory::default());
    pair.store.room = Some(free);
    pair.traits.space = Some(StoreSpace { free: free as u64, total: TOTAL });
    pair
}

#[test]
fn a_file_must_leave_the_reserve_free() {
    let file = || Body::File(noise(1, 1_000_000));
    assert_eq!(onto_disk(file(), RESERVE + 1_001_000).run().unwrap().files, 1);
    let mut pair = onto_disk(file(), RESERVE + 999_999);
    assert_eq!(pair.run().unwrap_err().code, FailureCode::DiskFull);
    assert!(pair.store.paths().is_empty());
}

#[test]
fn a_stream_stops_at_the_reserve_and_its_remains_are_disposable() {
    let mut pair = onto_disk(Body::Stream(noise(1, 8 << 20)), RESERVE + 2_000_000);
    let is_claim = |request: &StoreRequest| {
        matches!(request, StoreRequest::Apply { steps }
            if matches!(steps[..], [StoreStep::Claim { disposable: true, .. }]))
    };
    pair.run_until(|pair| pair.requests.iter().any(is_claim)).unwrap();
    assert_eq!(pair.run().unwrap_err().code, FailureCode::DiskFull);
    assert!((RESERVE..RESERVE + 100_000).contains(&pair.store.room.unwrap()));
}

#[test]
fn room_that_another_program_takes_is_noticed() {
    let mut pair = onto_disk(Body::File(noise(1, 8 << 20)), 20_000_000);
    pair.run_until_written(1_000_000);
    pair.store.room = Some(RESERVE + 2_000_000);
    assert_eq!(pair.run().unwrap_err().code, FailureCode::DiskFull);
    assert!(pair.store.room.unwrap() >= RESERVE);
}

#[test]
fn a_name_that_the_disk_refuses_is_changed_and_resumes_so() {
    let files = [("d/b 10:30.txt", "1"), ("d/b 10_30.txt", "2"), ("d/q?/x.lnk", "3"), ("d/é", "4")];
    let mut source = Memory::with_files(&files);
    source.write_file("d/q?/z", noise(1, 4 << 20));
    let config = SenderConfig { bytes_per_second: Some(2 << 20), ..SenderConfig::default() };
    let mut pair = Pair::configured(source, Memory::default(), config);
    pair.store.refuses =
        Some(|path| path.contains([':', '?']) || path.ends_with(".lnk") || !path.is_ascii());
    pair.run_until_written(3 << 20);

    let mut pair = pair.again();
    assert!(pair.run().unwrap().transferred_bytes < 2 << 20);
    let saved = ["d/b 10_30 (1).txt", "d/b 10_30.txt", "d/q_/x.lnk_", "d/%C3%A9"];
    assert_eq!(saved.map(|path| pair.store.text(path)), ["1", "2", "3", "4"]);
    assert_eq!(pair.store.paths().len(), 7);
    assert_eq!(pair.sent.noticed(NoticeKind::Renamed).len(), 4);
}

#[test]
fn a_long_name_is_shortened_for_a_disk_that_refuses_it_and_links_follow_it() {
    let long = "é".repeat(75) + ".txt";
    let mut source = Memory::with_files(&[(&format!("d/e/{long}"), "1")]);
    source.put("d/f/link", Body::Link(format!("../e/{long}")));
    let mut pair = Pair::new(source, Memory::default());
    pair.store.refuses = Some(|path| path.split('/').any(|name| name.len() > 143));
    assert_eq!(pair.run().unwrap().failure, None);
    let Body::Link(target) = pair.store.tree()["d/f/link"] else { panic!("not a link") };
    assert!(target.starts_with("../e/é") && target.ends_with(".txt"));
    assert_eq!(pair.store.text(&target.replace("..", "d")), "1");
}

#[test]
fn a_disk_that_refuses_every_name_ends_the_transfer() {
    let mut pair = Pair::new(Memory::with_files(&[("a", "a")]), Memory::default());
    pair.store.refuses = Some(|_| true);
    assert!(pair.run().unwrap_err().message.contains("refuses a, under any name"));
}
