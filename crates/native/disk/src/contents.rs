//! Inspects, reads and writes files in the target folder.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_device::system::storage_failure;
use skybridge_transfer::{StoreRange, StoreReply, StoreRequest, StoredEntry, WritePiece};

use crate::errors::{is_absent, is_refused_name, is_too_long};
use crate::metadata::{birth_of, kind_of, link_target, stamp_of};
use crate::partial_file::PartialFile;
use crate::reader::{FileRange, RangeReader};
use crate::target::Target;
use crate::traits::space_of;

/// No system finds a path of this length too long.
const SHORT_PATH_BYTES: usize = 1000;

pub struct Contents {
    target: Target,
    reader: RangeReader,
    /// Pieces of a large file and of the journal can interleave.
    open: HashMap<String, PartialFile>,
}

impl Contents {
    pub fn new(root: &Path) -> Self {
        Self { target: Target::new(root), reader: RangeReader::default(), open: HashMap::new() }
    }

    pub fn carry_out(&mut self, request: StoreRequest) -> Result<StoreReply> {
        self.target.look_afresh();
        match request {
            StoreRequest::Inspect { paths } => {
                let found = paths.iter().map(|path| match self.inspect(path) {
                    Ok(entry) => Ok(Some(entry)),
                    Err(error) if is_absent(&error) || is_refused_name(&error) => Ok(None),
                    Err(error) if is_too_long(&error) && self.is_short_path(path) => Ok(None),
                    Err(error) => Err(storage_failure(&format!("look at {path}"), &error)),
                });
                Ok(StoreReply::Inspected { found: found.collect::<Result<_>>()? })
            }
            StoreRequest::Read { ranges } => {
                let locate = |StoreRange { path, offset, length }| FileRange {
                    path: self.target.locate(&path),
                    follow_link: false,
                    offset,
                    length,
                };
                let ranges = ranges.into_iter().map(locate).collect();
                Ok(StoreReply::Read { result: self.reader.read(ranges) })
            }
            StoreRequest::Write { pieces, data } => {
                self.write(pieces, &data)
                    .map_err(|error| storage_failure("write a file", &error))?;
                Ok(StoreReply::Written)
            }
            StoreRequest::Space => Ok(StoreReply::Space { space: space_of(self.target.root()) }),
            StoreRequest::Apply { .. } => {
                Err(Failure::new(FailureCode::Internal, "A step went astray. This is a bug."))
            }
        }
    }

    fn inspect(&mut self, path: &str) -> io::Result<StoredEntry> {
        let located = self.target.locate(path);
        let path = located.map_err(|error| self.too_long(path).unwrap_or(error))?;
        let metadata = path.symlink_metadata()?;
        let target = metadata.is_symlink().then(|| link_target(&path)).transpose()?;
        Ok(StoredEntry {
            kind: kind_of(&metadata),
            stamp: stamp_of(&metadata),
            target,
            born: birth_of(&metadata),
        })
    }

    /// If such a path is too long, one of its names is, and that will be given a shorter one.
    fn is_short_path(&self, path: &str) -> bool {
        self.target.root().as_os_str().len() + path.len() < SHORT_PATH_BYTES
    }

    /// The system says so even if the folders on the way have yet to be made.
    fn too_long(&self, path: &str) -> Option<io::Error> {
        let error = self.target.root().join(path).symlink_metadata().err();
        error.filter(is_too_long)
    }

    fn write(&mut self, pieces: Vec<WritePiece>, mut data: &[u8]) -> io::Result<()> {
        for piece in pieces {
            let bytes =
                data.split_off(..piece.length as usize).ok_or(io::ErrorKind::InvalidInput)?;
            let mut file = match self.open.remove(&piece.path) {
                _ if piece.first => PartialFile::open(&self.target.locate(&piece.path)?, &piece)?,
                Some(file) => file,
                None => return Err(io::Error::other("an earlier part of it failed")),
            };
            file.write(bytes, piece.offset)?;
            if piece.last {
                file.close(piece.modified)?;
            } else {
                self.open.insert(piece.path, file);
            }
        }
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_found_too_long_before_its_folders_exist() {
        let root = tempfile::tempdir().unwrap();
        let mut contents = Contents::new(root.path());
        let mut inspect = |depth: usize| {
            contents.carry_out(StoreRequest::Inspect { paths: vec!["abc/".repeat(depth) + "x"] })
        };
        assert_eq!(inspect(10).unwrap(), StoreReply::Inspected { found: vec![None] });
        assert!(inspect(1023).unwrap_err().message.contains("too long"));
    }
}
