//! A peer that holds the right keys and signs the wrong things, so that each check stands alone.

use skybridge_base::FailureCode::*;
use skybridge_crypto::kdf;
use skybridge_crypto::kem_dem::Body;

use super::*;
use crate::compass::veil::Fields;

/// How the responder takes a MessageA that the initiator altered and then signed.
fn verdict_on_a(suite: Suite, alter: impl FnOnce(&mut MessageA)) -> Option<FailureCode> {
    let [initiator, responder] = ends(suite);
    let party = initiator.party();
    let (honest, _) = at_once(AwaitingB::start(party, initiator.choices())).unwrap();
    let mut message = MessageA::decode(&honest).unwrap();
    alter(&mut message);
    (message.signature, message.proof) =
        at_once(party.sign(&message.nonce, message.signed(), &[0; 32].into())).unwrap();
    at_once(VerifiedA::check(responder.party(), &message.encode())).err().map(|it| it.code)
}

/// How the initiator takes a MessageB that the responder altered and then signed.
fn verdict_on_b(suite: Suite, alter: impl FnOnce(&mut MessageB)) -> Option<FailureCode> {
    let ends = ends(suite);
    let honest = exchange(&ends, ends.each_ref().map(End::choices)).unwrap();
    let hash_a = kdf::hash(&[&MessageA::decode(&honest.message_a).unwrap().body()]);
    let mut message = MessageB::decode(&honest.message_b).unwrap();
    alter(&mut message);
    let [initiator, responder] = ends.each_ref().map(End::party);
    (message.signature, message.proof) =
        at_once(responder.sign(&message.nonce, message.signed(&hash_a), &[0; 32].into())).unwrap();

    let (_, state) = at_once(AwaitingB::start(initiator, ends[0].choices())).unwrap();
    at_once(state.receive(initiator, &message.encode())).err().map(|it| it.code)
}

fn share(suite: u16, len: usize) -> KeyShare {
    KeyShare { suite, bytes: vec![1; len] }
}

#[test]
fn g1_the_responder_takes_only_a_well_formed_offer() {
    const OURS: u16 = 0x0101;
    const XWING: u16 = 0x0001;
    const UNKNOWN: u16 = 0x0177;
    let (ours, xwing) = (|| share(OURS, 1088), || share(XWING, 1120));
    let refused = Some(SuiteNegotiationFailed);

    for (suites, shares, expected) in [
        (vec![OURS], vec![ours()], None),
        (vec![UNKNOWN, XWING, OURS], vec![xwing(), ours()], None),
        (vec![XWING], vec![xwing()], refused),
        (vec![XWING], vec![ours()], refused),
        (vec![OURS], vec![], refused),
        (vec![OURS], vec![ours(), ours()], refused),
        (vec![OURS], vec![ours(), xwing()], refused),
        (vec![OURS, XWING], vec![xwing(), ours()], refused),
        (vec![OURS], vec![share(OURS, 1087)], refused),
        (vec![OURS, XWING], vec![ours(), share(XWING, 1216)], refused),
        (vec![OURS, UNKNOWN], vec![ours(), share(UNKNOWN, 1088)], refused),
        (vec![OURS, 0x1001], vec![ours()], refused),
        (
            vec![OURS, XWING, 0x00f1],
            vec![ours(), xwing(), share(0x00f1, 1216)],
            Some(ProtocolViolation),
        ),
        (vec![OURS; 8], vec![ours()], None),
        (vec![OURS; 9], vec![ours()], Some(ProtocolViolation)),
        (vec![], vec![], Some(ProtocolViolation)),
    ] {
        let case = format!("{suites:x?} with {} shares", shares.len());
        let verdict = verdict_on_a(Suite::MLKEM768, |it| (it.suites, it.shares) = (suites, shares));
        assert_eq!(verdict, expected, "{case}");
    }
}

#[test]
fn g1_an_unknown_suite_stays_in_the_transcript() {
    let [initiator, responder] = ends(Suite::CLASSIC);
    let (honest, _) = at_once(AwaitingB::start(initiator.party(), initiator.choices())).unwrap();
    let mut message = MessageA::decode(&honest).unwrap();
    message.suites.push(0x7777);
    let failure = at_once(VerifiedA::check(responder.party(), &message.encode())).unwrap_err();
    assert_eq!(failure.code, SignatureVerificationFailed);
}

#[test]
fn g1_the_initiator_takes_only_the_suite_and_share_that_it_asked_for() {
    let refused = Some(SuiteNegotiationFailed);
    for suite in [Suite::XWING_FS, Suite::XWING, Suite::MLKEM768, Suite::CLASSIC] {
        assert_eq!(verdict_on_b(suite, |_| {}), None);
        let other = if suite == Suite::XWING { 0x0101 } else { 0x0001 };
        for id in [other, 0x0177] {
            assert_eq!(
                verdict_on_b(suite, |it| (it.suite, it.sealed_box.suite) = (id, id)),
                refused
            );
        }
        assert_eq!(verdict_on_b(suite, |it| it.sealed_box.suite = other), refused);
        assert_eq!(verdict_on_b(suite, |it| it.sealed_box.enc.push(0)), refused);
        assert!(verdict_on_b(suite, |it| it.share.push(0)).is_some());
    }
    let version_1 = Body::V1 { nonce: [0; 12], sealed: vec![0; 16] };
    assert_eq!(verdict_on_b(Suite::CLASSIC, |it| it.sealed_box.body = version_1), refused);
}

