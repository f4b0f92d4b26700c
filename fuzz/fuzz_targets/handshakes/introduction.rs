//! An introduction travels sealed, so its parser is compiled here, among stand-ins that seal nothing.

#[path = "../../../crates/core/handshake/src/contact/introduction.rs"]
mod parser;

use std::rc::Rc;

use exchange::Keys;
use parser::Introduction;
use skybridge_base::Time;
use skybridge_crypto::provider::at_once;
use skybridge_crypto::{Provider, Rng};
use skybridge_fuzz::{Credulous, Tap};
use skybridge_policy::{Device, KeyKind, Keyring, Origin, Side, Suite, TrustRecord};
use skybridge_testkit::Actor;

mod exchange {
    use skybridge_base::Result;
    use skybridge_crypto::Secret;
    use skybridge_policy::{Origin, Side};

    pub struct Keys {
        pub transcript: [u8; 32],
        pub origin: Origin,
    }

    impl Keys {
        pub fn open(&self, _: Side, sealed: &[u8]) -> Result<Vec<u8>> {
            Ok(sealed.to_vec())
        }

        pub fn pair_secret(&self) -> Secret<32> {
            [1; 32].into()
        }
    }
}

pub struct Context {
    provider: Rc<dyn Provider>,
    rng: Rng,
    device: Device,
    keyring: Keyring,
    policy: Policy,
    mailbox: Mailbox,
}

struct Policy {
    suite: Option<Suite>,
}

struct Mailbox;

impl Mailbox {
    fn now(&self) -> Time {
        Time(0)
    }
}

fn hybrid(provider: &dyn Provider) -> &dyn Provider {
    provider
}

const KEYS: Keys = Keys { transcript: [2; 32], origin: Origin::Code };

thread_local! {
    static INTRODUCED: [(Context, Vec<u8>); 2] =
        [Actor::throwaway("alice"), Actor::stored("bob")].map(introduce);
}

fn introduce(actor: Actor) -> (Context, Vec<u8>) {
    let mut rng = Rng::new(&[3; 32].into());
    let mut context = Context {
        provider: Rc::new(Credulous),
        keyring: actor.device.keyring(&mut rng),
        rng,
        device: actor.device,
        policy: Policy { suite: Suite::all().next() },
        mailbox: Mailbox,
    };
    let needed = [KeyKind::Ed25519];
    let honest = at_once(Introduction::ours(&mut context, &KEYS, Side::Maker, &needed)).unwrap();
    (context, honest)
}

/// Of a throwaway device, and of a stored one.
pub fn plaintext(variant: usize, tap: &Tap) -> bool {
    INTRODUCED.with(|introduced| {
        let (context, honest) = &introduced[variant];
        let bytes = tap.pass(honest.clone());
        let Ok(theirs) = at_once(Introduction::verify(context, &KEYS, Side::Maker, &bytes)) else {
            return false;
        };
        let record = theirs.into_record(context, &KEYS, Side::Joiner);
        assert!(!record.name().contains(char::is_control), "the name is not safe to print");
        TrustRecord::from_bytes(&record.to_bytes()).is_ok()
    })
}
