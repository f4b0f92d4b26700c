use serde_json::Value;
use skybridge_crypto::kem_dem::{Body, MAX_IN_HANDSHAKE, SealedBox};
use skybridge_crypto::provider::Pending;
use skybridge_crypto::{Algorithm, Encapsulation, Kem, KemKey, SigningKey, vectors};

use super::*;

fn read(file_name: &str) -> Value {
    serde_json::from_str(&vectors::read(file_name).unwrap()).unwrap()
}

fn bytes(object: &Value, name: &str) -> Vec<u8> {
    vectors::bytes(object, name).unwrap()
}

/// The first of `names` that is present, padded with zeros.
fn array<const N: usize>(object: &Value, names: &[&str]) -> [u8; N] {
    let mut value =
        names.iter().find_map(|name| vectors::bytes(object, name).ok()).unwrap_or_default();
    value.resize(N, 0);
    value.try_into().unwrap()
}

fn assert_keys(keys: &SessionKeys, expected: &Value) {
    assert_eq!(keys.transcript_hash[..], bytes(expected, "transcriptHash"));
    assert_eq!(keys.initiator.expose()[..], bytes(expected, "initiatorSendKey"));
    assert_eq!(keys.responder.expose()[..], bytes(expected, "responderSendKey"));
    assert_eq!(keys.finished(Role::Initiator).encode(), bytes(expected, "initiatorFinished"));
    assert_eq!(keys.finished(Role::Responder).encode(), bytes(expected, "responderFinished"));
}

/// Puts a vector's static KEM key into a keyring, which would derive its own.
#[derive(Debug)]
struct FixedKemSeed([u8; 64]);

impl Provider for FixedKemSeed {
    fn name(&self) -> &'static str {
        "fixed"
    }

    fn supports(&self, _: Algorithm) -> bool {
        true
    }

    fn kem_key<'a>(&'a self, kem: Kem, _: &'a [u8]) -> Pending<'a, Rc<dyn KemKey>> {
        RustCrypto.kem_key(kem, &self.0[..kem.seed_len()])
    }

    fn encapsulate<'a>(&'a self, _: Kem, _: &'a [u8], _: &'a [u8]) -> Pending<'a, Encapsulation> {
        unreachable!()
    }

    fn signing_key<'a>(&'a self, _: Scheme, _: &'a Secret<32>) -> Pending<'a, Rc<dyn SigningKey>> {
        unreachable!()
    }

    fn verify<'a>(&'a self, _: Scheme, _: &'a [u8], _: &'a [u8], _: &'a [u8]) -> Pending<'a, bool> {
        unreachable!()
    }
}

fn run(case: &Value) -> Exchanged {
    let inputs = &case["inputs"];
    let suite = Suite::from_id(case["suite"].as_u64().unwrap() as u16).unwrap();
    let signature = skybridge_policy::Offer::from(suite).signature();
    let keyrings = ["initiatorSigningSeed", "responderSigningSeed"].map(|name| {
        let key = signing_key(signature.scheme(), &array(inputs, &[name]).into());
        keyring(0).with_signing_key(signature.key_kind(), key)
    });
    let fixed = FixedKemSeed(array(inputs, &["kemSeed"]));
    at_once(keyrings[1].public_keys(&fixed, suite.keys(Role::Responder))).unwrap();

    let ends = ends_with(suite, keyrings);
    let names =
        [("clientNonce", "initiatorX25519Secret"), ("serverNonce", "responderX25519Secret")];
    let choices = names.map(|(nonce, secret)| Choices {
        nonce: array(inputs, &[nonce]),
        kem: array(inputs, &[secret, "encapsRandomness"]).into(),
        box_nonce: array(inputs, &["boxNonce"]),
        signature_coins: [0; 32].into(),
        capabilities: Capabilities::decode(&bytes(inputs, "capabilities")).unwrap(),
        policy: PolicyField::decode(&bytes(inputs, "policy")).unwrap(),
    });
    exchange(&ends, choices).unwrap()
}

