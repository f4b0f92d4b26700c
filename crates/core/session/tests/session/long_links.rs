//! Pacing and the choice of path, over links with a delay and a rate.

use std::time::Duration;

use skybridge_base::{StreamId, Streams};
use skybridge_session::{LinkId, Path};

use crate::pair::{DIRECT, Pair, RELAY};

/// Rates are in bytes a millisecond, which is kB/s.
pub fn shape(pair: &mut Pair, link: LinkId, round_trip: u64, rate: f64) {
    let pipe = pair.pipe(link);
    (pipe.delay, pipe.rate) = (Duration::from_millis(round_trip / 2), Some(rate));
}

fn rivals(round_trip: u64, relay_rate: f64, direct_rate: f64) -> Pair {
    let mut pair = Pair::new();
    pair.connect(DIRECT, Path::Webrtc);
    shape(&mut pair, RELAY, round_trip, relay_rate);
    shape(&mut pair, DIRECT, round_trip, direct_rate);
    pair
}

fn fill_and_step(pair: &mut Pair) {
    while pair.ends[0].session.room(StreamId::TransferData) > 0 {
        pair.send(0, vec![0; 16_000]);
    }
    pair.run(1);
}

/// Keeps the bulk stream full. Returns the rate reached and each path taken.
fn flood(pair: &mut Pair, millis: u64) -> (f64, Vec<Path>) {
    let (mut received, mut paths) = (0, Vec::new());
    for _ in 0..millis {
        fill_and_step(pair);
        pair.ends.iter_mut().for_each(|end| end.sent.clear());
        received += pair.received(1).iter().map(Vec::len).sum::<usize>();
        paths.extend(pair.ends[0].session.data_path());
    }
    paths.dedup();
    (received as f64 / millis as f64, paths)
}

#[test]
fn the_window_fills_a_link_of_any_length() {
    for (round_trip, rate) in [(2, 8000.0), (50, 8000.0), (300, 6000.0), (600, 100.0)] {
        let mut pair = Pair::new();
        shape(&mut pair, RELAY, round_trip, rate);
        flood(&mut pair, 2000);
        let (reached, _) = flood(&mut pair, 3000);
        assert!(reached > 0.9 * rate, "{reached} of {rate} at {round_trip} ms");
        assert!(pair.ends.iter().all(|end| end.session.is_answering()));
    }
}

#[test]
fn auto_reaches_most_of_the_better_path_and_both_sides_agree_on_it() {
    for (relay_rate, direct_rate, best) in
        [(4000.0, 300.0, Path::Relay), (300.0, 4000.0, Path::Webrtc)]
    {
        let mut pair = rivals(50, relay_rate, direct_rate);
        let (reached, _) = flood(&mut pair, 10_000);
        assert!(reached > 0.8 * 4000.0, "{reached} over {best}");
        assert!(pair.ends.iter().all(|end| end.session.data_path() == Some(best)));
    }
}

#[test]
fn a_relay_that_is_barely_faster_is_tried_ever_less_often() {
    let mut pair = rivals(50, 550.0, 500.0);
    let (_, paths) = flood(&mut pair, 100_000);
    assert_eq!(paths.last(), Some(&Path::Webrtc));
    assert_eq!(
        paths.iter().filter(|path| **path == Path::Relay).count(),
        4,
        "the start and 3 turns"
    );
}

#[test]
fn a_winner_that_collapses_is_left_within_seconds() {
    let mut pair = rivals(50, 1500.0, 3000.0);
    flood(&mut pair, 4000);
    shape(&mut pair, DIRECT, 50, 200.0);
    assert_eq!(flood(&mut pair, 3000).1, [Path::Webrtc, Path::Relay]);
}

#[test]
fn direct_tcp_meets_the_relay_only_in_a_long_transfer() {
    let mut pair = Pair::new();
    pair.connect(DIRECT, Path::Tcp);
    shape(&mut pair, RELAY, 50, 1000.0);
    shape(&mut pair, DIRECT, 50, 300.0);
    assert_eq!(flood(&mut pair, 15_000).1, [Path::Relay, Path::Tcp]);
    assert_eq!(flood(&mut pair, 10_000).1, [Path::Tcp, Path::Relay]);
}

#[test]
fn a_nearby_data_channel_meets_the_relay_and_nearby_tcp_does_not() {
    let mut pair = rivals(2, 4000.0, 1000.0);
    assert_eq!(flood(&mut pair, 3000).1, [Path::Relay, Path::Webrtc, Path::Relay]);

    let mut pair = over_tcp(2, 100.0);
    assert_eq!(flood(&mut pair, 25_000).1, [Path::Tcp]);
}

#[test]
fn a_short_transfer_on_a_local_network_is_spared_a_distant_relay() {
    let mut pair = rivals(2, 100.0, 1000.0);
    shape(&mut pair, RELAY, 40, 100.0);
    pair.run(100);
    assert_eq!(flood(&mut pair, 4500).1, [Path::Webrtc]);
    assert_eq!(flood(&mut pair, 2000).1, [Path::Webrtc, Path::Relay, Path::Webrtc]);
}

fn over_tcp(round_trip: u64, rate: f64) -> Pair {
    let mut pair = Pair::new();
    pair.connect(DIRECT, Path::Tcp);
    shape(&mut pair, DIRECT, round_trip, rate);
    pair.run(3 * round_trip);
    pair
}

/// How much the sender can give a receiver that has stopped reading.
fn credit(pair: &mut Pair) -> usize {
    for _ in 0..1000 {
        fill_and_step(pair);
    }
    pair.received(1).iter().map(Vec::len).sum()
}

#[test]
fn credit_grows_to_fill_a_long_tcp_link_and_only_then() {
    let mut pair = over_tcp(800, 10_000.0);
    flood(&mut pair, 7000);
    let (reached, _) = flood(&mut pair, 2000);
    assert!(reached > 9000.0, "{reached}, where the first credit allows 5,243");
    assert!((8 << 20..28 << 20).contains(&credit(&mut pair)));

    let mut pair = over_tcp(2, 20_000.0);
    flood(&mut pair, 500);
    assert!(credit(&mut pair) <= (4 << 20) + 16_000);
}

#[test]
fn a_key_press_does_not_wait_behind_a_file() {
    let mut pair = Pair::new();
    shape(&mut pair, RELAY, 20, 2500.0);
    let mut reached = 0.0;
    for _ in 0..30 {
        pair.ends[0].session.send(StreamId::DesktopInput, vec![1]);
        flood(&mut pair, 10 + 25);
        assert_eq!(pair.ends[1].session.receive(StreamId::DesktopInput), Some(vec![1]));
        reached = flood(&mut pair, 200).0;
    }
    assert!(reached > 0.85 * 2500.0, "{reached}");
}
