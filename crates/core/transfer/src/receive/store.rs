//! The few things that a receiver asks of the place where files are saved.
//!
//! Paths are relative to that place, with `/` between names, and have been checked. `Inspect`,
//! `Read`, `Write` and `Space` are carried out in the order given. There is one `Apply` at a time,
//! and it may run alongside them. A platform that cannot write or apply aborts the connection.

use serde::{Deserialize, Serialize};

use crate::{FileKind, FileStamp, ReadResult};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum StoreLayout {
    /// A real folder. Files are written aside and renamed when whole, and transfers resume.
    #[default]
    Folder,
    /// One whole file after another under its final path, as in a ZIP stream. It is never asked
    /// to inspect or read, and its only steps are `MakeFolder`, `MakeLink` and `Close`.
    Sequence,
    /// A `Sequence` with room for one file, such as standard output or a download.
    Single,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum NameRules {
    /// Up to 255 bytes, and every spelling is a name of its own.
    #[default]
    Posix,
    /// Names that differ only in case or Unicode composition are one name.
    Apple,
    /// As `Apple`, without the characters and device names that Windows reserves. The choice for
    /// a platform that cannot tell.
    Windows,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(default, rename_all = "camelCase")]
pub struct StoreTraits {
    pub layout: StoreLayout,
    pub names: NameRules,
    pub links: bool,
    pub times: bool,
    pub modes: bool,
    pub space: Option<StoreSpace>,
}

/// In bytes, as the file system reports them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct StoreSpace {
    pub free: u64,
    pub total: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum StoreRequest {
    /// Says what is at each path, without following a link.
    Inspect {
        paths: Vec<String>,
    },
    Read {
        ranges: Vec<StoreRange>,
    },
    /// `data` holds the pieces end to end.
    Write {
        pieces: Vec<WritePiece>,
        #[serde(with = "serde_bytes")]
        #[cfg_attr(feature = "typescript", tsify(type = "Uint8Array"))]
        data: Vec<u8>,
    },
    /// Says how much room there is now. Asked only of a store whose traits give its space.
    Space,
    /// Carries out the steps in order.
    Apply {
        steps: Vec<StoreStep>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum StoreReply {
    Inspected {
        found: Vec<Option<StoredEntry>>,
    },
    Read {
        result: ReadResult,
    },
    Written,
    Space {
        #[serde(default)]
        space: Option<StoreSpace>,
    },
    Applied {
        undone: Vec<UndoneStep>,
    },
}

/// A `Claim`, `MakeFolder` or `Rename` that its name stood in the way of. Later steps go ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct UndoneStep {
    /// Among the steps, from 0.
    pub position: u32,
    pub cause: NameObstacle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum NameObstacle {
    /// Something else has the name.
    Taken,
    /// The disk cannot hold the name.
    Refused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct StoredEntry {
    pub kind: FileKind,
    pub stamp: FileStamp,
    /// Where a link points.
    #[serde(default)]
    pub target: Option<String>,
    /// When it was made, in milliseconds since the Unix epoch, if the disk records that.
    #[serde(default)]
    pub born: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct StoreRange {
    pub path: String,
    pub offset: u64,
    pub length: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct WritePiece {
    pub path: String,
    pub offset: u64,
    pub length: u32,
    /// Opens the file, making it if need be, and cuts it to `offset`.
    pub first: bool,
    /// Gives the file its time and closes it.
    pub last: bool,
    /// The size of the whole file, if known.
    pub size: Option<u64>,
    /// Milliseconds since the Unix epoch.
    pub modified: Option<i64>,
    /// Permission bits, before the umask.
    pub mode: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum StoreStep {
    /// Takes a folder for unfinished files, which only its owner may enter, and lets go of any
    /// other. It is `Taken` if another transfer is using it.
    Claim {
        path: String,
        /// Makes it, and it is `Taken` if it exists. If not set, it is `Taken` unless it exists.
        fresh: bool,
        /// Nothing in it can resume, so the platform removes it if the transfer fails.
        disposable: bool,
    },
    /// Its parent exists. It is `Taken` if anything has the name.
    MakeFolder {
        path: String,
        mode: Option<u32>,
    },
    MakeLink {
        path: String,
        target: String,
    },
    /// Makes these files and folders survive a loss of power, all at once. "" is the store itself.
    Flush {
        paths: Vec<String>,
    },
    /// It is `Taken` if anything has the name, other than the version that it `replaces`.
    Rename {
        from: String,
        to: String,
        replaces: Option<FileStamp>,
    },
    SetAttributes {
        path: String,
        modified: Option<i64>,
        mode: Option<u32>,
        /// Any other version is left as it is.
        only_if: Option<FileStamp>,
    },
    /// Removes a file or link in the claimed folder, if it is there.
    Remove {
        path: String,
    },
    /// The last step: removes the claimed folder with all in it, or ends the sequence.
    Close,
}
