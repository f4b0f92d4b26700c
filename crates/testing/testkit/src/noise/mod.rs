//! Our Noise, snow's and clatter's behind one interface.

mod primitives;
mod with_clatter;
mod with_snow;

use std::fmt;
use std::rc::Rc;

use skybridge_crypto::provider::{RustCrypto, at_once};
use skybridge_crypto::{Kem, Provider, Rng};
use skybridge_handshake::noise::{Handshake, Protocol, StaticKeys, Transport};
use skybridge_handshake::{Role, Suite};

pub use self::with_clatter::clatter;
pub use self::with_snow::snow;

const PROLOGUE: &[u8] = b"prologue";

/// One side of a handshake, which panics if anything is refused.
pub trait Party {
    fn write(&mut self, payload: &[u8]) -> Vec<u8>;
    fn read(&mut self, message: &[u8]) -> Vec<u8>;
    fn is_finished(&self) -> bool;
    fn finish(self: Box<Self>) -> Box<dyn Channel>;
}

/// One side after its handshake.
pub trait Channel {
    fn hash(&self) -> Vec<u8>;
    fn seal(&mut self, plaintext: &[u8]) -> Vec<u8>;
    fn open(&mut self, message: &[u8]) -> Vec<u8>;
}

/// Starts one side of a handshake each time that it is called, from static keys made beforehand.
pub type Starter = Box<dyn FnMut() -> Box<dyn Party>>;

/// The 36 Noise suites with their protocols, on `kem`.
pub fn protocols(kem: Kem) -> impl Iterator<Item = (Suite, Protocol)> {
    Suite::all().filter_map(move |suite| Some((suite, Protocol { kem, ..Protocol::of(suite)? })))
}

/// Every implementation derives the static keys of `owner` from this.
fn seed(owner: Role, kem: Kem) -> Vec<u8> {
    vec![owner as u8 + 1; kem.seed_len()]
}

fn public_key(owner: Role, kem: Kem) -> Vec<u8> {
    at_once(RustCrypto.kem_key(kem, &seed(owner, kem))).unwrap().public().into()
}

pub fn static_keys(provider: &dyn Provider, protocol: &Protocol, role: Role) -> [StaticKeys; 2] {
    [Kem::X25519, protocol.kem].map(|kem| StaticKeys {
        ours: Some(at_once(provider.kem_key(kem, &seed(role, kem))).unwrap()),
        pin: Some(public_key(role.opposite(), kem)),
    })
}

pub fn ours(provider: Rc<dyn Provider>, protocol: Protocol, role: Role) -> Starter {
    let statics = static_keys(&*provider, &protocol, role);
    let mut rng = Rng::new(&[role as u8; 32].into());
    Box::new(move || {
        let handshake = Handshake::new(&protocol, role, PROLOGUE, statics.clone()).unwrap();
        Box::new(Ours { handshake, provider: provider.clone(), rng: rng.fork() })
    })
}

/// Runs a handshake whose every message carries `payload`. Returns those messages.
pub fn converse(parties: &mut [Box<dyn Party>; 2], payload: &[u8]) -> Vec<Vec<u8>> {
    let mut messages = Vec::new();
    while !parties[0].is_finished() {
        let sender = messages.len() % 2;
        let message = parties[sender].write(payload);
        assert_eq!(parties[1 - sender].read(&message), payload);
        messages.push(message);
    }
    messages
}

struct Ours {
    handshake: Handshake,
    provider: Rc<dyn Provider>,
    rng: Rng,
}

impl Party for Ours {
    fn write(&mut self, payload: &[u8]) -> Vec<u8> {
        at_once(self.handshake.write(&*self.provider, &mut self.rng, payload)).unwrap()
    }

    fn read(&mut self, message: &[u8]) -> Vec<u8> {
        at_once(self.handshake.read(message)).unwrap()
    }

    fn is_finished(&self) -> bool {
        self.handshake.is_finished()
    }

    fn finish(self: Box<Self>) -> Box<dyn Channel> {
        Box::new(self.handshake.finish().unwrap())
    }
}

impl Channel for Transport {
    fn hash(&self) -> Vec<u8> {
        self.hash.into()
    }

    fn seal(&mut self, plaintext: &[u8]) -> Vec<u8> {
        self.outbound.encrypt(&[], plaintext).unwrap()
    }

    fn open(&mut self, message: &[u8]) -> Vec<u8> {
        self.inbound.decrypt(&[], message).unwrap()
    }
}

/// Gives a library a buffer that holds any message, and keeps what it wrote.
fn written<E: fmt::Debug>(write: impl FnOnce(&mut [u8]) -> Result<usize, E>) -> Vec<u8> {
    let mut buffer = [0; 4096];
    let len = write(&mut buffer).unwrap();
    buffer[..len].into()
}
