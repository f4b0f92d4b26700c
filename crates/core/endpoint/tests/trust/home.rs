//! What a device stores, in memory.

use std::collections::BTreeMap;

use skybridge_audit::{AuditFilter, Files, Log};
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::Secret;
use skybridge_endpoint::{Directory, PairingOutput};
use skybridge_handshake::{Identity, TrustRecord};

#[derive(Clone)]
pub struct Home {
    pub identity: Identity,
    /// The other device's record, as it is on disk.
    stored: Option<Vec<u8>>,
    pub folder: Folder,
}

impl Home {
    pub fn new(name: &str, seed: u8) -> Self {
        let identity = Identity::new(name, Secret::from([seed; 32]));
        Self { identity, stored: None, folder: Folder::default() }
    }

    pub fn record(&self) -> Option<TrustRecord> {
        self.stored.as_ref().map(|bytes| TrustRecord::from_bytes(bytes).unwrap())
    }

    pub fn change(&mut self, change: impl FnOnce(&mut TrustRecord)) {
        let mut record = self.record().unwrap();
        change(&mut record);
        self.stored = Some(record.to_bytes().to_vec());
    }

    pub fn write(&mut self, order: PairingOutput) {
        let earlier = self.record();
        let directory = Directory(earlier.iter().cloned().collect());
        let record = match (order, earlier) {
            (PairingOutput::Add { record }, _) => Some(directory.admit(*record.0).unwrap()),
            (PairingOutput::Edit { edit }, Some(it)) => {
                Some(directory.edit(&it.id(), edit).unwrap())
            }
            (PairingOutput::Remove { fingerprint }, Some(it)) => it.without(&fingerprint),
            (_, earlier) => earlier,
        };
        self.stored = record.map(|record| record.to_bytes().to_vec());
    }

    pub fn log<T>(&mut self, work: impl FnOnce(&mut Log<Folder>) -> T) -> T {
        let mut log = Log(std::mem::take(&mut self.folder));
        let result = work(&mut log);
        self.folder = log.0;
        result
    }

    /// How many entries of this type the log has.
    pub fn logged(&mut self, kind: &str) -> usize {
        let entries = self.log(|log| log.entries(&AuditFilter::default())).unwrap();
        entries.iter().filter(|entry| entry.kind == kind).count()
    }
}

#[derive(Clone, Default)]
pub struct Folder {
    pub files: BTreeMap<String, Vec<u8>>,
    pub is_read_only: bool,
}

impl Files for Folder {
    fn list(&self) -> Result<Vec<String>> {
        Ok(self.files.keys().cloned().collect())
    }

    fn read_end(&self, name: &str, max_len: usize) -> Result<Vec<u8>> {
        let file = self.files.get(name).map_or(&[][..], |file| file);
        Ok(file[file.len().saturating_sub(max_len)..].into())
    }

    fn append(&mut self, name: &str, bytes: &[u8]) -> Result<usize> {
        if self.is_read_only {
            return Err(Failure::new(FailureCode::Storage, "read-only"));
        }
        let file = self.files.entry(name.into()).or_default();
        file.extend(bytes);
        Ok(file.len())
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let file = self.files.remove(from).unwrap();
        self.files.insert(to.into(), file);
        Ok(())
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        self.files.remove(name);
        Ok(())
    }
}