#[test]
fn g2_a_valid_signature_by_another_key_is_an_identity_mismatch() {
    for suite in [Suite::XWING_FS, Suite::XWING, Suite::MLKEM768, Suite::CLASSIC] {
        for impostor in 0..2 {
            let mut ends = ends(suite);
            let kind = ends[impostor].signing_kind();
            let key = at_once(keyring(9).signing_key(&RustCrypto, kind)).unwrap();
            ends[impostor].keyring = ends[impostor].keyring.clone().with_signing_key(kind, key);
            let failure = exchange(&ends, ends.each_ref().map(End::choices)).err().unwrap();
            assert_eq!(failure.code, IdentityMismatch, "{suite}");
            assert!(failure.message.contains("revoke it and pair again"));
        }
    }
}

#[test]
fn g3_each_direction_has_its_own_key_bound_to_the_whole_transcript() {
    let base = Transcript {
        suite: 1,
        hash_a: [1; 32],
        hash_b: [2; 32],
        client_nonce: [3; 32],
        server_nonce: [4; 32],
    };
    let transcripts = [
        base.clone(),
        Transcript { suite: 2, ..base },
        Transcript { hash_a: [0; 32], ..base },
        Transcript { hash_b: [0; 32], ..base },
        Transcript { client_nonce: [0; 32], ..base },
        Transcript { server_nonce: [0; 32], ..base },
    ];
    let mut keys = std::collections::HashSet::new();
    for transcript in transcripts {
        for shared in 0..3 {
            let derived = transcript.derive(&[shared; 32].into());
            keys.extend(
                [&derived.initiator, &derived.responder, &derived.joined()].map(|it| *it.expose()),
            );
        }
    }
    assert_eq!(keys.len(), 6 * 3 * 3);
}

#[test]
fn g3_a_finished_that_is_reflected_or_wrong_is_refused() {
    let ends = ends(Suite::CLASSIC);
    let verdict = |sender, flip: u8| {
        let exchanged = exchange(&ends, ends.each_ref().map(End::choices)).unwrap();
        let mut finished = exchanged.responder.keys.finished(sender);
        finished.mac[31] ^= flip;
        exchanged.initiator.receive(Role::Responder, &finished.encode()).is_ok()
    };
    assert!(verdict(Role::Responder, 0));
    assert!(!verdict(Role::Responder, 1));
    assert!(!verdict(Role::Initiator, 0));
}

#[test]
fn g7_a_p256_identity_authenticates_no_suite() {
    let legacy = signing_key(Scheme::P256, &[1; 32].into());
    for suite in [Suite::CLASSIC, Suite::MLKEM768] {
        let [initiator, responder] = ends(suite);
        let (honest, _) =
            at_once(AwaitingB::start(initiator.party(), initiator.choices())).unwrap();
        let mut message = MessageA::decode(&honest).unwrap();
        let identity =
            IdentityField { scheme: Scheme::P256, key: legacy.public().into(), proof_key: None };
        message.identity = identity.encode();
        message.signature = at_once(legacy.sign(&message.signed(), &[0; 32].into())).unwrap();
        let failure = at_once(VerifiedA::check(responder.party(), &message.encode())).unwrap_err();
        assert_eq!(failure.code, SignatureVerificationFailed);
    }
}

#[test]
fn the_initiators_own_policy_can_rule_out_a_classic_suite() {
    for (require_post_quantum, minimum_tier, allows_classic) in
        [(false, Tier::Classic, true), (true, Tier::Classic, false), (false, Tier::LibOqs, false)]
    {
        let (allow_classic_fallback, require_proof) = (false, false);
        let policy = PolicyField {
            require_post_quantum,
            allow_classic_fallback,
            minimum_tier,
            require_proof,
        };
        let verdict = |suite| verdict_on_a(suite, |it| it.policy = policy.encode());
        assert_eq!(verdict(Suite::CLASSIC).is_none(), allows_classic);
        assert_eq!(verdict(Suite::MLKEM768), None);
    }
    assert_eq!(verdict_on_a(Suite::CLASSIC, |it| it.capabilities.push(0)), Some(ProtocolViolation));
}

#[test]
fn a_veiled_message_needs_its_hint_and_leaves_no_field_unauthenticated() {
    let suite = Suite::XWING_FS;
    assert_eq!(verdict_on_a(suite, |_| {}), None);
    assert_eq!(verdict_on_a(suite, |it| it.identity[0] ^= 1), Some(IdentityMismatch));
    assert_eq!(verdict_on_b(suite, |it| it.identity[0] ^= 1), Some(IdentityMismatch));
    assert_eq!(verdict_on_a(suite, |it| it.policy.push(0)), Some(ProtocolViolation));

    let [initiator, _] = ends(suite);
    let (party, nonce) = (initiator.party(), [0; 32]);
    let (ours, theirs) = (party.our_veil(&nonce).unwrap(), party.their_veil(&nonce).unwrap());
    let (mut first, mut second) = (vec![1], vec![2]);
    ours.cover(Fields::SignatureAndProof, &mut first, &mut second);
    assert_eq!(ours.uncover(Fields::SignatureAndProof, &first, &second).unwrap(), [[1], [2]]);
    assert!(ours.uncover(Fields::CapabilitiesAndPolicy, &first, &second).is_err());
    assert!(theirs.uncover(Fields::SignatureAndProof, &first, &second).is_err());
}