#[test]
#[ignore = "needs the Compass vectors, which have no public source"]
fn whole_handshakes_match() {
    let file = read("compass-handshakes.json");
    let cases = file["vectors"].as_array().unwrap();
    assert_eq!(cases.len(), 3);
    for case in cases {
        let exchanged = run(case);
        assert_eq!(exchanged.message_a, bytes(case, "messageA"));
        assert_eq!(exchanged.message_b, bytes(case, "messageB"));
        assert_keys(&exchanged.initiator.keys, &case["paperRevision"]);
        assert_keys(&exchanged.responder.keys, &case["paperRevision"]);
    }
}

#[test]
#[ignore = "needs the Compass vectors, which have no public source"]
fn the_key_schedule_matches_the_authors_own() {
    let file = read("compass-key-schedule.json");
    let field = |name| array(&file["inputs"], &[name]);
    let transcript = Transcript {
        suite: file["inputs"]["suiteWireId"].as_u64().unwrap() as u16,
        hash_a: field("transcriptA"),
        hash_b: field("transcriptB"),
        client_nonce: field("clientNonce"),
        server_nonce: field("serverNonce"),
    };
    let header = [&[1][..], &transcript.suite.to_le_bytes(), b"v1-single"].concat();
    let keys = transcript.derive_under(&header, &field("sharedSecret").into());
    assert_keys(&keys, &file["expected"]);
}

fn assert_box(sealed_box: &SealedBox, fields: &Value) {
    let sealed = [bytes(fields, "ct"), bytes(fields, "tag")].concat();
    let body = match fields["version"].as_u64() {
        Some(1) => Body::V1 { nonce: array(fields, &["nonce"]), sealed },
        _ => Body::V2 { sealed },
    };
    assert_eq!(*sealed_box, SealedBox { suite: 0x1001, enc: bytes(fields, "enc"), body });
}

/// Decodes one of the authors' encodings, checks some of its fields and encodes it again.
fn recode(name: &str, encoded: &[u8], fields: &Value) -> Result<Vec<u8>> {
    Ok(match name {
        "messageA" => {
            let message = MessageA::decode(encoded)?;
            assert_eq!(message.share_for(Suite::CLASSIC)?, bytes(&fields["shares"][0], "share"));
            assert_eq!(message.nonce[..], bytes(fields, "clientNonce"));
            assert_eq!(
                IdentityField::decode(&message.identity)?.key,
                bytes(&fields["identity"], "key")
            );
            message.encode()
        }
        "messageB" => {
            let message = MessageB::decode(encoded)?;
            assert_box(&message.sealed_box, &fields["box"]);
            assert_eq!(message.signature, bytes(fields, "sig"));
            message.encode()
        }
        "finished" => {
            let finished = Finished::decode(encoded)?;
            assert_eq!(
                finished,
                Finished { sender: Role::Responder, mac: array(fields, &["mac"]) }
            );
            finished.encode()
        }
        "cryptoCapabilities" => {
            let capabilities = Capabilities::decode(encoded)?;
            assert_eq!(fields["platform"], capabilities.platform);
            assert_eq!(fields["sig"][0], capabilities.signatures[0]);
            capabilities.encode()
        }
        "handshakePolicy" => {
            let policy = PolicyField::decode(encoded)?;
            assert!(policy.allow_classic_fallback && policy.allows_classic());
            policy.encode()
        }
        _ => {
            let sealed_box = SealedBox::decode(encoded, MAX_IN_HANDSHAKE)?;
            assert_box(&sealed_box, fields);
            sealed_box.encode()
        }
    })
}

#[test]
#[ignore = "needs the Compass vectors, which have no public source"]
fn the_authors_encodings_decode_and_encode_again() {
    let file = read("compass-codec.json");
    let cases = file["vectors"].as_array().unwrap();
    assert_eq!(cases.len(), 7);
    for case in cases {
        let (name, encoded) = (case["name"].as_str().unwrap(), bytes(case, "hex"));
        assert_eq!(recode(name, &encoded, &case["fields"]), Ok(encoded), "{name}");
    }
}
