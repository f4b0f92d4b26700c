//! NIST's ACVP files for ML-KEM and ML-DSA.

use serde_json::Value;
use skybridge_base::{Failure, Result};

use super::{Library, bytes, expect, list, mismatch};
use crate::{Kem, Provider, Scheme, Secret};

pub async fn check(provider: &dyn Provider, library: &dyn Library, file: &Value) -> Result<usize> {
    let mode = file["mode"].as_str().unwrap_or_default();
    let mut count = 0;
    for group in list(&file["testGroups"])? {
        for case in list(&group["tests"])? {
            let run = Case { provider, library, group, case };
            let result = match group["parameterSet"].as_str() {
                Some("ML-KEM-512") => run.check_kem(Kem::MlKem512).await,
                Some("ML-KEM-768") => run.check_kem(Kem::MlKem768).await,
                Some("ML-KEM-1024") => run.check_kem(Kem::MlKem1024).await,
                Some("ML-DSA-65") => run.check_signature(mode).await,
                _ => Err(mismatch("parameterSet")),
            };
            result.map_err(|Failure { code, message, .. }| {
                Failure::new(code, format!("{message} Case {}.", case["tcId"]))
            })?;
            count += 1;
        }
    }
    Ok(count)
}

struct Case<'a> {
    provider: &'a dyn Provider,
    library: &'a dyn Library,
    group: &'a Value,
    case: &'a Value,
}

impl Case<'_> {
    async fn check_kem(self, kem: Kem) -> Result<()> {
        let Self { provider, library, group, case } = self;
        match group["function"].as_str() {
            None => {
                let seed = [bytes(case, "d")?, bytes(case, "z")?].concat();
                expect(case, "ek", provider.kem_key(kem, &seed).await?.public())?;
                let keys = seed.as_array().and_then(|seed| library.kem_keys(kem, seed));
                expect(case, "dk", &keys.ok_or_else(|| mismatch("d"))?.private)
            }
            Some("encapsulation") => {
                let (public, coins) = (bytes(case, "ek")?, bytes(case, "m")?);
                let sent = provider.encapsulate(kem, &public, &coins).await?;
                expect(case, "c", &sent.ciphertext)?;
                expect(case, "k", sent.secret.expose())
            }
            Some(_) => {
                let (private, ciphertext) = (bytes(group, "dk")?, bytes(case, "c")?);
                let secret = library.decapsulator(kem, &private).and_then(|key| key(&ciphertext));
                expect(case, "k", secret.ok_or_else(|| mismatch("dk"))?.expose())
            }
        }
    }

    async fn check_signature(self, mode: &str) -> Result<()> {
        let Self { provider, library, group, case } = self;
        match mode {
            "keyGen" => {
                let seed = Secret::from(sized(case, "seed")?);
                expect(case, "pk", provider.signing_key(Scheme::MlDsa65, &seed).await?.public())?;
                let keys = library.signature_keys(seed.expose());
                expect(case, "sk", &keys.ok_or_else(|| mismatch("seed"))?.private)
            }
            "sigGen" => {
                let is_hedged = group["deterministic"] == false;
                let coins = if is_hedged { sized(case, "rnd")? } else { [0; 32] };
                let (private, message) = (bytes(case, "sk")?, bytes(case, "message")?);
                let signature = library.signer(&private).and_then(|key| key(&message, &coins));
                expect(case, "signature", &signature.ok_or_else(|| mismatch("sk"))?)
            }
            _ => {
                let key = library.verifier(&bytes(group, "pk")?).ok_or_else(|| mismatch("pk"))?;
                let verified = key(&bytes(case, "message")?, &bytes(case, "signature")?);
                if case["testPassed"] == verified { Ok(()) } else { Err(mismatch("testPassed")) }
            }
        }
    }
}

fn sized(object: &Value, name: &str) -> Result<[u8; 32]> {
    bytes(object, name)?.try_into().map_err(|_| mismatch(name))
}
