//! The rests and the cuts of the clipboard and of offered files.

use skybridge_base::{Failure, FailureCode, StreamId, cbor};
use skybridge_desktop::*;

use crate::desktop::exchange_pair::{ExchangePair, HOST, VIEWER};
use crate::desktop_rates::OneStream;
use crate::{assert_cut, capped};

fn host() -> Exchange {
    Exchange::for_host(&HostConfig::default())
}

#[test]
fn the_rest_after_a_message() {
    let allowed = [vec![0], cbor::encode(&Allowance::default())].concat();
    let (fetch, withheld) = (vec![1, 0, 0, 0, 0], vec![6]);
    let empty_clip = [vec![2], vec![0; 9]].concat();
    let viewer = Exchange::for_viewer;
    let readers =
        [(viewer(), allowed), (viewer(), withheld), (host(), fetch), (host(), empty_clip)];
    let left = |(reader, message)| {
        OneStream::holding(StreamId::DesktopExchange, message, 2).left_by(reader, 20)
    };
    assert_eq!(capped(|| readers.map(left)), [[1, 1, 0]; 4]);
}

#[test]
fn the_rest_between_incoming_transfers() {
    // The shortest that there is: its end, and an empty map for its outcome.
    let transfers = OneStream::repeating(StreamId::TransferData, &[vec![], vec![0xa0]], 2);
    assert_eq!(capped(|| transfers.left_by(host(), 20)), [2, 2, 0]);
}

#[test]
fn an_offered_name() {
    assert_cut(255, |name| {
        let mut pair = ExchangePair::new("files");
        pair.tell(HOST, ExchangeInput::Offer { names: vec![name] });
        let Some(ExchangeOutput::Allowed { mut allowance }) = pair.take(VIEWER).pop() else {
            panic!("no allowance")
        };
        allowance.offered.remove(0)
    });
}

#[test]
fn a_reason_for_ending_a_transfer() {
    assert_cut(500, |reason| {
        let mut pair = ExchangePair::new("files");
        pair.tell(VIEWER, ExchangeInput::Fetch { item: None });
        let failure = Failure::new(FailureCode::Storage, reason);
        pair.tell(HOST, ExchangeInput::Cancel { transfer: 1, failure });
        let Some(ExchangeOutput::Ended { failure, .. }) = pair.take(VIEWER).pop() else {
            panic!("no ending")
        };
        failure.unwrap().message.replace("The other side stopped: ", "")
    });
}
