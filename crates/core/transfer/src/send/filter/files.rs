//! Files outside what is sent. Code that needs one that has not been fetched yet halts, and is run
//! again from its start once the platform has answered.

use std::collections::BTreeMap;

use skybridge_base::text::excerpt;
use skybridge_base::{Failure, FailureCode, Result};

use crate::{Fetched, unexpected};

/// The index of a repository with a million files takes less than half of this.
pub const MAX_FETCH_BYTES: u32 = 256 << 20;

#[derive(Debug)]
pub enum Halt {
    Fetch(Vec<u8>),
    Failed(Failure),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

#[derive(Debug, Default)]
pub struct Files(BTreeMap<Vec<u8>, Fetched>);

impl Files {
    pub fn learn(&mut self, path: Vec<u8>, file: Fetched) {
        self.0.insert(path, file);
    }

    /// Whatever the platform answered, an error too.
    pub fn answer(&self, path: &[u8]) -> Result<&Fetched, Halt> {
        if !is_absolute(path) {
            return Err(unexpected("a relative path").into());
        }
        self.0.get(path).ok_or_else(|| Halt::Fetch(path.to_vec()))
    }

    /// Going on without a file that is there could send the very secrets that it keeps out.
    pub fn get(&self, path: &[u8]) -> Result<&Fetched, Halt> {
        let file = self.answer(path)?;
        file.error.as_ref().map_or(Ok(file), |error| Err(unreadable(path, error).into()))
    }

    /// Empty unless a file is there.
    pub fn content(&self, path: &[u8]) -> Result<&[u8], Halt> {
        Ok(&self.get(path)?.content)
    }

    pub fn real_path(&self, path: &[u8]) -> Result<Option<&[u8]>, Halt> {
        Ok(self.get(path)?.real_path.as_deref())
    }
}

pub fn unreadable(path: &[u8], reason: &str) -> Failure {
    let (path, reason) = (excerpt(&String::from_utf8_lossy(path), 200), excerpt(reason, 200));
    let message = format!("Cannot tell what git ignores without {path}: {reason}.");
    Failure::new(FailureCode::Storage, message)
}

pub fn is_absolute(path: &[u8]) -> bool {
    matches!(path, [b'/', ..] | [_, b':', b'/' | b'\\', ..])
}

/// An absolute `path` stands for itself.
pub fn join(folder: &[u8], path: &[u8]) -> Vec<u8> {
    if is_absolute(path) {
        return path.to_vec();
    }
    [folder.strip_suffix(b"/").unwrap_or(folder), b"/", path].concat()
}

/// A path's folder and last name. `None` for a root.
pub fn split(path: &[u8]) -> Option<(&[u8], &[u8])> {
    let slash = path.iter().rposition(|&byte| byte == b'/')?;
    let folder = &path[..slash + usize::from(!is_absolute(&path[..slash]))];
    Some((folder, &path[slash + 1..])).filter(|(_, name)| !name.is_empty())
}
