use skybridge_base::FailureCode;
use skybridge_crypto::provider::{RustCrypto, at_once};
use skybridge_crypto::{Provider, Scheme};
use skybridge_policy::legacy::Source;
use skybridge_policy::{KeyKind, Origin, PublicKeys, Side, TrustRecord};

use crate::support::NOW;

/// The Compass paper's Table 6.
#[test]
fn g7_a_legacy_signature_counts_only_after_pairing() {
    let [key, other] = [1, 2]
        .map(|seed| at_once(RustCrypto.signing_key(Scheme::P256, &[seed; 32].into())).unwrap());
    let signature = at_once(key.sign(b"text", &[0; 32].into())).unwrap();
    let holding = |kind, key: &[u8]| {
        let mut keys = PublicKeys::default();
        keys.insert(kind, key);
        TrustRecord::new("old", keys, [0; 32].into(), Side::Maker, NOW)
    };
    let with_key = holding(KeyKind::LegacyP256, key.public());
    let with_another = holding(KeyKind::LegacyP256, other.public());
    let with_only_a_proof_key = holding(KeyKind::Proof, key.public());

    for (source, is_allowed) in [
        (Source::VerifiedPairing(Origin::Link), true),
        (Source::VerifiedPairing(Origin::Code), true),
        (Source::KnownDevice(&with_key), true),
        (Source::KnownDevice(&with_another), false),
        (Source::KnownDevice(&with_only_a_proof_key), false),
        (Source::Stranger, false),
        (Source::NetworkDiscovery, false),
        (Source::UnverifiedPairing, false),
    ] {
        let verify = |message| {
            let result = at_once(source.verify(&RustCrypto, key.public(), message, &signature));
            result.err().map(|failure| failure.code)
        };
        let expected = match is_allowed {
            true => [None, Some(FailureCode::SignatureVerificationFailed)],
            false => [Some(FailureCode::PolicyRefused); 2],
        };
        assert_eq!([verify(b"text"), verify(b"else")], expected, "{source:?}");
    }
}
