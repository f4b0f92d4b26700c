use skybridge_base::Time;
use skybridge_crypto::provider::at_once;
use skybridge_crypto::{Provider, Scheme};
use skybridge_fuzz::{Credulous, Tap};
use skybridge_handshake::certificate::{Certificate, Credential, Statement};
use skybridge_testkit::{Actor, Simulation};

use crate::negotiation::{has_succeeded, pair};

thread_local! {
    static CREDENTIAL: Credential = credential();
}

/// One key plays every part, since no signature is checked.
fn credential() -> Credential {
    let key = at_once(Credulous.signing_key(Scheme::MlDsa65, &[1; 32].into())).unwrap();
    let chain = [true, false].map(|is_issuer| {
        let validity = Time(0)..Time(u64::MAX);
        let statement = Statement { key: key.public().into(), validity, is_issuer };
        at_once(statement.certify(&*key, &[2; 32].into())).unwrap()
    });
    Credential { key, chain: chain.into() }
}

/// The responder itself sends the fuzzer's chain, so the transcripts agree and it is stored.
pub fn chain(_: usize, tap: &Tap) -> bool {
    let Credential { key, chain } = CREDENTIAL.with(Credential::clone);
    let honest: Vec<u8> = chain.iter().flat_map(Certificate::as_bytes).copied().collect();
    let chain = vec![Certificate::from_bytes(&tap.pass(honest))];
    let suite = Some("pq1024".parse().unwrap());
    let [mut alice, mut bob] = pair().map(|actor| Actor { suite, ..actor });
    bob.credential = Some(Credential { key, chain });
    has_succeeded(&Simulation::default().by_pairing(&mut alice, &mut bob))
}
