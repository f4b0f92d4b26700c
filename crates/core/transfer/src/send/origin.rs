//! Where on the sender's disk an offer comes from, by which a receiver knows it again.

use crate::wire::Digest;
use crate::{FileKind, SourceEntry};

/// Picks one of the things that the user chose. An editor gives a file a new identity with each
/// save, so a folder is best, and then the largest file.
#[derive(Debug, Default)]
pub struct Origin(Option<(bool, u64, String)>);

impl Origin {
    pub fn consider(&mut self, chosen: &[SourceEntry]) {
        let rank = |entry: &SourceEntry| {
            let is_folder = entry.kind == FileKind::Folder;
            Some((is_folder, if is_folder { 0 } else { entry.stamp.size }, entry.identity.clone()?))
        };
        self.0 = chosen.iter().filter_map(rank).chain(self.0.take()).max();
    }

    pub fn digest(&self) -> Option<Digest> {
        let (.., identity) = self.0.as_ref()?;
        Some(Digest::from(*blake3::hash(identity.as_bytes()).as_bytes()))
    }
}
