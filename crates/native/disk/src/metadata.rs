//! What the system says of a file, in the core's terms.

use std::fs::{Metadata, OpenOptions};
use std::io;
use std::path::{MAIN_SEPARATOR, Path};

use filetime::FileTime;
use skybridge_transfer::{FileKind, FileStamp};

pub use self::system::*;

pub fn kind_of(metadata: &Metadata) -> FileKind {
    match metadata.file_type() {
        kind if kind.is_file() => FileKind::File,
        kind if kind.is_dir() => FileKind::Folder,
        kind if kind.is_symlink() => FileKind::Link,
        _ => FileKind::Special,
    }
}

pub fn stamp_of(metadata: &Metadata) -> FileStamp {
    let modified = Some(millis(FileTime::from_last_modification_time(metadata)));
    FileStamp { size: metadata.len(), modified, revision: changed(metadata).map(millis) }
}

pub fn birth_of(metadata: &Metadata) -> Option<f64> {
    FileTime::from_creation_time(metadata).map(millis)
}

fn millis(time: FileTime) -> f64 {
    time.unix_seconds() as f64 * 1e3 + f64::from(time.nanoseconds()) / 1e6
}

pub fn time_from_millis(millis: i64) -> FileTime {
    FileTime::from_unix_time(millis.div_euclid(1000), millis.rem_euclid(1000) as u32 * 1_000_000)
}

pub fn link_target(link: &Path) -> io::Result<String> {
    Ok(link.read_link()?.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
}

#[cfg(unix)]
mod system {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
    use std::time::UNIX_EPOCH;

    use rustix::fs::OFlags;

    use super::*;

    pub(super) fn changed(metadata: &Metadata) -> Option<FileTime> {
        Some(FileTime::from_unix_time(metadata.ctime(), metadata.ctime_nsec() as u32))
    }

    pub fn mode_of(metadata: &Metadata) -> Option<u32> {
        Some(metadata.mode() & 0o777)
    }

    pub fn identity_of(metadata: &Metadata) -> Option<String> {
        // A number is given out again once its file is gone.
        let born = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let born = born.unwrap_or_default().as_nanos();
        (metadata.ino() != 0).then(|| format!("{}:{}:{born}", metadata.dev(), metadata.ino()))
    }

    /// A pipe or a link may have taken a file's place since it was examined.
    pub fn careful_open(follow_link: bool, mode: Option<u32>) -> OpenOptions {
        let flags =
            if follow_link { OFlags::NONBLOCK } else { OFlags::NONBLOCK | OFlags::NOFOLLOW };
        let mut options = OpenOptions::new();
        options.custom_flags(flags.bits().cast_signed()).mode(mode.unwrap_or(0o666));
        options
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::fs::OpenOptionsExt;

    use super::*;

    const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;

    pub(super) fn changed(_: &Metadata) -> Option<FileTime> {
        None
    }

    pub fn mode_of(_: &Metadata) -> Option<u32> {
        None
    }

    pub fn identity_of(_: &Metadata) -> Option<String> {
        None
    }

    pub fn careful_open(follow_link: bool, _mode: Option<u32>) -> OpenOptions {
        let mut options = OpenOptions::new();
        options.custom_flags(if follow_link { 0 } else { FILE_FLAG_OPEN_REPARSE_POINT });
        options
    }
}
