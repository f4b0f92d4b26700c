use proptest::collection::vec;
use proptest::prelude::{ProptestConfig, Strategy, any};
use proptest::sample::{Index, select};
use proptest::{option, prop_compose, proptest};
use skybridge_crypto::kem_dem::{Body, SealedBox};

use super::*;

/// A value decodes to itself; no prefix or extension of it decodes; and if a changed byte still
/// decodes, it is to another value, so no value has two encodings.
fn assert_canonical<T: PartialEq + std::fmt::Debug>(
    value: &T,
    (at, flip): (Index, u8),
    encode: impl Fn(&T) -> Vec<u8>,
    decode: impl Fn(&[u8]) -> Result<T>,
) {
    let bytes = encode(value);
    assert_eq!(&decode(&bytes).unwrap(), value);
    assert!(decode(&bytes[..at.index(bytes.len())]).is_err());
    assert!(decode(&[&bytes[..], &[flip]].concat()).is_err());
    for at in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[at] ^= flip.max(1);
        if let Ok(other) = decode(&altered) {
            assert_eq!(encode(&other), altered);
        }
    }
}

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 0..6)
}

prop_compose! {
    fn message_a()(
        suites in vec(any::<u16>(), 1..=8),
        shares in vec((any::<u16>(), bytes()), 0..=2),
        nonce: [u8; 32],
        fields in [bytes(), bytes(), bytes(), bytes(), bytes()],
    ) -> MessageA {
        let shares = shares.into_iter().map(|(suite, bytes)| KeyShare { suite, bytes }).collect();
        let [capabilities, policy, identity, signature, proof] = fields;
        MessageA { suites, shares, nonce, capabilities, policy, identity, signature, proof }
    }
}

prop_compose! {
    fn message_b()(
        suite: u16,
        nonce: [u8; 32],
        fields in [bytes(), bytes(), bytes(), bytes(), bytes(), bytes()],
    ) -> MessageB {
        let [share, enc, sealed, identity, signature, proof] = fields;
        let sealed_box = SealedBox { suite, enc, body: Body::V2 { sealed } };
        MessageB { suite, share, nonce, sealed_box, identity, signature, proof }
    }
}

prop_compose! {
    fn capabilities()(
        lists in vec(vec(".{0,3}", 0..3), 4),
        post_quantum: bool,
        platform in ".{0,4}",
        provider in select(&["CryptoKit-PQC", "liboqs", "SwiftCrypto", "CryptoKit-Classic"]),
    ) -> Capabilities {
        let [kems, signatures, profiles, aeads] = lists.try_into().unwrap();
        let provider = provider.into();
        Capabilities { kems, signatures, profiles, aeads, post_quantum, platform, provider }
    }
}

prop_compose! {
    fn policy()(
        flags in select(&[(false, false), (false, true), (true, false)]),
        minimum_tier in select(&[Tier::Classic, Tier::LibOqs, Tier::Native]),
        require_proof: bool,
    ) -> PolicyField {
        let (require_post_quantum, allow_classic_fallback) = flags;
        PolicyField { require_post_quantum, allow_classic_fallback, minimum_tier, require_proof }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn message_a_is_canonical(value in message_a(), damage: (Index, u8)) {
        assert_canonical(&value, damage, MessageA::encode, MessageA::decode);
    }

    #[test]
    fn message_b_is_canonical(value in message_b(), damage: (Index, u8)) {
        assert_canonical(&value, damage, MessageB::encode, MessageB::decode);
    }

    #[test]
    fn finished_is_canonical(
        sender in select(&[Role::Initiator, Role::Responder]),
        mac: [u8; 32],
        damage: (Index, u8),
    ) {
        assert_canonical(&Finished { sender, mac }, damage, Finished::encode, Finished::decode);
    }

    #[test]
    fn capabilities_are_canonical(value in capabilities(), damage: (Index, u8)) {
        assert_canonical(&value, damage, Capabilities::encode, Capabilities::decode);
    }

    #[test]
    fn a_policy_is_canonical(value in policy(), damage: (Index, u8)) {
        assert_canonical(&value, damage, |it| it.encode(), PolicyField::decode);
    }

    #[test]
    fn an_identity_is_canonical(
        scheme in select(&[Scheme::Ed25519, Scheme::MlDsa65, Scheme::P256]),
        key in bytes(),
        proof_key in option::of(bytes()),
        damage: (Index, u8),
    ) {
        let value = IdentityField { scheme, key, proof_key };
        assert_canonical(&value, damage, IdentityField::encode, IdentityField::decode);
    }
}

#[test]
fn values_that_compass_forbids_do_not_parse() {
    assert!(PolicyField::decode(b"\x01\x00\x09\0\0\0liboqsPQC\0").is_ok());
    assert!(PolicyField::decode(b"\x01\x01\x09\0\0\0liboqsPQC\0").is_err());
    let unknown =
        Capabilities { provider: "other".into(), ..Capabilities::of(Suite::XWING.into()) };
    assert!(Capabilities::decode(&unknown.encode()).is_err());
    assert!(Capabilities::decode(&[0xff; 8]).is_err());
}
