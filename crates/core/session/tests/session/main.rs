#![cfg(test)]

mod algorithms;
mod long_links;
mod loss;
mod pair;

use std::time::Duration;

use pair::{DIRECT, Pair, RELAY};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skybridge_base::{Failure, FailureCode, MAX_MESSAGE, StreamId, Streams};
use skybridge_session::{KeyLimits, Padding, Path};

fn message(index: usize, len: usize) -> Vec<u8> {
    let mut bytes = vec![index as u8; len];
    bytes.iter_mut().step_by(997).enumerate().for_each(|(at, byte)| *byte ^= at as u8);
    bytes
}

#[test]
fn messages_of_every_size_arrive_whole_and_in_order() {
    let mut pair = Pair::new();
    let sizes = [0, 1, 1000, 16_320, 16_321, MAX_MESSAGE, 5];
    let messages: Vec<_> = sizes.into_iter().enumerate().map(|(i, len)| message(i, len)).collect();
    messages.iter().for_each(|bytes| pair.send(0, bytes.clone()));
    pair.run(100);
    assert!(pair.received(1) == messages);
}

#[test]
fn a_message_longer_than_its_window_still_arrives() {
    let mut pair = Pair::new();
    pair.ends[0].session.send(StreamId::Control, message(0, 300_000));
    pair.run(1000);
    assert!(pair.ends[1].session.receive(StreamId::Control) == Some(message(0, 300_000)));
}

#[test]
fn an_unread_stream_stops_its_sender_and_no_other_stream() {
    let mut pair = Pair::new();
    let mut sent = 0;
    for _ in 0..10 {
        while pair.ends[0].session.room(StreamId::TransferData) > 0 {
            pair.send(0, vec![0; 100_000]);
            sent += 100_000;
        }
        pair.run(100);
    }
    assert!((4_000_000..4_500_000).contains(&sent), "{sent}");

    pair.ends[0].session.send(StreamId::DesktopInput, vec![1]);
    pair.run(50);
    assert_eq!(pair.ends[1].session.receive(StreamId::DesktopInput), Some(vec![1]));

    pair.received(1);
    pair.run(100);
    assert!(pair.ends[0].session.room(StreamId::TransferData) > 3_000_000);
}

#[test]
fn data_waits_for_a_path_that_is_allowed() {
    let mut pair = Pair::new();
    pair.ends[0].session.allow_data_on(vec![Path::Webrtc]);
    pair.send(0, vec![1]);
    pair.run(200);
    assert!(pair.received(1).is_empty());

    pair.connect(DIRECT, Path::Webrtc);
    pair.run(50);
    assert_eq!(pair.received(1), [[1]]);
}

#[test]
fn traffic_leaves_a_silent_link_and_nothing_is_lost() {
    let mut pair = Pair::new();
    pair.connect(DIRECT, Path::Webrtc);
    pair.run(50);
    assert_eq!(pair.ends[0].session.data_path(), Some(Path::Webrtc));

    pair.pipe(DIRECT).swallows = true;
    pair.send(0, message(1, 50_000));
    pair.run(5000);
    assert_eq!(pair.ends[0].session.data_path(), Some(Path::Relay));
    assert!(pair.received(1) == [message(1, 50_000)]);

    pair.run(11_000);
    assert_eq!(pair.ends[0].lost_links[0].1.code, FailureCode::Timeout);
}

#[test]
fn a_record_that_is_altered_replayed_dropped_or_reflected_ends_both_sides() {
    for len in [10, 10_000] {
        for fault in ["altered", "replayed", "dropped", "reflected"] {
            let mut pair = Pair::new();
            for index in 0..2 {
                pair.send(0, message(index, len));
                pair.run(2);
            }
            let [backward, forward] = &mut pair.pipe(RELAY).in_flight;
            match fault {
                "altered" => forward[0].1[3] ^= 1,
                "replayed" => forward[1] = forward[0].clone(),
                "dropped" => drop(forward.pop_front()),
                _ => backward.push_back(forward[0].clone()),
            }
            pair.run(200);
            for end in &pair.ends {
                let code = end.failure.as_ref().map(|failure| failure.code);
                assert_eq!((code, end.closed), (Some(FailureCode::RecordAltered), true), "{fault}");
            }
            let expected = match fault {
                "replayed" => 1,
                "reflected" => 2,
                _ => 0,
            };
            assert_eq!(pair.received(1).len(), expected, "{fault}");
        }
    }
}

#[test]
fn an_altered_record_ends_only_its_link_when_there_is_another() {
    let mut pair = Pair::new();
    pair.connect(DIRECT, Path::Webrtc);
    pair.run(50);
    pair.send(0, message(1, 5000));
    pair.run(2);
    pair.pipe(DIRECT).in_flight[1][0].1[0] ^= 1;
    pair.run(10);
    assert_eq!(pair.ends[1].lost_links[0].1.code, FailureCode::RecordAltered);

    pair.cut(DIRECT);
    pair.run(100);
    assert!(pair.received(1) == [message(1, 5000)]);
    assert_eq!(pair.ends[1].failure, None);
}

