//! A desktop over a data channel that loses packets.

use skybridge_base::{StreamId, Streams};
use skybridge_session::Path;

use crate::long_links::shape;
use crate::pair::{DIRECT, Pair, RELAY};

const ROUND_TRIP: u64 = 50;
const VIEWER: usize = 0;
const HOST: usize = 1;

fn desktop(paths: &[Path]) -> Pair {
    let mut pair = Pair::new();
    pair.connect(DIRECT, Path::Webrtc);
    shape(&mut pair, RELAY, ROUND_TRIP, 1000.0);
    shape(&mut pair, DIRECT, ROUND_TRIP, 1000.0);
    pair.ends.iter_mut().for_each(|end| end.session.allow_data_on(paths.to_vec()));
    pair.run(500);
    key_to_echo(&mut pair);
    pair.run(100);
    pair
}

/// In milliseconds.
fn key_to_echo(pair: &mut Pair) -> u64 {
    let start = pair.now;
    pair.ends[VIEWER].session.send(StreamId::DesktopInput, vec![1]);
    while pair.ends[VIEWER].session.receive(StreamId::DesktopScreen).is_none() {
        pair.run(1);
        while let Some(key) = pair.ends[HOST].session.receive(StreamId::DesktopInput) {
            pair.ends[HOST].session.send(StreamId::DesktopScreen, key);
        }
    }
    pair.now.0 - start.0
}

#[test]
fn a_loss_either_way_costs_two_round_trips_or_one_with_a_spare_link() {
    for (paths, round_trips) in [(&[Path::Webrtc][..], 3), (&[Path::Webrtc, Path::Relay], 2)] {
        for to in [HOST, VIEWER] {
            let mut pair = desktop(paths);
            pair.pipe(DIRECT).loses_next[to] = true;
            let time = key_to_echo(&mut pair);
            let expected = round_trips * ROUND_TRIP..round_trips * ROUND_TRIP + 25;
            assert!(expected.contains(&time), "{time} ms to {to} over {paths:?}");

            pair.run(2000);
            assert_eq!(pair.ends[VIEWER].session.receive(StreamId::DesktopScreen), None);
            assert_eq!(pair.ends[HOST].session.receive(StreamId::DesktopInput), None);
        }
    }
}

#[test]
fn keys_take_the_spare_link_at_once_while_the_channel_is_stuck() {
    let mut pair = desktop(&[Path::Webrtc, Path::Relay]);
    pair.pipe(DIRECT).swallows = true;
    key_to_echo(&mut pair);
    for _ in 0..10 {
        pair.run(100);
        assert!(key_to_echo(&mut pair) < ROUND_TRIP + 5);
    }
}

#[test]
fn a_slow_link_that_loses_nothing_is_not_probed_and_spends_no_relay() {
    let mut pair = desktop(&[Path::Webrtc, Path::Relay]);
    let show = |pair: &mut Pair| {
        pair.ends[HOST].session.send(StreamId::DesktopScreen, vec![0; 300_000]);
        for _ in 0..20 {
            pair.run(20);
            pair.ends[VIEWER].session.send(StreamId::DesktopInput, vec![1]);
        }
        assert!(pair.ends[VIEWER].session.receive(StreamId::DesktopScreen).is_some());
    };
    show(&mut pair);
    pair.ends.iter_mut().for_each(|end| end.sent.clear());
    (0..5).for_each(|_| show(&mut pair));
    assert!(pair.ends.iter().flat_map(|end| &end.sent).all(|(link, _)| *link == DIRECT));
}
