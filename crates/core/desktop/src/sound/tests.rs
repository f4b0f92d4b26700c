use std::collections::VecDeque;

use skybridge_base::{FailureCode, StreamId, Streams, Time};

use super::*;
use crate::{HostOutput, ViewerOutput};

#[derive(Default)]
struct Link {
    incoming: VecDeque<Vec<u8>>,
    outgoing: VecDeque<Vec<u8>>,
}

impl Streams for Link {
    fn room(&self, _: StreamId) -> usize {
        1
    }

    fn send(&mut self, _: StreamId, message: Vec<u8>) {
        self.outgoing.push_back(message);
    }

    fn receive(&mut self, _: StreamId) -> Option<Vec<u8>> {
        self.incoming.pop_front()
    }
}

#[derive(Default)]
struct Ends {
    sender: SoundSender,
    receiver: SoundReceiver,
    links: [Link; 2],
    switches: Vec<bool>,
    heard: Vec<SoundEvent>,
}

impl Ends {
    fn listening(is_offered: bool) -> Self {
        let mut ends = Self { sender: SoundSender::new(is_offered), ..Self::default() };
        ends.receiver.listen(true);
        (0..2).for_each(|_| ends.step(0, usize::MAX));
        ends
    }

    /// The link carries at most `capacity` messages to the viewer.
    fn step(&mut self, ms: u64, capacity: usize) {
        let [host, viewer] = &mut self.links;
        host.incoming.extend(viewer.outgoing.drain(..));
        if let Some(HostOutput::WantSound { on }) = self.sender.advance(Time(ms), host).unwrap() {
            self.switches.push(on);
        }
        viewer.incoming.extend(std::iter::from_fn(|| host.outgoing.pop_front()).take(capacity));
        for output in self.receiver.advance(Time(ms), viewer).unwrap() {
            if let ViewerOutput::Sound { event } = output {
                self.heard.push(event);
            }
        }
    }
}

fn packet(length: usize) -> SoundEvent {
    SoundEvent::Packet { opus: vec![7; length] }
}

#[test]
fn a_slow_link_loses_packets_and_builds_no_queue() {
    for (one_in, expected) in [(1, 3000), (2, 1500), (50, 60)] {
        let mut ends = Ends::listening(true);
        for tick in 0..3000 {
            ends.sender.take(Time(tick * 20), packet(240));
            ends.step(tick * 20, (tick % one_in == 0).into());
            assert!(ends.links[0].outgoing.len() <= 36, "over 700 ms of sound waits");
        }
        assert!(ends.heard.len() >= expected * 9 / 10, "{} of {expected}", ends.heard.len());
    }
}

#[test]
fn nothing_is_recorded_or_sent_unless_both_ends_want_it() {
    let mut unasked = Ends { sender: SoundSender::new(true), ..Ends::default() };
    let mut refused = Ends::listening(false);
    for ends in [&mut unasked, &mut refused] {
        ends.sender.take(Time(0), packet(1));
        ends.step(0, 0);
        assert!(ends.switches.is_empty() && ends.links[0].outgoing.is_empty());
    }
    assert!(matches!(refused.heard[..], [SoundEvent::Unavailable { .. }]));
}

#[test]
fn a_failure_stops_the_recorder_and_restarts_are_spaced() {
    let mut ends = Ends::listening(true);
    ends.sender.take(Time(0), SoundEvent::Unavailable { reason: "gone\x1b".into() });
    ends.step(0, 1);
    assert!(
        matches!(&ends.heard[..], [SoundEvent::Unavailable { reason }] if !reason.contains('\x1b'))
    );
    ends.receiver.listen(true);
    (1..250).for_each(|ms| ends.step(ms, 1));
    assert_eq!((&ends.switches[..], ends.sender.deadline()), (&[true, false][..], Some(Time(250))));
    ends.step(250, 1);
    assert_eq!(ends.switches, [true, false, true]);
}

#[test]
fn a_flood_is_cut_short_and_a_bad_message_ends_the_connection() {
    let Ends { mut sender, mut receiver, links: [mut host, mut viewer], .. } =
        Ends::listening(true);
    viewer.incoming.extend(vec![packet(1).encode(); 1000]);
    assert_eq!(receiver.advance(Time(0), &mut viewer).unwrap().len(), 100);

    for bad in [vec![], packet(0).encode(), packet(MAX_PACKET + 1).encode()] {
        viewer.incoming.push_back(bad);
        let failure = receiver.advance(Time(0), &mut viewer).unwrap_err();
        assert_eq!(failure.code, FailureCode::ProtocolViolation);
    }
    for bad in [vec![65], vec![65, 1, 1], Request::Heard.encode()] {
        host.incoming.push_back(bad);
        let failure = sender.advance(Time(0), &mut host).unwrap_err();
        assert_eq!(failure.code, FailureCode::ProtocolViolation);
    }
}
