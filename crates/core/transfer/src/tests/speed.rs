//! What makes a transfer fast, counted in round trips, requests and bytes on a virtual clock.

use std::time::Duration;

use skybridge_base::{StreamId, Streams};

use super::memory::{Body, Memory, noise};
use super::pair::{Pair, transfer};
use crate::*;

fn one_file(bytes: Vec<u8>) -> Memory {
    let mut source = Memory::default();
    source.write_file("file", bytes);
    source
}

#[test]
fn small_files_cost_neither_a_round_trip_nor_a_flush_each() {
    let mut source = Memory::default();
    (0..5000).for_each(|n| source.write_file(&format!("d/{}/{n}", n % 50), noise(n, 1024)));
    let mut pair = Pair::new(source, Memory::default());
    pair.wire.delay = Duration::from_millis(50);
    let start = pair.wire.now;
    pair.run().unwrap();

    assert!(pair.wire.now.since(start) <= Duration::from_millis(300));
    assert!(pair.store.flushes <= 4);
    assert!(pair.store.tree() == pair.source.tree());
}

#[test]
fn a_quarter_of_a_million_entries_travel_in_pages() {
    let mut source = Memory::default();
    (0..250_000).for_each(|n| source.write_file(&format!("d/{n}"), ""));
    let mut pair = Pair::new(source, Memory::default());
    pair.disk_stalled = true;
    pair.run_until(|pair| {
        let mut messages = pair.wire.queues.values().flatten();
        assert!(messages.all(|(_, message)| message.len() < 80_000));
        pair.received.offer.is_some()
    })
    .unwrap();
    assert_eq!(pair.received.offer.unwrap().files, 250_000);
}

#[test]
fn a_huge_file_is_offered_unread_and_a_stalled_disk_stops_the_sender() {
    let mut source = Memory::default();
    source.put("huge", Body::Sparse(1 << 40));
    let config = SenderConfig { no_compression: true, ..SenderConfig::default() };
    let mut pair = Pair::configured(source, Memory::default(), config);
    pair.run_until_written(1);
    pair.disk_stalled = true;
    while pair.step().unwrap() {}

    assert_eq!(pair.received.offer.unwrap().bytes, Some(1 << 40));
    assert_eq!(pair.wire.room(StreamId::TransferData), 0);
    assert!(pair.wire.sent_bytes < 7 << 20);
}

#[test]
fn compression_is_used_where_it_pays() {
    let text = b"All work and no play. ".repeat(100_000);
    let summary = transfer(one_file(noise(1, 2 << 20))).sent.summary.unwrap();
    assert_eq!(summary.wire_bytes, summary.bytes);

    let pair = transfer(one_file([noise(1, 1 << 20), text].concat()));
    assert!(pair.store.tree() == pair.source.tree());
    assert!(pair.sent.summary.unwrap().wire_bytes < 2 << 20);
}

#[test]
fn the_lower_rate_limit_holds_and_progress_comes_five_times_a_second() {
    let config = SenderConfig { bytes_per_second: Some(1_000_000), ..SenderConfig::default() };
    let mut pair = Pair::configured(one_file(noise(1, 500_000)), Memory::default(), config);
    pair.receiver =
        Receiver::new(ReceiverConfig { bytes_per_second: Some(100_000), ..Default::default() });
    let start = pair.wire.now;
    pair.run().unwrap();

    assert!((4800..5200).contains(&pair.wire.now.since(start).as_millis()));
    for report in [pair.sent, pair.received] {
        assert!(report.progress.len() >= 25);
        for [(before, earlier), (after, later)] in report.progress.array_windows() {
            assert!(after.since(*before).as_millis() <= 200 && earlier.bytes <= later.bytes);
        }
    }
}
