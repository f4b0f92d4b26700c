//! The length in bytes of each kind of desktop message.

use skybridge_base::{Service, StreamId, Time, cbor};
use skybridge_desktop::*;

use crate::desktop::{compressed, words};
use crate::desktop_rates::OneStream;
use crate::video::viewer_reads;
use crate::{assert_limit, padded};

/// A message whose body, which `encode` makes around one long name, is `length` bytes.
fn message(kind: u8, length: usize, encode: impl Fn(String) -> Vec<u8>) -> Vec<u8> {
    let overhead = encode(padded("", length)).len() - length;
    let body = encode(padded("", length - overhead));
    assert_eq!(body.len(), length);
    [vec![kind], body].concat()
}

#[test]
fn a_greeting() {
    assert_limit(4096, "oversized desktop greeting", |length| {
        // A map from zero to a list of one feature.
        let greeting =
            message(0, length, |name| [vec![0xa1, 0, 0x81], cbor::encode(&name)].concat());
        let mut stream = OneStream::holding(StreamId::DesktopScreen, greeting, 1);
        Viewer::new(ViewerConfig::default()).advance(Time(0), &mut stream)
    });
}

#[test]
fn a_layout() {
    assert_limit(4096, "oversized list of monitors", |length| {
        viewer_reads([message(10, length, |name| {
            let monitors = vec![Monitor { name, area: ScreenRect::default() }];
            cbor::encode(&DisplayLayout { monitors, ..DisplayLayout::default() })
        })])
    });
}

#[test]
fn an_allowance() {
    assert_limit(256 << 10, "oversized list of offered files", |length| {
        let allowance = message(0, length, |name| {
            cbor::encode(&Allowance { offered: vec![name], ..Allowance::default() })
        });
        let mut stream = OneStream::holding(StreamId::DesktopExchange, allowance, 1);
        Exchange::for_viewer().advance(Time(0), &mut stream)
    });
}

#[test]
fn a_message_when_expanded() {
    let pixels = |width: usize, height: usize| {
        [words(1, &[0, 0, width, height]), vec![0; width * height * 3]].concat()
    };
    let copies = words(0, &[0, 0, 1, 1, 0, 0]).repeat(2);
    let steps = [pixels(416, 420), pixels(28, 1), copies].concat();
    assert_limit(512 << 10, "expands beyond", |length| {
        let content = [steps.clone(), vec![0; length - steps.len()]].concat();
        viewer_reads([compressed(vec![4], &content)])
    });
}

#[test]
fn a_packet_of_sound() {
    assert_limit(1276, "sound packet", |length| {
        let packet = [vec![65], vec![0; length]].concat();
        let mut stream = OneStream::holding(StreamId::DesktopSound, packet, 1);
        Viewer::new(ViewerConfig::default()).advance(Time(0), &mut stream)
    });
}
