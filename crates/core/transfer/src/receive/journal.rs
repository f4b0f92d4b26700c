//! The record of what an unfinished transfer has put in place, which lets the next run carry on
//! in the same folders and send no file twice. Each record is written before the change that it describes.

use std::collections::{BTreeMap, BTreeSet};

use minicbor::{Decode, Encode};
use skybridge_base::{Reader, cbor};

use crate::file::is_same_time;
use crate::wire::Kind;
use crate::{FileKind, StoredEntry, names};

/// The last byte is the format's version.
const HEADER: &[u8] = b"SkyBridge journal\n\x01";

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Record {
    #[n(0)]
    pub path: String,
    #[n(1)]
    pub made: Made,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Made {
    /// Or [`SAMPLE`], or [`UNDONE`].
    #[n(0)]
    pub kind: Kind,
    #[n(1)]
    pub size: u64,
    #[n(2)]
    pub modified: Option<i64>,
    #[n(3)]
    pub target: Option<String>,
    /// With [`UNDONE`]: the disk cannot hold the name.
    #[n(5)]
    pub refused: Option<bool>,
    /// Of a top-level folder, in a second record once it is made.
    #[n(6)]
    pub born: Option<i64>,
}

/// A file that was only offered. A staging folder of version 1 has these in place of a provenance.
const SAMPLE: Kind = Kind::Skipped;
/// Takes back the earlier records of a path, which something else turned out to have.
pub const UNDONE: Kind = Kind::LeftOut;

impl Made {
    pub fn new(kind: Kind, size: u64, modified: Option<i64>) -> Self {
        Self { kind, size, modified, target: None, refused: None, born: None }
    }

    /// Whether it is of a file with this size and time, as far as both times are known.
    pub fn is_version(&self, size: u64, modified: Option<i64>) -> bool {
        self.size == size && self.modified.zip(modified).is_none_or(|(a, b)| is_same_time(a, b))
    }

    /// `None` if it has the right size, but there is no time to tell an edit by.
    fn describes(&self, found: &StoredEntry) -> Option<bool> {
        match (self.kind, found.kind) {
            (Kind::Folder, FileKind::Folder) => Some(true),
            (Kind::Link, FileKind::Link) => Some(self.target == found.target),
            (Kind::File | Kind::Stream, FileKind::File) if self.size == found.stamp.size => {
                let times = self.modified.zip(found.stamp.modified_millis());
                times.map(|(set, kept)| is_same_time(set, kept))
            }
            _ => Some(false),
        }
    }
}

/// What earlier runs recorded.
#[derive(Debug, Default)]
pub struct History {
    /// A path has several records if a run was stopped just before it replaced the file.
    made: BTreeMap<String, Vec<Made>>,
    refused: BTreeSet<String>,
    unparsed: Vec<u8>,
    /// The end of the last whole record. What follows was torn, and is written over.
    length: u64,
}

impl History {
    /// Takes the journal's next bytes. False if there is no point in reading on.
    pub fn read(&mut self, bytes: &[u8]) -> bool {
        self.unparsed.extend_from_slice(bytes);
        let mut parsed = 0;
        if self.length == 0 {
            if !self.unparsed.starts_with(HEADER) {
                return false;
            }
            parsed = HEADER.len();
        }
        let mut reader = Reader::new("journal", &self.unparsed[parsed..]);
        let mut is_sound = true;
        while let Ok(bytes) = reader.vec16() {
            let record = cbor::decode::<Record>("journal", bytes).ok();
            let Some(record) = record.filter(|record| record.path.split('/').all(names::is_plain))
            else {
                is_sound = false;
                break;
            };
            if record.made.kind == UNDONE {
                self.made.remove(&record.path);
                self.refused.extend(record.made.refused.map(|_| record.path));
            } else {
                let versions =
                    self.made.entry(record.path).or_insert_with(|| Vec::with_capacity(1));
                if !versions.contains(&record.made) {
                    versions.push(record.made);
                }
            }
            parsed += 2 + bytes.len();
        }
        self.unparsed.drain(..parsed);
        self.length += parsed as u64;
        is_sound && !bytes.is_empty()
    }

    /// Whether `found` is something that an earlier run put at `path`, untouched since.
    pub fn made(&self, path: &str, found: &StoredEntry) -> bool {
        let is_ours = |ours: i64| found.born.is_none_or(|born| ours.abs_diff(born as i64) <= 1);
        let mut births = self.versions(path).filter_map(|made| made.born).peekable();
        (births.peek().is_none() || births.any(is_ours))
            && self.versions(path).any(|made| made.describes(found) == Some(true))
    }

    /// Whether only its contents can tell `found` from a file that an earlier run saved.
    pub fn may_have_made(&self, path: &str, found: &StoredEntry) -> bool {
        self.versions(path).any(|made| made.describes(found).is_none())
    }

    /// Whether an earlier run saved something at `path`, and nothing like what is `offered` now.
    pub fn is_outdated(&self, path: &str, offered: &Made) -> bool {
        let is_current = |made: &Made| {
            made.target == offered.target && made.is_version(offered.size, offered.modified)
        };
        let mut saved = self.versions(path).filter(|made| made.kind != SAMPLE).peekable();
        saved.peek().is_some() && !saved.any(is_current)
    }

    pub fn was_refused(&self, path: &str) -> bool {
        self.refused.contains(path)
    }

    fn versions(&self, path: &str) -> impl Iterator<Item = &Made> {
        self.made.get(path).into_iter().flatten()
    }

    /// The files by which a transfer with no provenance is known: those that had yet to arrive or,
    /// if none was recorded, all.
    pub fn telling_files(&self) -> impl Iterator<Item = (&str, &[Made])> {
        let is_awaited = |versions: &[Made]| versions.iter().all(|made| made.kind == SAMPLE);
        let has_awaited = self.made.values().any(|versions| is_awaited(versions));
        let is_telling = move |versions: &[Made]| {
            is_awaited(versions) || !has_awaited && versions.iter().any(|it| it.kind == Kind::File)
        };
        let records = self.made.iter().map(|(path, versions)| (path.as_str(), versions.as_slice()));
        records.filter(move |(_, versions)| is_telling(versions))
    }

    pub fn length(&self) -> u64 {
        self.length
    }
}

/// The bytes that add `records` to a journal of this length.
pub fn append(length: u64, records: &[Record]) -> Vec<u8> {
    let mut bytes = if length == 0 { HEADER.to_vec() } else { Vec::new() };
    for record in records {
        let record = cbor::encode(record);
        // The limits on paths keep a record far below 64 KiB.
        bytes.extend((record.len() as u16).to_le_bytes());
        bytes.extend(record);
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FileStamp;

    const VERSION_1: &str = concat!(
        "536b79427269646765206a6f75726e616c0a01",
        "0600826164820100",
        "0b008263642f618300031903e9"
    );

    fn file(size: u64, modified: f64) -> StoredEntry {
        let stamp = FileStamp { size, modified: Some(modified), revision: None };
        StoredEntry { kind: FileKind::File, stamp, target: None, born: None }
    }

    #[test]
    fn reads_and_writes_version_1() {
        let fixture = hex::decode(VERSION_1).unwrap();
        let folder = Made::new(Kind::Folder, 0, None);
        let made = Made::new(Kind::File, 3, Some(1001));
        let records =
            [Record { path: "d".into(), made: folder }, Record { path: "d/a".into(), made }];
        assert_eq!(hex::encode(append(0, &records)), VERSION_1);

        let mut history = History::default();
        history.read(&fixture[..30]);
        history.read(&fixture[30..]);
        assert!(history.made("d/a", &file(3, 1001.0)));
        assert!(history.made("d/a", &file(3, 2000.0)), "FAT rounds times");
        assert!(!history.made("d/a", &file(3, 1500.0)));
        assert!(!history.made("d/a", &file(4, 1001.0)));
    }

    #[test]
    fn stops_at_a_torn_or_unsafe_record() {
        let fixture = hex::decode(VERSION_1).unwrap();
        let mut history = History::default();
        history.read(&fixture[..fixture.len() - 1]);
        assert_eq!(history.length(), 27);

        let made = Made::new(Kind::File, 3, None);
        let mut history = History::default();
        assert!(!history.read(&append(0, &[Record { path: "d/../../a".into(), made }])));
        assert_eq!(history.telling_files().count(), 0);
    }
}
