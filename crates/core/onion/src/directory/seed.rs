use std::rc::Rc;

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::provider::at_once;
use skybridge_crypto::{Label, Provider, Secret, SigningKey, kdf};
use zeroize::Zeroizing;

use super::signed::SCHEME;

const MAGIC: &[u8] = b"SBHK";
const VERSION: u8 = 1;
const CHECKSUM_LEN: usize = 8;

/// What the keys of a hop, or of a list's publisher, come from. It is stored as magic, version,
/// seed and checksum.
#[derive(Debug)]
pub struct Seed(pub Secret<32>);

impl Seed {
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        let content = [MAGIC, &[VERSION], self.0.expose()];
        let checksum = kdf::hash(&content);
        Zeroizing::new([content[0], content[1], content[2], &checksum[..CHECKSUM_LEN]].concat())
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let fault = |message| Failure::new(FailureCode::Storage, message);
        let seed = match bytes.strip_prefix(MAGIC) {
            Some([version, ..]) if *version > VERSION => {
                return Err(fault("The key was written by a newer SkyBridge. Update this one."));
            }
            Some([_, rest @ ..]) => rest.get(..32).and_then(Secret::from_slice).map(Self),
            _ => None,
        };
        seed.filter(|seed| skybridge_crypto::equal(&seed.to_bytes(), bytes)).ok_or_else(|| {
            fault("The key is damaged. Restore it from a backup, or move it away for a new one.")
        })
    }

    pub(crate) fn signing_key(
        &self,
        provider: &dyn Provider,
        label: Label,
    ) -> Result<Rc<dyn SigningKey>> {
        at_once(provider.signing_key(SCHEME, &kdf::derive(self.0.expose(), label, &[&[0]])))
    }

    pub(crate) fn onion_seed(&self) -> Secret<96> {
        kdf::derive(self.0.expose(), Label::HopKey, &[&[1]])
    }
}
