use proptest::prelude::{ProptestConfig, any};
use proptest::{prop_assert_eq, proptest};
use skybridge_base::FailureCode;
use skybridge_crypto::provider::{RustCrypto, at_once};
use skybridge_policy::{
    Assurance, Grant, Identity, KeyKind, Keyring, Origin, PublicKeys, Side, TrustRecord,
};

use crate::support::{DERIVED, NOW};

/// Every later release must open these. The record is of the identity.
const IDENTITY_V1: &[u8] = include_bytes!("fixtures/identity-v1.bin");
const RECORD_V1: &[u8] = include_bytes!("fixtures/record-v1.bin");

#[test]
fn version_1_files_open_and_mean_what_they_meant() {
    let identity = Identity::from_bytes(IDENTITY_V1).unwrap();
    let record = TrustRecord::from_bytes(RECORD_V1).unwrap();
    let keys = at_once(Keyring::new(&identity).public_keys(&RustCrypto, &DERIVED)).unwrap();
    assert_eq!((identity.name.as_str(), record.name()), ("peer", "peer"));
    assert_eq!(record.keys(), &keys);
    assert_eq!(record.id(), "d6d2abcdbee795adcb241e39ae0266db");
    assert_eq!(record.fingerprint(), "5664 e06c 67fb e2ac");
    assert_eq!(record.room_to_call(NOW), "0ce53931984fa6dbe6199eb3b67017ba");
    assert_eq!(record.suites, [0x00f1, 0x0001, 0x0101, 0x1001]);
    assert_eq!(record.grants.to_vec(), [Grant::Files, Grant::Control]);
    assert_eq!((record.origin, record.assurance()), (Origin::Link, Assurance::PqcStrict));
    assert_eq!((record.created(), record.last_session()), (NOW, Some(NOW)));
    assert!(record.is_paired && record.has_post_quantum_floor());
}

#[test]
fn version_1_files_are_written_back_byte_for_byte() {
    assert_eq!(*Identity::from_bytes(IDENTITY_V1).unwrap().to_bytes(), IDENTITY_V1);
    assert_eq!(*TrustRecord::from_bytes(RECORD_V1).unwrap().to_bytes(), RECORD_V1);
}

#[test]
fn damage_anywhere_is_noticed() {
    for at in 0..IDENTITY_V1.len() {
        let mut flipped = IDENTITY_V1.to_vec();
        flipped[at] ^= 1;
        for damaged in [&flipped, &IDENTITY_V1[..at]] {
            let failure = Identity::from_bytes(damaged).unwrap_err();
            assert_eq!(failure.code, FailureCode::Storage);
            assert!(failure.message.contains("device identity is damaged"), "{at}");
        }
    }
    assert!(TrustRecord::from_bytes(IDENTITY_V1).is_err());
}

#[test]
fn a_later_version_is_named_as_such() {
    let mut later = RECORD_V1.to_vec();
    later[4] = 2;
    assert!(TrustRecord::from_bytes(&later).unwrap_err().message.contains("newer SkyBridge"));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn what_is_stored_comes_back(
        name in ".{0,80}",
        secret: [u8; 32],
        suites: Vec<u16>,
        key in any::<[u8; 32]>(),
    ) {
        let identity = Identity::new(&name, secret.into());
        prop_assert_eq!(Identity::from_bytes(&identity.to_bytes()).unwrap(), identity);

        let mut keys = PublicKeys::default();
        keys.insert(KeyKind::Ed25519, &key);
        let mut record = TrustRecord::new(&name, keys, secret.into(), Side::Maker, NOW);
        record.suites = suites;
        prop_assert_eq!(TrustRecord::from_bytes(&record.to_bytes()).unwrap(), record);
    }
}
