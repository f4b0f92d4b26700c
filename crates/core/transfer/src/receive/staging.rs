//! The folder that holds a transfer's unfinished files. Transfers with the same top-level names
//! have a series of such folders between them, and each uses one of its own.

use skybridge_base::cbor;

use crate::manifest::Manifest;
use crate::names::STAGING_PREFIX;
use crate::{Provenance, StoreStep};

/// The length of the series.
pub const MAX_NAMESAKES: usize = 1024;

/// The last byte is the version of the folder's layout. Version 1 had no such file.
const ABOUT_HEADER: &[u8] = b"SkyBridge transfer\n\x02";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Staging(String);

impl Staging {
    pub fn first(manifest: &Manifest) -> Self {
        let mut hasher = blake3::Hasher::new();
        // All streams share a series, so that each clears away what a killed one has left.
        for index in manifest.children(None).filter(|_| !manifest.is_stream()) {
            hasher.update(manifest[index].name.as_bytes()).update(b"/");
        }
        Self::named(hasher.finalize())
    }

    pub fn next(&self) -> Self {
        Self::named(blake3::hash(self.0.as_bytes()))
    }

    fn named(hash: blake3::Hash) -> Self {
        Self(format!("{STAGING_PREFIX}{:.16}", hash.to_hex()))
    }

    pub fn path(&self) -> String {
        self.0.clone()
    }

    pub fn about(&self) -> String {
        format!("{}/about", self.0)
    }

    pub fn journal(&self) -> String {
        format!("{}/journal", self.0)
    }

    pub fn partial(&self, path: &str) -> String {
        format!("{}/{:.32}", self.0, blake3::hash(path.as_bytes()).to_hex())
    }

    pub fn claim(&self, fresh: bool, provenance: &Provenance) -> StoreStep {
        StoreStep::Claim { path: self.path(), fresh, disposable: provenance.is_stream() }
    }
}

pub fn write_about(provenance: &Provenance) -> Vec<u8> {
    [ABOUT_HEADER, &cbor::encode(provenance)].concat()
}

pub fn read_about(bytes: &[u8]) -> Option<Provenance> {
    cbor::decode("provenance", bytes.strip_prefix(ABOUT_HEADER)?).ok()
}
