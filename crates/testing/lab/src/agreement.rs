//! Differential tests. Libraries in different processes are given the same seeded inputs, good
//! and malformed, and agree if the digests of all that they answered are equal.

use std::ops::Range;

use sha2::{Digest, Sha256};
use skybridge_base::Result;
use skybridge_crypto::vectors::{Keys, Library};
use skybridge_crypto::{Algorithm, Kem, Rng, Scheme, Secret};

use crate::{PURE, parse_operation, unknown, wrong_result};

/// How many inputs share a key, or a signature to spoil.
pub const BATCH: u32 = 8;

pub fn operations() -> Vec<String> {
    let steps =
        |algorithm: Algorithm, steps: [&str; 3]| steps.map(|step| format!("{algorithm} {step}"));
    [Kem::MlKem512, Kem::MlKem768, Kem::MlKem1024]
        .into_iter()
        .flat_map(|kem| steps(kem.into(), ["keygen", "encaps", "decaps"]))
        .chain(steps(Scheme::MlDsa65.into(), ["keygen", "sign", "verify"]))
        .collect()
}

/// The digest of the answers to these batches, a space, and how many inputs were refused.
pub fn transcript(library: &dyn Library, operation: &str, batches: Range<u32>) -> Result<String> {
    let (algorithm, step) = parse_operation(operation)?;
    let mut digest = Sha256::new();
    let mut refused = 0;
    for batch in batches {
        let seed = Secret::from(Sha256::digest(format!("{operation} {batch}")).0);
        let mut cases = Cases { library, rng: Rng::new(&seed) };
        let answers = match (algorithm, step) {
            (Algorithm::Kem(kem), "keygen") => {
                cases.keygen(|rng| library.kem_keys(kem, &rng.array()))
            }
            (Algorithm::Kem(kem), "encaps") => cases.encaps(kem),
            (Algorithm::Kem(kem), "decaps") => cases.decaps(kem),
            (_, "keygen") => cases.keygen(|rng| library.signature_keys(&rng.array())),
            (_, "sign") => cases.sign(),
            (_, "verify") => cases.verify(),
            _ => return Err(unknown(operation)),
        };
        for answer in answers.ok_or_else(wrong_result)? {
            refused += u32::from(answer.is_none());
            digest.update([u8::from(answer.is_some())]);
            digest.update(answer.unwrap_or_default());
        }
    }
    Ok(format!("{} {refused}", hex::encode(digest.finalize())))
}

/// `None` for an input that was refused.
type Answer = Option<Vec<u8>>;

struct Cases<'a> {
    library: &'a dyn Library,
    rng: Rng,
}

impl Cases<'_> {
    fn keygen(&mut self, generate: impl Fn(&mut Rng) -> Option<Keys>) -> Option<Vec<Answer>> {
        self.batch(|cases, _| {
            generate(&mut cases.rng).map(|keys| [keys.public, keys.private].concat())
        })
    }

    fn encaps(&mut self, kem: Kem) -> Option<Vec<Answer>> {
        let keys = self.library.kem_keys(kem, &self.rng.array())?;
        self.batch(|cases, index| {
            let public = cases.spoil_if(index >= 4, &keys.public);
            let sent = cases.library.encaps(kem, &public, &cases.rng.array())?;
            Some([&sent.ciphertext[..], sent.secret.expose()].concat())
        })
    }

    fn decaps(&mut self, kem: Kem) -> Option<Vec<Answer>> {
        let keys = self.library.kem_keys(kem, &self.rng.array())?;
        self.batch(|cases, index| {
            let sent = cases.library.encaps(kem, &keys.public, &cases.rng.array())?;
            let ciphertext = cases.spoil_if((3..6).contains(&index), &sent.ciphertext);
            let private = cases.spoil_if(index >= 6, &keys.private);
            Some(cases.library.decapsulator(kem, &private)?(&ciphertext)?.expose().into())
        })
    }

    fn sign(&mut self) -> Option<Vec<Answer>> {
        /// Libraries differ on values here that are out of range, so these are left whole.
        const SHORT_VECTORS: Range<usize> = 128..1536;
        let keys = self.library.signature_keys(&self.rng.array())?;
        let signer = self.library.signer(&keys.private)?;
        self.batch(|cases, index| {
            let (message, coins) = (cases.message(), cases.rng.array());
            if index > 0 {
                return signer(&message, &coins);
            }
            let mut private = cases.spoil_if(true, &keys.private);
            private.get_mut(SHORT_VECTORS)?.copy_from_slice(&keys.private[SHORT_VECTORS]);
            cases.library.signer(&private)?(&message, &coins)
        })
    }

    fn verify(&mut self) -> Option<Vec<Answer>> {
        const HINTS_LEN: usize = 61;
        let keys = self.library.signature_keys(&self.rng.array())?;
        let message = self.message();
        let signature = self.library.signer(&keys.private)?(&message, &self.rng.array())?;
        let verifier = self.library.verifier(&keys.public)?;
        let (body, hints) = signature.split_at(signature.len() - HINTS_LEN);
        self.batch(|cases, index| {
            let is_accepted = match index {
                0 => verifier(&message, &signature),
                1 => verifier(&cases.message(), &signature),
                2 => cases.library.verifier(&cases.spoil_if(true, &keys.public))?(
                    &message, &signature,
                ),
                3 | 4 => verifier(&message, &cases.spoil_if(true, &signature)),
                // A careless reader would take several encodings of the same hints.
                _ => verifier(&message, &[body, &cases.spoil_if(true, hints)].concat()),
            };
            is_accepted.then(Vec::new)
        })
    }

    fn batch(&mut self, mut case: impl FnMut(&mut Self, u32) -> Answer) -> Option<Vec<Answer>> {
        Some((0..BATCH).map(|index| case(self, index)).collect())
    }

    /// Lengths on both sides of the hash's block boundaries.
    fn message(&mut self) -> Vec<u8> {
        let mut text = vec![0; self.below(400)];
        self.rng.fill(&mut text);
        [PURE, &text].concat()
    }

    fn spoil_if(&mut self, is_wanted: bool, good: &[u8]) -> Vec<u8> {
        let mut bytes = good.to_vec();
        if !is_wanted {
            return bytes;
        }
        let at = self.below(bytes.len() - 1);
        match self.below(16) {
            0..6 => bytes[at] ^= 1 << self.below(8),
            6..9 => bytes.swap(at, at + 1),
            9 => bytes[at] = bytes[at + 1],
            10 => bytes[at..at + 2].fill(0xff),
            11 => bytes[at..].fill(0xff),
            12 => bytes[..at].fill(0),
            13 => self.rng.fill(&mut bytes),
            14 => bytes.truncate(at),
            _ => bytes.push(0),
        }
        bytes
    }

    fn below(&mut self, limit: usize) -> usize {
        u32::from_le_bytes(self.rng.array()) as usize % limit
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library;

    /// `tests/vectors` compares the SIMD code with RustCrypto on the same batches.
    #[test]
    fn liboqs_agrees_with_rust_crypto() {
        for operation in operations() {
            let of = |name| transcript(library(name).unwrap(), &operation, 0..64).unwrap();
            assert_eq!(of("liboqs"), of("rustcrypto"), "{operation}");
        }
    }
}
