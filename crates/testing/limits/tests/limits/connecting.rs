use std::iter::from_fn;
use std::task::Waker;

use skybridge_base::{Result, Time};
use skybridge_crypto::kem_dem::{Body, MAX_IN_HANDSHAKE, SealedBox};
use skybridge_device::settings::Settings;
use skybridge_endpoint::{Directory, RelayAddress};
use skybridge_handshake::{Code, KeyKind, Negotiation, PublicKeys, Side, Step, TrustRecord};
use skybridge_testkit::Actor;

use crate::{assert_cut, assert_limit, padded};

/// A joiner that has said hello, and is then given `frame`, if any, and polled at `now`.
fn joiner_at(now: Time, frame: Option<Vec<u8>>) -> Result<()> {
    let mut actor = Actor::throwaway("joiner");
    let setup = actor.setup(Waker::noop().clone());
    let mut negotiation = Negotiation::by_code(Side::Joiner, &actor.code, setup, Time(0));
    from_fn(|| negotiation.poll(Time(0))).for_each(drop);
    if let Some(frame) = frame {
        negotiation.receive(now, &frame);
    }
    from_fn(|| negotiation.poll(now)).try_for_each(|step| match step {
        Step::Failed(failure) => Err(failure),
        _ => Ok(()),
    })
}

/// A handshake message that has overtaken others, and so is held unread.
fn early_frame(ahead: usize, length: usize) -> Option<Vec<u8>> {
    Some([vec![5, ahead as u8], vec![0; length]].concat())
}

#[test]
fn a_handshake_frame() {
    assert_limit(32 << 10, "malformed", |length| joiner_at(Time(0), early_frame(1, length)));
    assert_limit(2, "out of turn", |ahead| joiner_at(Time(0), early_frame(ahead, 1)));
}

#[test]
fn the_wait_for_a_handshake_message() {
    assert_limit(29_999, "stalled for 30 s", |millis| joiner_at(Time(millis as u64), None));
}

#[test]
fn a_sealed_box() {
    let decode = |enc, sealed| {
        let body = Body::V2 { sealed: vec![0; sealed] };
        let bytes = SealedBox { suite: 1, enc: vec![0; enc], body }.encode();
        SealedBox::decode(&bytes, MAX_IN_HANDSHAKE)
    };
    assert_limit(4096, "malformed", |length| decode(length, 16));
    assert_limit(64 << 10, "malformed", |length| decode(32, length));
}

#[test]
fn what_a_user_types() {
    assert_limit(4096, "code", |length| Code::parse(&padded("42-maple-orbit-canvas&", length)));
    assert_limit(2048, "not a relay", |length| RelayAddress::parse(&padded("https://", length)));
    assert_limit(64, "1 to 64", |chars| Directory::check_name(&"é".repeat(chars)).map(drop));
    assert_limit(64 << 10, "64 KiB", |length| Settings::parse(padded("#", length).as_bytes()));
}

#[test]
fn a_peers_name() {
    assert_cut(64, |name| {
        let keys = PublicKeys::default();
        TrustRecord::new(&name, keys, [0; 32].into(), Side::Maker, Time(0)).name().into()
    });
}

#[test]
fn pairings() {
    let record = |index: usize| {
        let mut keys = PublicKeys::default();
        keys.insert(KeyKind::Ed25519, &[index as u8; 32]);
        TrustRecord::new(&index.to_string(), keys, [0; 32].into(), Side::Maker, Time(0))
    };
    assert_limit(50, "50 pairings", |count| {
        Directory((1..count).map(record).collect()).admit(record(count))
    });
}
