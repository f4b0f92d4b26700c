//! Hashes what this side already holds, so that the sender can leave it out.

use std::collections::BTreeMap;

use skybridge_base::Result;

use super::disk::Disk;
use super::tree::Tree;
use crate::hash::FileHash;
use crate::reads::{BLOCK_BYTES, Job, Part, Purpose, Reads};
use crate::wire::Proof;
use crate::{ReadResult, StoreRange, StoreRequest};

#[derive(Debug, Default)]
pub struct Prover {
    reads: Reads,
    /// `None` while the rest of an unreadable file is dropped.
    hash: Option<FileHash>,
    proved: BTreeMap<u32, FileHash>,
    pub checked_bytes: u64,
    pub check_total: u64,
}

impl Prover {
    pub fn new(tree: &Tree) -> Self {
        let mut prover = Self::default();
        for (&entry, held) in &tree.held {
            prover.check_total += held.length;
            prover.reads.push(Job { entry, purpose: Purpose::Compare, start: 0, end: held.length });
        }
        prover
    }

    pub fn ask(&mut self, tree: &Tree, disk: &mut Disk) {
        let range = |part: &Part| {
            let entry = part.job.entry;
            let is_staged = tree.held.get(&entry).is_some_and(|held| held.is_staged);
            let path = if is_staged { tree.staged_path(entry) } else { tree.path(entry) };
            StoreRange { path, offset: part.offset, length: part.length }
        };
        while let Some(parts) = self.reads.plan(BLOCK_BYTES) {
            disk.ask(StoreRequest::Read { ranges: parts.iter().map(range).collect() });
        }
    }

    pub fn answer(&mut self, result: ReadResult, tree: &Tree) -> Result<Vec<Proof>> {
        self.reads.answer(result)?;
        let mut proofs = Vec::new();
        while let Some((parts, result)) = self.reads.take() {
            let mut rest = result.data.as_slice();
            for (part, read) in parts.iter().zip(&result.parts) {
                let (bytes, after) = rest.split_at(read.length as usize);
                rest = after;
                proofs.extend(self.take_part(part, bytes, tree));
            }
        }
        Ok(proofs)
    }

    fn take_part(&mut self, part: &Part, bytes: &[u8], tree: &Tree) -> Option<Proof> {
        let entry = part.job.entry;
        let mut hash = if part.is_first() { FileHash::default() } else { self.hash.take()? };
        if bytes.len() != part.length as usize {
            self.reads.cancel(entry);
            self.check_total -= part.job.end - part.offset;
            return Some(Proof { entry, digest: None });
        }
        hash.update(bytes);
        self.checked_bytes += bytes.len() as u64;
        if !part.is_last() {
            self.hash = Some(hash);
            return None;
        }
        let hash = hash.park(part.job.end == tree.manifest[entry].size);
        let proof = Proof { entry, digest: Some(hash.digest()) };
        self.proved.insert(entry, hash);
        Some(proof)
    }

    pub fn take_hash(&mut self, entry: u32) -> Option<FileHash> {
        self.proved.remove(&entry)
    }

    pub fn is_idle(&self) -> bool {
        self.reads.is_idle()
    }
}
