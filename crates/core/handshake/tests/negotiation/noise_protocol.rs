//! The token interpreter, against published vectors and other implementations.

use std::cell::Cell;
use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value;
use skybridge_base::{FailureCode, Result};
use skybridge_crypto::provider::{Pending, RustCrypto, at_once, done};
use skybridge_crypto::{
    Algorithm, Encapsulation, Kem, KemKey, Provider, Rng, Scheme, Secret, SigningKey, vectors,
};
use skybridge_handshake::Role;
use skybridge_handshake::noise::{Cipher, Handshake, Protocol, StaticKeys, Transport, Variant};
use skybridge_testkit::noise::{self, Starter, converse, protocols, static_keys};

const ROLES: [Role; 2] = [Role::Initiator, Role::Responder];

/// RustCrypto, with some of what it computes fixed or changed.
#[derive(Clone, Debug, Default)]
struct Rigged {
    /// Replaces the seed of every key.
    seed: Option<Vec<u8>>,
    /// Which shared secret to change, counting from zero.
    changed: Option<usize>,
    secrets: Rc<Cell<usize>>,
}

impl Rigged {
    fn pass(&self, secret: Secret<32>) -> Secret<32> {
        let index = self.secrets.replace(self.secrets.get() + 1);
        if self.changed == Some(index) { [9; 32].into() } else { secret }
    }
}

impl Provider for Rigged {
    fn name(&self) -> &'static str {
        "rigged"
    }

    fn supports(&self, _: Algorithm) -> bool {
        true
    }

    fn kem_key(&self, kem: Kem, seed: &[u8]) -> Pending<'_, Rc<dyn KemKey>> {
        let key = at_once(RustCrypto.kem_key(kem, self.seed.as_deref().unwrap_or(seed)));
        done(key.map(|key| Rc::new(RiggedKey(key, self.clone())) as _))
    }

    fn encapsulate(&self, kem: Kem, public: &[u8], coins: &[u8]) -> Pending<'_, Encapsulation> {
        let sent = at_once(RustCrypto.encapsulate(kem, public, coins));
        done(sent.map(|sent| Encapsulation { secret: self.pass(sent.secret), ..sent }))
    }

    fn signing_key(&self, _: Scheme, _: &Secret<32>) -> Pending<'_, Rc<dyn SigningKey>> {
        unreachable!()
    }

    fn verify(&self, _: Scheme, _: &[u8], _: &[u8], _: &[u8]) -> Pending<'_, bool> {
        unreachable!()
    }
}

#[derive(Debug)]
struct RiggedKey(Rc<dyn KemKey>, Rigged);

impl KemKey for RiggedKey {
    fn public(&self) -> &[u8] {
        self.0.public()
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Pending<'_, Secret<32>> {
        done(at_once(self.0.decapsulate(ciphertext)).map(|secret| self.1.pass(secret)))
    }
}

fn rng() -> Rng {
    Rng::new(&[1; 32].into())
}

fn shake(mut sides: [Handshake; 2], providers: &[Rigged; 2]) -> Result<[Transport; 2]> {
    let mut rng = rng();
    while !sides[0].is_finished() {
        let sender = usize::from(sides[1].is_our_turn());
        let message = at_once(sides[sender].write(&providers[sender], &mut rng, &[]))?;
        at_once(sides[1 - sender].read(&message))?;
    }
    Ok(sides.map(|side| side.finish().unwrap()))
}

#[test]
fn the_classic_variants_match_the_published_vectors() {
    let json = vectors::read("noise.json").unwrap();
    let file: Value = serde_json::from_str(&json).unwrap();
    let classic = protocols(Kem::X25519).filter(|(_, it)| it.variant == Variant::Classic);
    for (_, protocol) in classic {
        for cipher in [Cipher::AesGcm, Cipher::ChaChaPoly] {
            let protocol = Protocol { cipher, ..protocol };
            let mut cases = file["vectors"].as_array().unwrap().iter();
            check_vector(
                &protocol,
                cases.find(|it| it["protocol_name"] == protocol.name()).unwrap(),
            );
        }
    }
}

fn check_vector(protocol: &Protocol, case: &Value) {
    let field = |role: Role, name: &str| {
        vectors::bytes(case, &format!("{}_{name}", ["init", "resp"][role as usize])).ok()
    };
    let key =
        |role| Some(at_once(RustCrypto.kem_key(Kem::X25519, &field(role, "static")?)).unwrap());
    let mut sides = ROLES.map(|role| {
        let pin = key(role.opposite()).map(|key| key.public().into());
        let statics = [StaticKeys { ours: key(role), pin }, StaticKeys::default()];
        Handshake::new(protocol, role, &field(role, "prologue").unwrap(), statics).unwrap()
    });
    let mut messages =
        case["messages"].as_array().unwrap().iter().enumerate().map(|(index, it)| {
            let [payload, sent] =
                ["payload", "ciphertext"].map(|name| vectors::bytes(it, name).unwrap());
            (index % 2, payload, sent)
        });

    while !sides[0].is_finished() {
        let (sender, payload, expected) = messages.next().unwrap();
        let provider = Rigged { seed: field(ROLES[sender], "ephemeral"), ..Rigged::default() };
        let message = at_once(sides[sender].write(&provider, &mut rng(), &payload)).unwrap();
        assert_eq!(message, expected, "{}", protocol.name());
        assert_eq!(at_once(sides[1 - sender].read(&message)).unwrap(), payload);
    }
    let mut sides = sides.map(|side| side.finish().unwrap());
    assert_eq!(sides[0].hash[..], vectors::bytes(case, "handshake_hash").unwrap());
    for (sender, payload, expected) in messages {
        assert_eq!(sides[sender].outbound.encrypt(&[], &payload).unwrap(), expected);
        assert_eq!(sides[1 - sender].inbound.decrypt(&[], &expected).unwrap(), payload);
    }
}

