use std::path::{Path, PathBuf};

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_desktop::MAX_OFFERED;

use super::super::roster::Rights;
use crate::files::{DiskSource, folder_traits};

#[derive(Clone, clap::Args)]
pub struct ExchangeOptions {
    /// Files and folders that a viewer may fetch
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with = "no_files")]
    pub offer: Vec<PathBuf>,

    /// The folder for files that a viewer sends, made if missing [default: this one]
    #[arg(short, long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    #[arg(conflicts_with = "no_files")]
    pub out: Option<PathBuf>,

    /// Do not share the clipboard
    #[arg(long)]
    pub no_clipboard: bool,

    /// Take no files from a viewer
    #[arg(long)]
    pub no_files: bool,
}

impl ExchangeOptions {
    /// Call before connecting, so that a wrong path does not cost the code.
    pub fn check(&self) -> Result<()> {
        if self.offer.len() > MAX_OFFERED {
            let message = format!("--offer takes at most {MAX_OFFERED} paths. Offer their folder.");
            return Err(Failure::new(FailureCode::Usage, message));
        }
        DiskSource::new(&self.offer)?;
        self.out.as_deref().map(folder_traits).transpose().map(drop)
    }

    pub fn clipboard(&self) -> bool {
        !self.no_clipboard
    }

    pub fn files(&self) -> bool {
        !self.no_files
    }

    /// What else a viewer gets, to follow "this desktop" in the question.
    pub fn describe(&self, Rights { control, clipboard, files }: Rights) -> &'static str {
        let has_files = files && (control || !self.offer.is_empty());
        match (control && clipboard, has_files) {
            (true, true) => ", with clipboard and files",
            (true, false) => ", with clipboard",
            (false, true) => ", with files",
            (false, false) => "",
        }
    }

    pub(super) fn folder(&self) -> &Path {
        self.out.as_deref().unwrap_or(Path::new("."))
    }

    /// Only the last part of each path, and `.` as the folder that it is.
    pub(super) fn offered_names(&self) -> Vec<String> {
        let name = |path: &PathBuf| {
            let real = || path.canonicalize().ok()?.file_name().map(Into::into);
            let name: Option<std::ffi::OsString> = path.file_name().map(Into::into).or_else(real);
            name.unwrap_or_default().to_string_lossy().into()
        };
        self.offer.iter().map(name).collect()
    }
}
