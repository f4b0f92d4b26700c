use skybridge_crypto::Kem;
use skybridge_handshake::Role;
use skybridge_handshake::noise::Protocol;
use skybridge_policy::StaticKey;
use snow::params::NoiseParams;
use snow::{Builder, HandshakeState, TransportState};

use super::{Channel, PROLOGUE, Party, Starter, public_key, seed, written};

/// For the classic variant.
pub fn snow(protocol: Protocol, role: Role) -> Starter {
    let params: NoiseParams = protocol.name().parse().unwrap();
    let (ours, theirs) = (seed(role, Kem::X25519), public_key(role.opposite(), Kem::X25519));
    Box::new(move || {
        let mut builder = Builder::new(params.clone()).prologue(PROLOGUE).unwrap();
        if protocol.pattern.static_key(role) != StaticKey::N {
            builder = builder.local_private_key(&ours).unwrap();
        }
        if protocol.pattern.static_key(role.opposite()) == StaticKey::K {
            builder = builder.remote_public_key(&theirs).unwrap();
        }
        Box::new(match role {
            Role::Initiator => builder.build_initiator().unwrap(),
            Role::Responder => builder.build_responder().unwrap(),
        })
    })
}

impl Party for HandshakeState {
    fn write(&mut self, payload: &[u8]) -> Vec<u8> {
        written(|buffer| self.write_message(payload, buffer))
    }

    fn read(&mut self, message: &[u8]) -> Vec<u8> {
        written(|buffer| self.read_message(message, buffer))
    }

    fn is_finished(&self) -> bool {
        self.is_handshake_finished()
    }

    fn finish(self: Box<Self>) -> Box<dyn Channel> {
        let hash = self.get_handshake_hash().into();
        Box::new(Finished { hash, transport: self.into_transport_mode().unwrap() })
    }
}

struct Finished {
    hash: Vec<u8>,
    transport: TransportState,
}

impl Channel for Finished {
    fn hash(&self) -> Vec<u8> {
        self.hash.clone()
    }

    fn seal(&mut self, plaintext: &[u8]) -> Vec<u8> {
        written(|buffer| self.transport.write_message(plaintext, buffer))
    }

    fn open(&mut self, message: &[u8]) -> Vec<u8> {
        written(|buffer| self.transport.read_message(message, buffer))
    }
}
