use std::iter::from_fn;
use std::net::IpAddr;
use std::rc::Rc;
use std::time::Duration;

use skybridge_base::Result;
use skybridge_crypto::Rng;
use skybridge_crypto::provider::RustCrypto;
use skybridge_onion::{Hop, HopConfig, Publication, Seed, TunnelOutput};

use crate::cast::{self, START};
use crate::{assert_limit, capped, padded};

fn start(change: impl FnOnce(&mut HopConfig)) -> Result<Hop> {
    let mut config = cast::config(0, false);
    change(&mut config);
    Hop::new(&config, &Seed([1; 32].into()), Rc::new(RustCrypto), &[2; 32].into())
}

fn publish(hops: usize, days: usize) -> Result<Publication> {
    let files: Vec<_> = cast::hops(hops).iter().map(|hop| ("a".into(), hop.descriptor())).collect();
    cast::publisher(1).publish(START, &files, days as u32, &mut Rng::new(&[0; 32].into()))
}

#[test]
fn a_hops_settings() {
    assert_limit(16, "at most 16", |count| {
        start(|config| config.exits = (0..count).map(cast::address).collect())
    });
    assert_limit(100_000, "limit of circuits", |count| {
        start(|config| config.max_circuits = Some(count as u32))
    });
    assert_limit(255, "not a web address", |length| {
        start(|config| config.address = padded("http://", length))
    });
}

#[test]
fn a_list_of_hops() {
    assert_limit(100, "at most 100", |hops| publish(hops, 1));
    assert_limit(365, "365 days", |days| publish(3, days));
}

#[test]
fn a_list_that_a_client_fetches() {
    let list = publish(3, 1).unwrap().list;
    assert_limit(256 << 10, "not a list of hops", |length| {
        let mut tunnel = cast::client("hops.txt", 0).open(START, cast::ROOM)?;
        tunnel.fetched(START, Ok((list.clone() + &" ".repeat(length - list.len())).as_bytes()));
        match from_fn(|| tunnel.poll(START)).last().unwrap() {
            TunnelOutput::Dial { .. } => Ok(()),
            TunnelOutput::Failed { failure } => Err(failure),
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn circuits_in_all_and_from_one_address() {
    capped(|| {
        let hop = start(|config| config.max_circuits = Some(4)).unwrap();
        let admit = |address: &str| hop.admit(START, address.parse().unwrap());
        let first = [admit("2001:db8::1").unwrap(), admit("2001:db8::2").unwrap()];
        assert!(admit("2001:db8::3").is_none());
        let second = [admit("192.0.2.1").unwrap(), admit("192.0.2.2").unwrap()];
        assert!(admit("192.0.2.3").is_none() && admit("::1").is_none());
        drop((first, second));
        assert!(admit("2001:db8::3").is_some());
    });
}

#[test]
fn new_circuits_a_second() {
    let hop = start(|_| {}).unwrap();
    let admitted = |second, caller: fn(u8) -> IpAddr| {
        let now = START + Duration::from_secs(second);
        capped(|| (0..250).filter(|&index| hop.admit(now, caller(index)).is_some()).count())
    };
    assert_eq!(admitted(1, |_| [192, 0, 2, 1].into()), 50);
    assert_eq!(admitted(2, |index| [192, 0, 2, index].into()), 200);
    assert_eq!(admitted(3, |_| [127, 0, 0, 1].into()), 200);
}

#[test]
fn a_rooms_address() {
    let client = cast::client("hops.txt", 0);
    assert_limit(3000, "could list", |length| client.open(START, &padded(cast::ROOM, length)));
}
