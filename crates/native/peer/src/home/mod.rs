//! The home folder, in the format that the Node command line keeps too. docs/pairing.md describes
//! it. Reading needs no lock and writes nothing, since every file is replaced whole.

mod audit;
mod hop;
mod identity;
mod lock;
mod pairings;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{env, fs};

pub use audit::{AuditOrder, AuditWriter};
pub use pairings::Watch;
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_settings::Settings;
use zeroize::Zeroizing;

use crate::cli::GlobalOptions;
use crate::files::errors::{reason, shown};

const LARGEST_FILE: u64 = 1 << 20;

/// Whatever writes may wait for the lock and the disk, so a thread that runs connections calls it
/// through [`Home::off_thread`].
#[derive(Clone)]
pub struct Home {
    folder: PathBuf,
}

impl Home {
    /// `--home`, or else the platform's usual folder. Nothing is made here.
    pub fn new(options: &GlobalOptions) -> Result<Self> {
        let named = options.home.as_ref().filter(|home| !home.is_empty()).map(PathBuf::from);
        let folder =
            named.or_else(|| Some(usual_parent()?.join("skybridge"))).ok_or_else(|| {
                Failure::new(
                    FailureCode::Storage,
                    "This user has no home. Name a folder with --home.",
                )
            })?;
        Ok(Self { folder: std::path::absolute(&folder).unwrap_or(folder) })
    }

    pub fn settings(&self) -> Result<Settings> {
        let path = self.folder.join(skybridge_settings::FILE_NAME);
        if !path.exists() {
            return Ok(Settings::default());
        }
        let file = if path.is_file() {
            fs::read(&path)
        } else {
            Err(io::Error::other("it is not a file"))
        };
        Settings::parse(&file.map_err(|error| cannot("read", &path, &error))?)
            .map_err(|fault| Failure::new(fault.code, format!("{}: {fault}", shown(&path))))
    }

    /// Starts `work` at once. It runs to its end even if the future is dropped.
    pub fn off_thread<T: Send + 'static, Work: FnOnce(&Home) -> Result<T> + Send + 'static>(
        &self,
        work: Work,
    ) -> impl Future<Output = Result<T>> + use<T, Work> {
        let home = self.clone();
        let task = tokio::task::spawn_blocking(move || work(&home));
        async { task.await.map_err(crate::unexpected)? }
    }
}

fn usual_parent() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let in_home = |path| Some(env::home_dir()?.join(path));
    if cfg!(windows) {
        variable("LOCALAPPDATA").or_else(|| in_home("AppData/Local"))
    } else if cfg!(target_os = "macos") {
        in_home("Library/Application Support")
    } else {
        variable("XDG_CONFIG_HOME").or_else(|| in_home(".config"))
    }
}

/// `None` if there is no such file.
fn read(path: &Path) -> Result<Option<Zeroizing<Vec<u8>>>> {
    let bytes = fs::metadata(path).and_then(|metadata| {
        // The core calls an empty file damaged, which these are.
        let is_plausible = metadata.is_file() && metadata.len() <= LARGEST_FILE;
        if is_plausible { fs::read(path) } else { Ok(Vec::new()) }
    });
    unless_missing(path, bytes.map(Zeroizing::new))
}

fn unless_missing<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(|error| cannot("read", path, &error)),
    }
}

fn cannot(verb: &str, path: &Path, error: &io::Error) -> Failure {
    let (path, reason) = (shown(path), reason(error));
    let message = format!("Cannot {verb} {path}: {reason}. Mend that, or choose another --home.");
    Failure::new(FailureCode::Storage, message)
}

fn fault_in(path: &Path, fault: impl std::fmt::Display) -> Failure {
    Failure::new(FailureCode::Storage, format!("{}: {fault}", shown(path)))
}
