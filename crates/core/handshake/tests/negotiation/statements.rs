//! What a device's lasting keys sign. Both sides build these messages with the same code, so only
//! a comparison with the protocol pages shows that they bind what they should.

use std::cell::RefCell;
use std::rc::Rc;

use minicbor::Decoder;
use skybridge_base::Reader;
use skybridge_crypto::kdf::hash;
use skybridge_crypto::provider::{Pending, RustCrypto, at_once};
use skybridge_crypto::{Provider, Scheme, Secret, SigningKey};
use skybridge_handshake::compass::{MessageA, MessageB};
use skybridge_handshake::{Device, KeyKind, Keyring, Mode, Suite};
use skybridge_testkit::{Actor, Simulation, paired};

#[derive(Debug)]
struct Recorder {
    key: Rc<dyn SigningKey>,
    signed: RefCell<Vec<Vec<u8>>>,
}

impl SigningKey for Recorder {
    fn public(&self) -> &[u8] {
        self.key.public()
    }

    fn sign<'a>(&'a self, message: &'a [u8], coins: &'a Secret<32>) -> Pending<'a, Vec<u8>> {
        self.signed.borrow_mut().push(message.into());
        self.key.sign(message, coins)
    }
}

fn record_signatures(actor: &mut Actor) -> Rc<Recorder> {
    let keyring = Keyring::new(&actor.identity);
    let key = at_once(keyring.signing_key(&RustCrypto, KeyKind::MlDsa65)).unwrap();
    let recorder = Rc::new(Recorder { key, signed: RefCell::default() });
    let keyring = keyring.with_signing_key(KeyKind::MlDsa65, recorder.clone());
    actor.device = Device::with_keyring(&actor.identity.name, keyring);
    recorder
}

/// The tag and the message of an Opening frame.
fn open(frame: &[u8]) -> (&[u8], MessageA) {
    let mut reader = Reader::new("opening", &frame[2..]);
    let (tag, _preamble) = (reader.take(32).unwrap(), reader.vec16().unwrap());
    (tag, MessageA::decode(reader.take_rest()).unwrap())
}

#[test]
fn an_introduction_s_signature_covers_the_side_and_the_transcript() {
    let mut actors = ["maker", "joiner"].map(Actor::stored);
    let recorders = actors.each_mut().map(record_signatures);
    let [maker, joiner] = &mut actors;
    let run = Simulation::default().by_code(joiner, maker);

    let (hello, reply) = (run.initiator.frames()[0], run.responder.frames()[0]);
    let transcript = hash(&[&hello[2..], &reply[2..][..32 + 1120]]);
    let digests = [0, 1].map(|side| {
        let start = [&b"skybridge/1 introduction signature"[..], &[side], &transcript].concat();
        let signed = recorders[usize::from(side)].signed.borrow();
        let digest = signed.iter().find_map(|message| message.strip_prefix(&start[..]));
        <[u8; 32]>::try_from(digest.unwrap()).unwrap()
    });
    assert_ne!(digests[0], digests[1]);
}

#[test]
fn a_fetched_key_s_signature_covers_the_key_and_its_channel() {
    let (mut alice, mut bob) = paired();
    let recorder = record_signatures(&mut bob);
    (alice.mode, alice.suite) = (Mode::StrictBootstrap, Some(Suite::XWING));
    alice.record().forget_kem_keys();
    let run = Simulation::default().by_pairing(&mut alice, &mut bob);

    let (tag, message_a) = open(run.initiator.frames()[0]);
    let message_b = MessageB::decode(&run.responder.frames()[0][2..]).unwrap();
    let transcript = hash(&[&hash(&[&message_a.body()]), &hash(&[&message_b.body()])]);
    let binding = hash(&[b"skybridge/1 session binding", tag, &transcript]);

    let start = [&b"skybridge/1 fetch signature"[..], &binding, b"\xa1\x03"].concat();
    let signed = recorder.signed.borrow();
    let key = Decoder::new(signed[0].strip_prefix(&start[..]).unwrap()).bytes().ok();
    assert_eq!(key, Some(alice.record().keys().get(KeyKind::XWing).unwrap()));
}

#[test]
fn a_proof_of_possession_covers_the_role_and_the_signed_message() {
    let key = at_once(RustCrypto.signing_key(Scheme::P256, &[1; 32].into())).unwrap();
    let [mut alice, mut bob] = ["alice", "bob"].map(|name| {
        let actor = Actor::stored(name);
        let keyring = Keyring::new(&actor.identity).with_signing_key(KeyKind::Proof, key.clone());
        Actor { device: Device::with_keyring(name, keyring), suite: Some(Suite::CLASSIC), ..actor }
    });
    let run = Simulation::default().by_code(&mut alice, &mut bob);

    let (_, message_a) = open(run.initiator.frames()[2]);
    let message_b = MessageB::decode(&run.responder.frames()[1][2..]).unwrap();
    for (label, signed, proof) in [
        (b"SkyBridge-SE-A", message_a.signed(), &message_a.proof),
        (b"SkyBridge-SE-B", message_b.signed(&hash(&[&message_a.body()])), &message_b.proof),
    ] {
        let message = [&label[..], &hash(&[&signed])].concat();
        assert!(at_once(RustCrypto.verify(Scheme::P256, key.public(), &message, proof)).unwrap());
    }
}