fn talks_to(stranger: fn(Protocol, Role) -> Starter, variant: Variant, kem: Kem) {
    let mut count = 0;
    for (suite, protocol) in protocols(kem).filter(|(_, it)| it.variant == variant) {
        for our_role in ROLES {
            let mut parties = ROLES.map(|role| match role == our_role {
                true => noise::ours(Rc::new(RustCrypto), protocol, role)(),
                false => stranger(protocol, role)(),
            });
            converse(&mut parties, b"payload");
            let mut channels = parties.map(|party| party.finish());
            assert_eq!(channels[0].hash(), channels[1].hash(), "{suite}");
            for sender in [0, 1, 1, 0] {
                let message = channels[sender].seal(b"data");
                assert_eq!(channels[1 - sender].open(&message), b"data", "{suite}");
            }
            count += 1;
        }
    }
    assert_eq!(count, 24);
}

#[test]
fn the_classic_variants_talk_to_snow_in_both_roles() {
    talks_to(noise::snow, Variant::Classic, Kem::X25519);
}

#[test]
fn the_post_quantum_variants_talk_to_clatter_in_both_roles() {
    talks_to(noise::clatter, Variant::PostQuantum, Kem::MlKem512);
    talks_to(noise::clatter, Variant::PostQuantum, Kem::MlKem768);
}

#[test]
fn a_hybrids_keys_change_with_each_dh_and_kem_secret_alone() {
    // The session's secret, a record under each key, and how many secrets went into them.
    let outcome = |protocol: Protocol, changed| {
        let providers = [(); 2].map(|()| Rigged { changed, ..Rigged::default() });
        let sides = ROLES.map(|role| {
            let statics = static_keys(&providers[role as usize], &protocol, role);
            Handshake::new(&protocol, role, &[], statics).unwrap()
        });
        let sides = shake(sides, &providers).unwrap();
        assert_eq!(sides[0].secret, sides[1].secret);
        let secret = sides[0].secret.expose().to_vec();
        let [first, second] = sides.map(|mut side| side.outbound.encrypt(&[], &[]).unwrap());
        ([secret, first, second], providers[0].secrets.get())
    };
    for (suite, hybrid) in protocols(Kem::MlKem768).filter(|it| it.1.variant == Variant::Hybrid) {
        let count = |variant| outcome(Protocol { variant, ..hybrid }, None).1;
        let secrets = count(Variant::Classic) + count(Variant::PostQuantum);
        assert_eq!(count(Variant::Hybrid), secrets, "{suite}");
        assert_eq!(outcome(hybrid, None), outcome(hybrid, None));

        let changes = (0..secrets).map(Some).chain([None]);
        let distinct: HashSet<_> = changes.flat_map(|changed| outcome(hybrid, changed).0).collect();
        assert_eq!(distinct.len(), 3 * (secrets + 1), "{suite}");
    }
}

#[test]
fn every_static_key_that_a_pattern_uses_must_be_the_pinned_one() {
    let mut refused = 0;
    for (suite, protocol) in protocols(Kem::MlKem768) {
        for (victim, slot) in ROLES.into_iter().flat_map(|role| [(role, 0), (role, 1)]) {
            let sides = ROLES.map(|role| {
                let mut statics = static_keys(&RustCrypto, &protocol, role);
                if role == victim {
                    statics[slot].pin = Some(statics[slot].ours.as_ref().unwrap().public().into());
                }
                Handshake::new(&protocol, role, &[], statics).unwrap()
            });
            let algorithm = [Kem::X25519, Kem::MlKem768][slot].into();
            let is_used =
                suite.keys(victim.opposite()).iter().any(|it| it.algorithm() == algorithm);
            let code = shake(sides, &Default::default()).err().map(|failure| failure.code);
            assert_eq!(code.map(FailureCode::exit_status), is_used.then_some(3), "{suite}");
            refused += usize::from(is_used);
        }
    }
    assert_eq!(refused, 4 * (9 + 8));
}

#[test]
fn a_handshake_used_out_of_turn_or_without_its_keys_is_an_error() {
    let protocol = |name: &str| Protocol::of(name.parse().unwrap()).unwrap();
    let start = |name, role| Handshake::new(&protocol(name), role, &[], Default::default());
    let mut responder = start("noise-nn", Role::Responder).unwrap();
    assert!(at_once(responder.write(&RustCrypto, &mut rng(), &[])).is_err());
    assert!(at_once(start("noise-nn", Role::Initiator).unwrap().read(&[9; 32])).is_err());
    assert!(start("noise-nn", Role::Initiator).unwrap().finish().is_err());
    assert!(start("noise-nk", Role::Initiator).is_err());
}
