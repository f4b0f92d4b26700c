use std::rc::Rc;
use std::task::Waker;

use skybridge_crypto::provider::RustCrypto;
use skybridge_crypto::{Provider, kdf};
use skybridge_handshake::certificate::Credential;
use skybridge_handshake::padding::Padding;
use skybridge_handshake::{Code, Device, Identity, Mode, ReplayCache, Setup, Suite, TrustRecord};

use crate::Simulation;

/// A device with its settings and storage. Its name seeds its keys and its randomness.
#[derive(Clone, Debug)]
pub struct Actor {
    pub identity: Identity,
    pub device: Device,
    pub provider: Rc<dyn Provider>,
    pub mode: Mode,
    pub suite: Option<Suite>,
    pub require_proof: bool,
    pub padding: Padding,
    pub credential: Option<Credential>,
    pub replays: ReplayCache,
    pub code: Code,
    /// Of the one device that it is paired with.
    pub record: Option<TrustRecord>,
    /// Makes each connection's randomness differ.
    pub connections: u64,
}

impl Actor {
    pub fn throwaway(name: &str) -> Self {
        Self {
            identity: Identity::new(name, kdf::hash(&[name.as_bytes()]).into()),
            device: Device::throwaway(name),
            provider: Rc::new(RustCrypto),
            mode: Mode::Default,
            suite: None,
            require_proof: false,
            padding: Padding::default(),
            credential: None,
            replays: ReplayCache::default(),
            code: Code::parse("42-maple-orbit-canvas").unwrap(),
            record: None,
            connections: 0,
        }
    }

    pub fn stored(name: &str) -> Self {
        let actor = Self::throwaway(name);
        Self { device: Device::stored(&actor.identity), ..actor }
    }

    pub fn record(&mut self) -> &mut TrustRecord {
        self.record.as_mut().expect("the actor is paired")
    }

    /// For its next connection.
    pub fn setup(&mut self, waker: Waker) -> Setup {
        self.connections += 1;
        let seed = kdf::hash(&[&self.connections.to_le_bytes(), self.identity.name.as_bytes()]);
        let mut setup = Setup::new(self.provider.clone(), waker, seed.into(), self.device.clone());
        setup.mode = self.mode;
        setup.suite = self.suite;
        setup.require_proof = self.require_proof;
        setup.padding = self.padding;
        setup.credential = self.credential.clone();
        setup.replays = self.replays.clone();
        setup
    }

    /// Goes through the stored form, as a restart would.
    pub(crate) fn save(&mut self, copy: &TrustRecord) {
        let mut record = self.record.take().unwrap_or_else(|| copy.clone());
        record.absorb(copy);
        self.record = Some(TrustRecord::from_bytes(&record.to_bytes()).unwrap());
    }
}

/// Two devices, "alice" and "bob", that have paired and then reset their post-quantum floors, so
/// that the policy alone decides whether they may go classic.
pub fn paired() -> (Actor, Actor) {
    let (mut alice, mut bob) = (Actor::stored("alice"), Actor::stored("bob"));
    Simulation::default().by_code(&mut alice, &mut bob).sessions();
    alice.record().reset_post_quantum_floor();
    bob.record().reset_post_quantum_floor();
    (alice, bob)
}
