//! Runs published test vectors, natively and in WASM alike.

mod cpace;
mod lattice;
mod library;

pub use library::{Decapsulator, Keys, Library, Signer, Verifier};
use serde_json::Value;
use skybridge_base::{Failure, FailureCode, Result};

use crate::provider::{RustCrypto, at_once};
use crate::{Kem, Provider};

/// The files that [`check`] takes.
pub const FILES: [&str; 7] = [
    "ml-kem-keygen.json",
    "ml-kem-encap-decap.json",
    "ml-dsa-65-keygen.json",
    "ml-dsa-65-siggen.json",
    "ml-dsa-65-sigver.json",
    "x-wing.json",
    "cpace-ristretto255.json",
];

/// Runs every case in one of [`FILES`] on [`RustCrypto`], and returns how many there were.
pub fn check(file_name: &str, json: &str) -> Result<usize> {
    at_once(check_provider(&RustCrypto, &RustCrypto, file_name, json))
}

/// Like [`check`], for a provider that takes its coins from the caller. Cases that start from an
/// expanded key or an internal function cannot pass through [`Provider`], and run on `library`.
pub async fn check_provider(
    provider: &dyn Provider,
    library: &dyn Library,
    file_name: &str,
    json: &str,
) -> Result<usize> {
    let file: Value = serde_json::from_str(json).map_err(|error| mismatch(&error.to_string()))?;
    match file_name {
        "x-wing.json" => check_x_wing(provider, &file).await,
        "cpace-ristretto255.json" => cpace::check(&file),
        _ => lattice::check(provider, library, &file).await,
    }
}

/// Reads a file from `SKYBRIDGE_VECTORS`, else from `../shared/vectors` beside the checkout, else
/// from where `npm run vectors` puts it.
#[cfg(not(target_family = "wasm"))]
pub fn read(file_name: &str) -> Result<String> {
    use std::env::{home_dir, var_os};
    use std::path::PathBuf;

    let beside = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../../shared/vectors"));
    let cache = var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.unwrap_or_else(|| home_dir().unwrap_or_default().join(".cache"));
    let usual = if beside.exists() { beside } else { cache.join("skybridge/vectors") };
    let path = var_os("SKYBRIDGE_VECTORS").map_or(usual, PathBuf::from).join(file_name);
    std::fs::read_to_string(&path).map_err(|error| {
        let message = format!("Cannot read {}: {error}. Try `npm run vectors`.", path.display());
        Failure::new(FailureCode::Internal, message)
    })
}

/// The hexadecimal field `name`.
pub fn bytes(object: &Value, name: &str) -> Result<Vec<u8>> {
    object[name].as_str().and_then(|text| hex::decode(text).ok()).ok_or_else(|| mismatch(name))
}

async fn check_x_wing(provider: &dyn Provider, file: &Value) -> Result<usize> {
    let cases = list(file)?;
    for case in cases {
        let key = provider.kem_key(Kem::XWing, &bytes(case, "seed")?).await?;
        expect(case, "pk", key.public())?;
        let sent = provider.encapsulate(Kem::XWing, key.public(), &bytes(case, "eseed")?).await?;
        expect(case, "ct", &sent.ciphertext)?;
        expect(case, "ss", sent.secret.expose())?;
        expect(case, "ss", key.decapsulate(&sent.ciphertext).await?.expose())?;
    }
    Ok(cases.len())
}

fn list(value: &Value) -> Result<&Vec<Value>> {
    value.as_array().ok_or_else(|| mismatch("a list of cases"))
}

fn expect(case: &Value, name: &str, actual: &[u8]) -> Result<()> {
    if bytes(case, name)? == actual { Ok(()) } else { Err(mismatch(name)) }
}

fn mismatch(what: &str) -> Failure {
    Failure::new(FailureCode::Internal, format!("A test vector fails at: {what}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rust_crypto_passes_the_published_vectors() {
        for file_name in FILES {
            let json = read(file_name).unwrap();
            let count = check(file_name, &json);
            assert!(matches!(count, Ok(1..)), "{file_name}: {count:?}");
        }
    }

    #[test]
    fn a_wrong_answer_is_noticed_in_the_published_vectors() {
        for file_name in FILES {
            let json = read(file_name).unwrap();
            let altered = json.replace("A1", "A2").replace("a1", "a2").replace("B69E", "B69F");
            assert!(check(file_name, &altered).is_err(), "{file_name}");
        }
    }
}
