//! `pq1024` with a certificate chain in place of the pinned key.

use std::ops::Range;
use std::rc::Rc;

use skybridge_base::FailureCode::{IdentityMismatch, SignatureVerificationFailed};
use skybridge_base::Time;
use skybridge_crypto::provider::{RustCrypto, at_once};
use skybridge_crypto::{Provider, Scheme, SigningKey};
use skybridge_handshake::certificate::{Certificate, Credential, Statement};
use skybridge_handshake::{KeyKind, Keyring, Role};
use skybridge_testkit::{Actor, Run, Simulation};

use crate::pq1024::{assert_alerts, devices};

const CERTIFICATE_LEN: usize = 1952 + 17 + 3309;
const ALWAYS: Range<u64> = 0..u64::MAX;

type Key = Rc<dyn SigningKey>;

fn key(seed: u8) -> Key {
    at_once(RustCrypto.signing_key(Scheme::MlDsa65, &[seed; 32].into())).unwrap()
}

fn own_key(actor: &Actor) -> Key {
    at_once(Keyring::new(&actor.identity).signing_key(&RustCrypto, KeyKind::MlDsa65)).unwrap()
}

/// One certificate for each validity and use, each issued by the key before it.
fn credential(mut issuer: Key, links: &[(Range<u64>, bool)]) -> Credential {
    let mut chain = Vec::new();
    for (index, (Range { start, end }, is_issuer)) in links.iter().cloned().enumerate() {
        let subject = key(index as u8);
        let validity = Time(start)..Time(end);
        let statement = Statement { key: subject.public().into(), validity, is_issuer };
        let certificate = at_once(statement.certify(&*issuer, &[1; 32].into())).unwrap();
        chain.push(Certificate::from_bytes(certificate.as_bytes()));
        issuer = subject;
    }
    Credential { key: issuer, chain }
}

fn call(alice: &mut Actor, bob: &mut Actor, now: u64) -> Run {
    Simulation::default().starting_at(Time(now)).by_pairing(alice, bob)
}

#[test]
fn a_chain_is_sent_once_and_cached_until_its_first_certificate_expires() {
    let (mut alice, mut bob) = devices();
    let bare = call(&mut alice, &mut bob, 0).sessions()[0].handshake_bytes;
    alice.credential = Some(credential(own_key(&alice), &[(ALWAYS, false)]));
    bob.credential =
        Some(credential(own_key(&bob), &[(ALWAYS, true), (10..20, true), (ALWAYS, false)]));
    let mut extra = |now| call(&mut alice, &mut bob, now).sessions()[0].handshake_bytes - bare;
    assert_eq!([extra(10), extra(19)], [4 * CERTIFICATE_LEN, 0]);
    assert_alerts(&call(&mut alice, &mut bob, 20), Role::Initiator, IdentityMismatch);

    // Bob holds Alice's certified key, so she must show that she is back to her own.
    (alice.credential, bob.credential) = (None, None);
    let mut extra = |now| call(&mut alice, &mut bob, now).sessions()[0].handshake_bytes - bare;
    assert_eq!([extra(21), extra(22)], [1952, 0]);
}

#[test]
fn a_chain_that_breaks_any_rule_is_refused_and_named() {
    let (alice, bob) = devices();
    let (issuer, leaf) = ((ALWAYS, true), (ALWAYS, false));
    let own = |links: &[_]| credential(own_key(&bob), links);
    let too_long = [issuer.clone(), issuer.clone(), issuer.clone(), leaf.clone()];
    let stolen = Credential { key: key(99), ..own(&[(ALWAYS, false)]) };
    for (credential, code, reason) in [
        (credential(key(99), &[(ALWAYS, false)]), IdentityMismatch, "does not lead back"),
        (own(&[(0..50, false)]), IdentityMismatch, "expired"),
        (own(&[(51..99, false)]), IdentityMismatch, "not yet valid"),
        (own(&[leaf.clone(), leaf]), IdentityMismatch, "not certified"),
        (own(&[issuer]), IdentityMismatch, "not certified"),
        (own(&too_long), IdentityMismatch, "more than 3"),
        (stolen, SignatureVerificationFailed, "signature is wrong"),
    ] {
        let credential = Some(credential);
        let mut bob = Actor { credential, replays: Default::default(), ..bob.clone() };
        let run = call(&mut alice.clone(), &mut bob, 50);
        assert_alerts(&run, Role::Initiator, code);
        assert!(run.initiator.failure().unwrap().message.contains(reason), "{reason}");
    }
}
