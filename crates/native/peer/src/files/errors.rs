use std::io::{self, ErrorKind};
use std::path::Path;

use skybridge_base::{Failure, FailureCode, text};

pub fn shown(path: &Path) -> String {
    text::inert(&path.to_string_lossy())
}

/// Such as "permission denied".
pub fn reason(error: &io::Error) -> String {
    if error.kind() == ErrorKind::BrokenPipe {
        return "the program that was reading it has stopped".into();
    }
    let message = error.to_string();
    let words = message.split(" (os error").next().unwrap_or_default();
    let mut reason = text::inert(words.trim_end_matches('.'));
    if let Some(initial) = reason.get_mut(..1) {
        initial.make_ascii_lowercase();
    }
    reason
}

/// Both sides are shown it, so `what` holds no absolute path.
pub fn storage(what: &str, error: &io::Error) -> Failure {
    if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) {
        let message = "The receiver's disk is full. Make room and send again to move the rest.";
        return Failure::new(FailureCode::DiskFull, message);
    }
    if error.kind() == ErrorKind::InvalidFilename && cfg!(unix) {
        let message = "A name or path is too long for the receiver's folder. Receive into a folder \
                       with a shorter path, or send an archive.";
        return Failure::new(FailureCode::Storage, message);
    }
    let message = format!("The receiver cannot {}: {}.", text::inert(what), reason(error));
    Failure::new(FailureCode::Storage, message)
}

/// Nothing is at a path, whether its last name is missing or an earlier one is no folder.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// The disk cannot hold such a name.
pub fn is_refused_name(error: &io::Error) -> bool {
    #[cfg(unix)]
    let is_refused = rustix::io::Errno::from_io_error(error) == Some(rustix::io::Errno::ILSEQ);
    #[cfg(windows)]
    let is_refused = error.kind() == ErrorKind::InvalidFilename;
    is_refused || error.kind() == ErrorKind::InvalidInput
}

pub fn is_too_long(error: &io::Error) -> bool {
    error.kind() == ErrorKind::InvalidFilename
}

pub fn misdirected() -> Failure {
    Failure::new(FailureCode::Internal, "A store was asked for what it cannot do. This is a bug.")
}
