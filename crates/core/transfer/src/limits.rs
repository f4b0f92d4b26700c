//! Every limit of a transfer. The sender checks them before it shows a code, and the receiver
//! before it stores anything.

use std::fmt::Display;

use skybridge_base::{Failure, FailureCode};

/// Files, folders and links together.
pub const MAX_ENTRIES: u32 = 1_000_000;
pub const MAX_DEPTH: usize = 512;
/// Enough for the 255 UTF-16 units that Windows and macOS allow.
pub const MAX_NAME_BYTES: usize = 1024;
/// Also the limit for a link's target.
pub const MAX_PATH_BYTES: usize = 4096;
/// All names and link targets together.
pub const MAX_LISTING_BYTES: usize = 128 << 20;
pub const MAX_TOTAL_BYTES: u64 = 1 << 50;
pub const MAX_TEXT_BYTES: usize = 1_000_000;
pub const MAX_PATTERN_FILE_BYTES: usize = 1 << 20;
/// Past this, notices are counted but not listed.
pub const MAX_NOTICES: u32 = 10_000;

/// How much the files may grow between the offer and their turn, in all.
pub(crate) fn growth_allowance(offered: u64) -> u64 {
    (64 << 20) + offered / 10
}

/// Whether a JavaScript `Date` can hold this many milliseconds.
pub(crate) fn is_date(millis: i64) -> bool {
    millis.unsigned_abs() <= 8_640_000_000_000_000
}

pub(crate) fn exceeded(what: impl Display, remedy: &str) -> Failure {
    Failure::new(FailureCode::LimitExceeded, format!("{what}. {remedy}."))
}

pub(crate) fn check_entries(count: usize) -> Result<(), Failure> {
    if count > MAX_ENTRIES as usize {
        let what = format_args!("A transfer holds at most {MAX_ENTRIES} files and folders");
        return Err(exceeded(what, "Send it in parts, or as an archive"));
    }
    Ok(())
}

pub fn check_text(text: &str) -> Result<(), Failure> {
    if text.len() > MAX_TEXT_BYTES {
        let what = format_args!("A text is at most {MAX_TEXT_BYTES} bytes long");
        return Err(exceeded(what, "Send it as a file"));
    }
    Ok(())
}
