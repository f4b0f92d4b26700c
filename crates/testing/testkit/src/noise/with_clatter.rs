use clatter::bytearray::ByteArray;
use clatter::crypto::cipher::AesGcm;
use clatter::crypto::hash::Sha256;
use clatter::handshakepattern::{HandshakePattern, Token};
use clatter::transportstate::TransportState;
use clatter::{Handshaker, HybridHandshake, HybridHandshakeParams, NqHandshake, PqHandshake};
use skybridge_crypto::Kem;
use skybridge_handshake::Role;
use skybridge_handshake::noise::{Protocol, Variant};

use super::primitives::{Lattice, MlKem512, MlKem768, X25519};
use super::{Channel, PROLOGUE, Party, Starter, public_key, seed, written};

/// For every variant, though its hybrids order their tokens otherwise and cannot talk to ours.
pub fn clatter(protocol: Protocol, role: Role) -> Starter {
    match protocol.kem {
        Kem::MlKem512 => starter::<MlKem512>(protocol, role),
        Kem::MlKem768 => starter::<MlKem768>(protocol, role),
        other => panic!("clatter has not been given {other:?}"),
    }
}

fn starter<K: Lattice>(protocol: Protocol, role: Role) -> Starter {
    let (pattern, is_initiator) = (pattern(&protocol), role == Role::Initiator);
    let dh = X25519::from_seed(&seed(role, Kem::X25519));
    let their_dh: [u8; 32] = ByteArray::from_slice(&public_key(role.opposite(), Kem::X25519));
    let kem = K::from_seed(&seed(role, protocol.kem));
    let their_kem = K::PubKey::from_slice(&public_key(role.opposite(), protocol.kem));
    Box::new(move || match protocol.variant {
        Variant::Classic => {
            let (ours, theirs) = (Some(dh.clone()), Some(their_dh));
            let new = NqHandshake::<X25519, AesGcm, Sha256>::new;
            Box::new(Clatter(
                new(pattern.clone(), PROLOGUE, is_initiator, ours, None, theirs, None).unwrap(),
            ))
        }
        Variant::PostQuantum => {
            let (ours, theirs) = (Some(kem.clone()), Some(their_kem.clone()));
            let new = PqHandshake::<K, K, AesGcm, Sha256>::new;
            Box::new(Clatter(
                new(pattern.clone(), PROLOGUE, is_initiator, ours, None, theirs, None).unwrap(),
            ))
        }
        Variant::Hybrid => {
            let params = HybridHandshakeParams::new(pattern.clone(), is_initiator)
                .with_prologue(PROLOGUE)
                .with_s(dh.clone())
                .with_rs(their_dh)
                .with_s_kem(kem.clone())
                .with_rs_kem(their_kem.clone());
            Box::new(Clatter(HybridHandshake::<X25519, K, K, AesGcm, Sha256>::new(params).unwrap()))
        }
    })
}

fn pattern(protocol: &Protocol) -> HandshakePattern {
    use clatter::handshakepattern::*;

    let variants: [fn() -> HandshakePattern; 3] = match protocol.pattern.name().as_str() {
        "NN" => [noise_nn, noise_pqnn, noise_hybrid_nn],
        "NK" => [noise_nk, noise_pqnk, noise_hybrid_nk],
        "NX" => [noise_nx, noise_pqnx, noise_hybrid_nx],
        "KN" => [noise_kn, renamed_pqkn, noise_hybrid_kn],
        "KK" => [noise_kk, noise_pqkk, noise_hybrid_kk],
        "KX" => [noise_kx, noise_pqkx, noise_hybrid_kx],
        "XN" => [noise_xn, noise_pqxn, noise_hybrid_xn],
        "XK" => [noise_xk, noise_pqxk, noise_hybrid_xk],
        "XX" => [noise_xx, noise_pqxx, noise_hybrid_xx],
        "IN" => [noise_in, noise_pqin, noise_hybrid_in],
        "IK" => [noise_ik, noise_pqik, noise_hybrid_ik],
        "IX" => [noise_ix, noise_pqix, noise_hybrid_ix],
        other => panic!("clatter has no pattern {other}"),
    };
    variants[protocol.variant as usize]()
}

/// clatter 2.3.0 calls its pqKN "pqNK", and the name goes into the handshake hash.
fn renamed_pqkn() -> HandshakePattern {
    let misnamed = clatter::handshakepattern::noise_pqkn();
    let (first, second) = (misnamed.get_initiator_pattern(0), misnamed.get_responder_pattern(0));
    HandshakePattern::new("pqKN", &[Token::S], &[], &[first], &[second])
}

struct Clatter<H>(H);

impl<H: Handshaker<AesGcm, Sha256>> Party for Clatter<H> {
    fn write(&mut self, payload: &[u8]) -> Vec<u8> {
        written(|buffer| self.0.write_message(payload, buffer))
    }

    fn read(&mut self, message: &[u8]) -> Vec<u8> {
        written(|buffer| self.0.read_message(message, buffer))
    }

    fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    fn finish(self: Box<Self>) -> Box<dyn Channel> {
        Box::new(self.0.finalize().unwrap())
    }
}

impl Channel for TransportState<AesGcm, Sha256> {
    fn hash(&self) -> Vec<u8> {
        self.get_handshake_hash().as_slice().into()
    }

    fn seal(&mut self, plaintext: &[u8]) -> Vec<u8> {
        written(|buffer| self.send(plaintext, buffer))
    }

    fn open(&mut self, message: &[u8]) -> Vec<u8> {
        written(|buffer| self.receive(message, buffer))
    }
}
