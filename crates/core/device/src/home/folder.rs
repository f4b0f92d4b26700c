use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skybridge_base::{Advice, Failure, FailureCode, Result};
use zeroize::Zeroizing;

use crate::system::{Files, reason, shown};

const LARGEST_FILE: u64 = 1 << 20;

/// The home or a folder in it. Its calls block, and it can go to the thread that makes them.
#[derive(Clone)]
pub struct Folder {
    pub files: Arc<dyn Files>,
    pub path: PathBuf,
}

impl Folder {
    pub fn path_of(&self, name: &str) -> PathBuf {
        self.files.join(&self.path, name)
    }

    pub fn inner(&self, name: &str) -> Self {
        Self { files: self.files.clone(), path: self.path_of(name) }
    }

    pub fn exists(&self) -> bool {
        self.files.metadata(&self.path, true).is_ok()
    }

    pub fn list(&self) -> Result<Vec<String>> {
        Ok(unless_missing(&self.path, self.files.list(&self.path))?.unwrap_or_default())
    }

    /// `None` if there is no such file.
    pub fn read(&self, name: &str) -> Result<Option<Zeroizing<Vec<u8>>>> {
        let path = self.path_of(name);
        let bytes = self.files.metadata(&path, true).and_then(|metadata| {
            // The core calls an empty file damaged, which these are.
            let is_plausible = metadata.is_file && metadata.len <= LARGEST_FILE;
            if is_plausible { self.files.read(&path, 0, LARGEST_FILE as usize) } else { Ok(vec![]) }
        });
        unless_missing(&path, bytes.map(Zeroizing::new))
    }

    /// A file that is not there is no error.
    pub fn remove(&self, name: &str) -> io::Result<()> {
        match self.files.remove(&self.path_of(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }

    pub fn fault_in(&self, name: &str, fault: impl Display) -> Failure {
        Failure::new(FailureCode::Storage, format!("{}: {fault}", shown(&self.path_of(name))))
    }
}

pub fn unless_missing<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(|error| cannot("read", path, &error)),
    }
}

pub fn cannot(verb: &str, path: &Path, error: &io::Error) -> Failure {
    let (path, reason) = (shown(path), reason(error));
    let message = format!("Cannot {verb} {path}: {reason}. Mend that, or choose another home.");
    Failure::new(FailureCode::Storage, message).advising(Advice::ChooseHome)
}
