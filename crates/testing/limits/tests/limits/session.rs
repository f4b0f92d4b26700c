#[allow(dead_code)]
#[path = "../../../../core/session/tests/session/pair.rs"]
mod pair;

use std::iter::from_fn;

use pair::{DIRECT, Pair, RELAY};
use skybridge_base::{Result, StreamId, Streams, Time};
use skybridge_crypto::live_secrets;
use skybridge_session::{Direction, Event, Job, JobResult, KeyLimits, Padding, Path, Session};

use crate::{assert_limit, capped};

fn ends() -> [Session<Vec<u8>>; 2] {
    Pair::new().ends.map(|end| end.session)
}

/// Plays a host whose cipher finds `plaintext` in a record. Gives the number of new keys for that.
fn read(session: &mut Session<Vec<u8>>, now: Time, plaintext: &[u8]) -> Result<usize> {
    session.accept(now, RELAY, vec![0; 1024]);
    let mut keys = 0;
    while let Some(event) = session.poll(now) {
        match event {
            Event::Job(Job::SetKey { direction: Direction::Inbound, .. }) => keys += 1,
            Event::Job(Job::Open { link, id, .. }) => {
                let plaintext = Some(plaintext.to_vec());
                session.complete(now, JobResult::Opened { link, id, plaintext });
            }
            Event::Failed(failure) => return Err(failure),
            _ => {}
        }
    }
    Ok(keys)
}

fn responder_reads(now: Time, plaintext: &[u8]) -> Result<usize> {
    let [_, mut responder] = ends();
    read(&mut responder, now, plaintext)
}

/// It takes 64 more of the stream's credit than its length.
fn segment(stream: StreamId, offset: usize, length: usize) -> Vec<u8> {
    let (offset, prefix) = ((offset as u64).to_le_bytes(), (length as u16).to_le_bytes());
    [&[1, stream as u8, 0], &offset[..], &prefix, &vec![0; length]].concat()
}

/// The record in which a new session's initiator offers a new key, if it does at `now`.
fn rekey_offer(now: Time) -> Option<Vec<u8>> {
    let [mut initiator, _] = ends();
    from_fn(|| initiator.poll(now)).find_map(|event| match event {
        Event::Job(Job::Seal { plaintext, .. }) => Some(plaintext),
        _ => None,
    })
}

/// The session has taken a record once it asks its host to open it.
#[test]
fn a_record() {
    assert_limit(256 << 10, "altered", |length| {
        let mut pair = Pair::new();
        pair.send(0, vec![1]);
        pair.run(100);
        let (now, session) = (pair.now, &mut pair.ends[1].session);
        session.accept(now, RELAY, vec![0; length]);
        let verdict = from_fn(|| session.poll(now)).find_map(|event| match event {
            Event::Job(Job::Open { .. }) => Some(Ok(())),
            Event::Failed(failure) => Some(Err(failure)),
            _ => None,
        });
        verdict.unwrap()
    });
}

/// Padding fills the longest record that is sent to exactly what its path allows.
#[test]
fn the_longest_record_that_is_sent() {
    let longest = |path| {
        let mut pair = Pair::with(0, Padding::UpTo256KiB, KeyLimits::default());
        pair.connect(DIRECT, path);
        pair.run(100);
        (0..4).for_each(|_| pair.send(0, vec![0; 1 << 20]));
        pair.run(500);
        assert_eq!(pair.received(1).len(), 4);
        let direct = pair.ends[0].sent.iter().filter(|(link, _)| *link == DIRECT);
        direct.map(|(_, record)| record.len()).max().unwrap()
    };
    assert_eq!(capped(|| [Path::Webrtc, Path::Tcp].map(longest)), [64 << 10, 256 << 10]);
}

#[test]
fn a_segment_and_a_message() {
    const STREAM: StreamId = StreamId::TransferData;
    assert_limit(16_320, "more data", |it| responder_reads(Time(0), &segment(STREAM, 0, it)));
    assert_limit(1 << 20, "over 1 MiB", |length| {
        let [_, mut responder] = ends();
        (0..length.div_ceil(4096)).try_for_each(|index| {
            let part = segment(STREAM, index * (4096 + 64), (length - index * 4096).min(4096));
            read(&mut responder, Time(0), &part).map(drop)
        })
    });
}

#[test]
fn each_streams_credit() {
    for (stream, kib) in StreamId::ALL.into_iter().zip([64, 64, 64, 64, 256, 2048, 256, 4096]) {
        assert_eq!(ends()[0].room(stream), kib << 10);
        assert_limit(kib << 10, "more data", |end| {
            responder_reads(Time(0), &segment(stream, end - 65, 1))
        });
    }
}

#[test]
fn records_under_one_key() {
    let [_, mut responder] = ends();
    let has_new_key = |_: &usize| read(&mut responder, Time(0), &[0]).unwrap() == 1;
    assert_eq!(capped(|| Vec::from_iter((1..=65_537).filter(has_new_key))), [1, 65_537]);
}

#[test]
fn a_rekey_is_offered_after_10_minutes_and_taken_after_one() {
    let [early, due] = capped(|| [599_999, 600_000].map(Time).map(rekey_offer));
    assert_eq!(early, None);
    let [_, mut responder] = ends();
    let room = responder.room(StreamId::Rekey);
    read(&mut responder, Time(59_999), &due.unwrap()).unwrap();
    assert_eq!(responder.room(StreamId::Rekey), room);
    from_fn(|| responder.poll(Time(60_000))).for_each(drop);
    assert!(responder.room(StreamId::Rekey) < room, "it has answered");
}

#[test]
fn the_old_root_is_wiped_30_seconds_after_a_rekey() {
    let mut pair = Pair::new();
    pair.now = Time(599_999);
    for _ in 0..1000 {
        pair.run(u64::from(pair.ends[0].epoch == 0));
    }
    let (rekeyed, initiator) = (pair.now, &mut pair.ends[0].session);
    let secrets_after = |millis| {
        from_fn(|| initiator.poll(Time(rekeyed.0 + millis))).for_each(drop);
        live_secrets()
    };
    let [before, at, beyond] = capped(|| [29_998, 29_999, 30_000].map(secrets_after));
    assert_eq!([at, beyond], [before, before - 1]);
}
