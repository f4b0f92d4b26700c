//! Files may outgrow their offer by 64 MiB and a tenth of it. Each side checks that for itself.

use skybridge_base::{Failure, StreamId, Streams};

use super::hostile::{entry, offer, say};
use super::memory::{Body, Memory};
use super::pair::Pair;
use crate::wire::*;

const OFFERED: u64 = 1000;
const LARGEST: u64 = OFFERED + (64 << 20) + 100;

#[test]
fn a_sender_leaves_out_a_file_that_has_grown_further() {
    let failure = |size| {
        let mut source = Memory::default();
        source.put("a", Body::Sparse(OFFERED));
        let mut pair = Pair::new(source, Memory::default());
        pair.run_until(|pair| pair.sent.offer.is_some()).unwrap();
        pair.source.put("a", Body::Sparse(size));
        // A megabyte shows that it is being sent.
        pair.store.room = Some(usize::MAX);
        let is_under_way = |pair: &Pair| pair.store.room < Some(usize::MAX - (1 << 20));
        pair.run_until(|pair| pair.is_done() || is_under_way(pair)).unwrap();
        pair.received.summary.and_then(|summary| summary.failure)
    };
    assert_eq!(failure(LARGEST), None);
    assert!(failure(LARGEST + 1).unwrap().message.contains("a (it changed"));
}

#[test]
fn a_receiver_refuses_a_file_that_has_grown_further() {
    let begin = |size| {
        let file = Entry { size: OFFERED, ..entry(None, "a", Kind::File) };
        let mut pair = offer(vec![file], Memory::default());
        let start = Some(Start { offset: 0, size, modified: None });
        let segments = vec![Segment { length: 1, start, ..Segment::default() }];
        say(&mut pair, &FromSender::Block { segments, zstd: false });
        pair.wire.send(StreamId::TransferData, vec![0]);
        while pair.step()? {}
        assert!(pair.wire.queues[&StreamId::TransferData].is_empty());
        Ok::<_, Failure>(())
    };
    assert_eq!(begin(LARGEST), Ok(()));
    assert!(begin(LARGEST + 1).unwrap_err().message.contains("more than was offered"));
}
