//! The control stream, and the direct paths that are arranged on it.

use skybridge_base::cbor::encode;
use skybridge_endpoint::{LinkCommand, Path, RtcSignal};

use crate::puppet::{Puppet, array, variant};
use crate::{assert_limit, capped, padded};

fn rtc(attempt: usize, signal: &RtcSignal) -> Vec<u8> {
    variant(1, &[encode(&attempt), encode(signal)])
}

fn candidate(index: usize) -> RtcSignal {
    let candidate = format!("candidate:1 1 udp 9 192.0.2.1 {} typ host", 5000 + index);
    RtcSignal::Candidate { candidate, mid: "0".into() }
}

fn tcp(attempt: usize, addresses: usize) -> Vec<u8> {
    let address = |index| format!("192.0.2.1:{}", 5000 + index);
    variant(2, &[encode(&attempt), encode(&Vec::from_iter((0..addresses).map(address)))])
}

/// How many attempts an endpoint makes if each is soon lost, and opens first when `opens` says so.
fn attempts(path: Path, opens: impl Fn(usize) -> bool) -> usize {
    let mut puppet = Puppet::allowing(&path.to_string());
    let link_of = |command| match command {
        LinkCommand::DialRtc { link, .. } => Some(link),
        LinkCommand::ListenTcp { callers, .. } => Some(callers[0]),
        _ => None,
    };
    let mut made = 0;
    while made < 1000
        && let Some(link) = std::mem::take(&mut puppet.commands).into_iter().find_map(link_of)
    {
        made += 1;
        if opens(made) {
            puppet.open(link, path);
        }
        puppet.close(link);
    }
    made
}

#[test]
fn a_control_message() {
    assert_limit(32 << 10, "over 32 KiB", |length| {
        let message = |sdp_length| rtc(1, &RtcSignal::Description { sdp: padded("", sdp_length) });
        let overhead = array(&[message(length)]).len() - length;
        Puppet::allowing("webrtc").say(message(length - overhead))
    });
}

#[test]
fn attempts_of_the_peer() {
    assert_limit(256, "too many", |it| Puppet::allowing("webrtc").say(rtc(it, &candidate(0))));
    assert_limit(32, "too many", |it| Puppet::allowing("tcp").say(tcp(it, 1)));
}

#[test]
fn attempts_of_its_own() {
    assert_eq!(capped(|| [Path::Webrtc, Path::Tcp].map(|it| attempts(it, |_| true))), [256, 32]);
}

/// The loss of a channel that had opened is the first failure of a new row.
#[test]
fn failures_in_a_row() {
    let made = |opening| attempts(Path::Webrtc, |attempt| attempt == opening);
    assert_eq!(capped(|| [3, 4].map(made)), [5, 3]);
}

#[test]
fn candidates() {
    let passed_on = |count| {
        let mut puppet = Puppet::allowing("webrtc");
        (0..count).for_each(|index| puppet.say(rtc(1, &candidate(index))).unwrap());
        puppet.commands.iter().filter(|it| matches!(it, LinkCommand::RtcSignal { .. })).count()
    };
    assert_eq!(capped(|| [32, 33].map(passed_on)), [32, 32]);
}

#[test]
fn addresses_and_callers() {
    let dialled = |count| {
        let mut puppet = Puppet::allowing("tcp");
        puppet.say(tcp(1, count)).unwrap();
        let [LinkCommand::ListenTcp { callers, .. }, dials @ ..] = &puppet.commands[..] else {
            panic!("it does not listen")
        };
        (dials.iter().filter(|it| matches!(it, LinkCommand::DialTcp { .. })).count(), callers.len())
    };
    assert_eq!(capped(|| [8, 9].map(dialled)), [(8, 8); 2]);
}
