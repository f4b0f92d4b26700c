//! What is beyond a rate waits in its stream, so these tests count what is left unread.

use skybridge_base::{MAX_MESSAGE, Service, StreamId, Streams, Time};
use skybridge_desktop::{Host, HostConfig, HostInput};

use crate::capped;
use crate::desktop::pair::Pair;
use crate::desktop::words;

/// A peer that speaks on one stream, and takes whatever it is sent.
pub struct OneStream {
    id: StreamId,
    unread: Vec<Vec<u8>>,
}

impl OneStream {
    pub fn holding(id: StreamId, message: Vec<u8>, copies: usize) -> Self {
        Self { id, unread: vec![message; copies] }
    }

    /// Holds these, `times` over.
    pub fn repeating(id: StreamId, messages: &[Vec<u8>], times: usize) -> Self {
        let backwards = messages.iter().rev().cycle();
        Self { id, unread: backwards.take(times * messages.len()).cloned().collect() }
    }

    /// How many messages are unread at the start of a period, at its end, and after it.
    pub fn left_by(mut self, mut service: impl Service, period_ms: u64) -> [usize; 3] {
        [0, period_ms - 1, period_ms].map(|millis| {
            service.advance(Time(1000 + millis), &mut self).unwrap();
            self.unread.len()
        })
    }
}

impl Streams for OneStream {
    fn room(&self, _: StreamId) -> usize {
        MAX_MESSAGE
    }

    fn send(&mut self, _: StreamId, _: Vec<u8>) {}

    fn receive(&mut self, stream: StreamId) -> Option<Vec<u8>> {
        if stream == self.id { self.unread.pop() } else { None }
    }
}

#[test]
fn a_viewers_messages() {
    let left = |count: usize| {
        let unknown_kind = vec![200];
        OneStream::holding(StreamId::DesktopInput, unknown_kind, count)
            .left_by(Host::new(HostConfig::default()), 100)
    };
    assert_eq!(capped(|| [400, 401].map(left)), [[0, 0, 0], [1, 1, 0]]);
}

fn left_of_input(message: Vec<u8>, count: usize) -> [usize; 3] {
    OneStream::holding(StreamId::DesktopInput, message, count).left_by(Pair::sharing().host, 100)
}

#[test]
fn an_action_counts_beside_its_message() {
    let left = |count| left_of_input(vec![4, b'a', 0, 0, 0], count);
    assert_eq!(capped(|| [200, 201].map(left)), [[0, 0, 0], [1, 1, 0]]);
}

/// The second message is the 400th thing, or the 401st.
#[test]
fn each_notch_of_a_wheel_counts() {
    let left = |notches: usize| left_of_input(words(7, &[200 * 120, (notches - 200) * 120]), 2);
    assert_eq!(capped(|| [398, 399].map(left)), [[0, 0, 0], [1, 1, 0]]);
}

#[test]
fn cursors() {
    let left = |count: usize| {
        let mut pair = Pair::greeted(HostConfig::default());
        pair.tell_host(HostInput::Admit { control: true, clipboard: false, files: false });
        let pixel = zstd::bulk::compress(&[0; 4], 1).unwrap();
        let cursor = [words(5, &[1, 1, 0, 0]), pixel].concat();
        OneStream::holding(StreamId::DesktopScreen, cursor, count).left_by(pair.viewer, 100)
    };
    assert_eq!(capped(|| [16, 17].map(left)), [[0, 0, 0], [1, 1, 0]]);
}