#[test]
fn a_recorded_link_cannot_be_played_again() {
    let mut pair = Pair::new();
    pair.connect(DIRECT, Path::Webrtc);
    pair.run(50);
    let recording = std::mem::take(&mut pair.ends[0].sent);
    pair.cut(DIRECT);

    let (now, victim) = (pair.now, &mut pair.ends[1].session);
    victim.add_link(now, DIRECT, Path::Webrtc);
    for (_, bytes) in recording.into_iter().filter(|(link, _)| *link == DIRECT) {
        victim.accept(now, DIRECT, bytes);
    }
    assert_eq!(victim.proven_link(Path::Webrtc), None);
    pair.run(50);
    assert_eq!((pair.ends[1].lost_links.len(), &pair.ends[1].failure), (1, &None));
}

#[test]
fn an_orderly_close_delivers_first() {
    let mut pair = Pair::new();
    pair.send(0, message(1, 900_000));
    pair.ends[0].session.finish(pair.now);
    pair.run(200);
    assert!(pair.received(1) == [message(1, 900_000)]);
    assert!(pair.ends[1].peer_finished && pair.ends.iter().all(|end| end.closed));
}

#[test]
fn the_peer_hears_why_as_inert_text() {
    let mut pair = Pair::new();
    pair.ends[0].session.abort(pair.now, &Failure::new(FailureCode::DiskFull, "Full\x1b[2J"));
    pair.run(100);
    let expected = Failure::new(FailureCode::DiskFull, r"The other side stopped: Full\u{1b}[2J");
    assert_eq!(pair.ends[1].failure, Some(expected));
    assert!(pair.ends.iter().all(|end| end.closed));
}

#[test]
fn padded_records_show_only_their_bucket() {
    let mut pair = Pair::with(0, Padding::UpTo64KiB, KeyLimits::default());
    for (index, len) in [1, 300, 5000, 900_000, 900_000].into_iter().enumerate() {
        pair.send(0, message(index, len));
        pair.run(60);
        assert!(pair.received(1) == [message(index, len)]);
    }
    for (_, record) in pair.ends.iter().flat_map(|end| &end.sent) {
        assert!(record.len().is_power_of_two() && (256..=65_536).contains(&record.len()));
    }
}

#[test]
fn rekeying_under_load_neither_stalls_nor_loses() {
    let limits = KeyLimits { records_per_key: 5, root_lifetime: Duration::from_millis(30) };
    let mut pair = Pair::with(1, Padding::Off, limits);
    let mut received = [Vec::new(), Vec::new()];
    for index in 0..1000 {
        for (at, received) in received.iter_mut().enumerate() {
            pair.send(at, message(index, 3000));
            received.extend(pair.received(at));
            // The link's 20 ms and the platforms' jobs: rekeying adds no delay of its own.
            assert!(received.len() + 23 >= index, "stalled at {index}");
        }
        pair.run(1);
    }
    for received in received {
        assert!(received.iter().enumerate().all(|(index, bytes)| *bytes == message(index, 3000)));
    }
    assert!(pair.ends.iter().all(|end| end.epoch >= 7 && end.failure.is_none()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn links_may_come_and_go_while_keys_change(
        seed: u8,
        steps in prop::collection::vec((0..4, 0..120_000usize, 0..40u64), 1..30),
    ) {
        let limits = KeyLimits { records_per_key: 7, root_lifetime: Duration::from_millis(100) };
        let mut pair = Pair::with(seed, Padding::Off, limits);
        let mut sent = [Vec::new(), Vec::new()];
        for (index, (action, len, pause)) in steps.into_iter().enumerate() {
            sent[index % 2].push(message(index, len));
            pair.send(index % 2, message(index, len));
            pair.run(pause);
            match action {
                0 => pair.connect(DIRECT, Path::Webrtc),
                1 => pair.cut(DIRECT),
                2 => pair.connect(RELAY, Path::Relay),
                _ => {}
            }
        }
        pair.run(500);
        prop_assert!(pair.received(1) == sent[0] && pair.received(0) == sent[1]);
    }
}

#[test]
fn typing_costs_one_record_a_key_and_little_besides() {
    const KEYS: usize = 50;
    let mut pair = Pair::new();
    pair.run(100);
    pair.ends[1].sent.clear();
    for _ in 0..KEYS {
        pair.ends[0].session.send(StreamId::DesktopInput, vec![0]);
        pair.run(25);
        assert!(pair.ends[1].session.receive(StreamId::DesktopInput).is_some());
        pair.ends[1].session.send(StreamId::DesktopScreen, vec![0]);
        pair.run(75);
    }
    let sent = &pair.ends[1].sent;
    assert_eq!(sent.len(), KEYS);
    assert!(sent.iter().map(|(_, record)| record.len()).sum::<usize>() <= KEYS * 37);
}
