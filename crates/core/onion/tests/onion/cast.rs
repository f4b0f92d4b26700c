//! Hops, and the list of them.

use std::rc::Rc;

use skybridge_base::{Result, Time};
use skybridge_crypto::provider::RustCrypto;
use skybridge_crypto::{Rng, Secret};
use skybridge_onion::{Client, Hop, HopConfig, Publication, Publisher, Seed};

pub const START: Time = Time(1_800_000_000_000);
pub const RELAY: &str = "https://relay.example";
pub const ROOM: &str = "wss://relay.example/v1/rooms/7?token=secret-token";

pub fn address(hop: usize) -> String {
    format!("http://hop{hop}.example")
}

pub fn config(hop: usize, is_exit: bool) -> HopConfig {
    let exits = is_exit.then(|| RELAY.into()).into_iter().collect();
    HopConfig { address: address(hop), exits, directory: "hops.txt".into(), max_circuits: None }
}

pub fn hop(config: &HopConfig, seed: usize) -> Hop {
    let seed = Secret::from([seed as u8; 32]);
    Hop::new(config, &Seed(seed.clone()), Rc::new(RustCrypto), &seed).unwrap()
}

/// The last is the only exit.
pub fn hops(count: usize) -> Vec<Hop> {
    (0..count).map(|index| hop(&config(index, index == count - 1), index)).collect()
}

pub fn publisher(seed: u8) -> Publisher {
    Publisher::new(Rc::new(RustCrypto), &Seed([seed; 32].into())).unwrap()
}

/// For one day.
pub fn publish(publisher: &Publisher, now: Time, hops: &[Hop]) -> Result<Publication> {
    let files: Vec<_> = hops.iter().map(|hop| ("a.hop".into(), hop.descriptor())).collect();
    publisher.publish(now, &files, 1, &mut Rng::new(&[0; 32].into()))
}

pub fn client(via: &str, seed: u8) -> Client {
    Client::new(via, Rc::new(RustCrypto), &[seed; 32].into()).unwrap()
}
