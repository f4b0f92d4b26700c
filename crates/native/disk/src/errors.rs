use std::io::{self, ErrorKind};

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
