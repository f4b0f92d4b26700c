use std::iter::from_fn;

use skybridge_base::Time;
use skybridge_endpoint::*;
use skybridge_handshake::{Device, Identity, Side, TrustRecord};

use crate::capped;
use crate::puppet::{RELAY, endpoint, sent_by, welcome};

const NOON: Time = Time(12 * 3_600_000);

/// One of a pair, seated in their room, and its link to that room.
fn seated(side: Side, seed: u8) -> (Endpoint<Vec<u8>>, LinkId) {
    let record = TrustRecord::new("peer", Default::default(), [3; 32].into(), side, Time(0)).into();
    let (purpose, meeting) = match side {
        Side::Maker => ("receive", Meeting::Listen { relay: RELAY.into(), record }),
        Side::Joiner => ("send", Meeting::Call { relay: RELAY.into(), record }),
    };
    let mut endpoint = endpoint(purpose, &[], seed);
    endpoint.act_as(&OwnDevice::new(Device::stored(&Identity::new("", [2; 32].into()))));
    endpoint.handle(NOON, Input::Meet { meeting });
    let link = from_fn(|| endpoint.poll(NOON)).find_map(|output| match output {
        Output::Link { command: LinkCommand::DialRelay { link, .. } } => Some(link),
        _ => None,
    });
    endpoint.handle(NOON, Input::Text { link: link.unwrap(), text: welcome(true) });
    (endpoint, link.unwrap())
}

#[test]
fn calls_a_second() {
    let (mut listener, link) = seated(Side::Maker, 0);
    let mut callers = (1..).map(|seed| seated(Side::Joiner, seed).0);
    let is_answered = |millis: u64| {
        let now = Time(NOON.0 + millis);
        listener.accept(now, link, sent_by(&mut callers.next().unwrap(), NOON).remove(0));
        from_fn(|| listener.poll(now))
            .any(|output| matches!(output, Output::Pairing { output: PairingOutput::Call { .. } }))
    };
    let times = [vec![0; 20], vec![0, 999, 1000]].concat();
    let answered = capped(|| Vec::from_iter(times.into_iter().map(is_answered)));
    assert_eq!(answered, [vec![true; 20], vec![false, false, true]].concat());
}
