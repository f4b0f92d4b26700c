//! A listed size is not always the length: a file in `/proc` lists none, and one in `/sys` a page.
//! Such a file also differs from one read to the next, so it is read once, while it is listed, and
//! sent from memory. Every other file is asked for one byte past its end, which it must not have.

use std::collections::{BTreeMap, VecDeque};

use skybridge_base::Result;

use super::Origin;
use crate::reads::{BLOCK_BYTES, Part, Purpose};
use crate::{FileKind, FileStamp, ReadPart, ReadResult, SourceEntry, SourceRange, unexpected};

/// For all such files together.
const MAX_SNAPSHOT_BYTES: u32 = 64 << 20;
const FIRST_GUESS: u32 = 64 << 10;
const MAX_PROBES: usize = 256;
const TOO_LONG: &str = "it is longer than its listed size, so send it through a pipe";

#[derive(Debug, Default)]
pub struct Lengths {
    /// By the platform's number for the file.
    snapshots: BTreeMap<u32, Vec<u8>>,
    snapshot_bytes: u32,
    /// While listing: the files to check, by their position in the folder, and how.
    doubts: Vec<(usize, Check)>,
    checking: Vec<(usize, Check)>,
    /// While sending: for each outstanding read, its ranges as they were meant, and their stamps.
    asked: VecDeque<Vec<(SourceRange, FileStamp)>>,
}

#[derive(Clone, Copy, Debug)]
enum Check {
    /// Whether it ends where it is said to.
    End,
    /// All of it in one read, if it has less than this.
    Whole(u32),
}

impl Lengths {
    /// Notes an entry of the current folder whose length has to be checked.
    pub fn doubt(&mut self, position: usize, entry: &SourceEntry) {
        if entry.unallocated && entry.kind == FileKind::File && entry.error.is_none() {
            self.doubts.push((position, Check::End));
        }
    }

    pub fn next_check(&mut self, entries: &[SourceEntry]) -> Option<Vec<SourceRange>> {
        let (mut ranges, mut bytes) = (Vec::new(), 0);
        while bytes < BLOCK_BYTES && ranges.len() < MAX_PROBES {
            let Some((position, check)) = self.doubts.pop() else { break };
            let SourceEntry { id, stamp, .. } = entries[position];
            let (offset, length) = match check {
                Check::End => (stamp.size.saturating_sub(1), 2),
                Check::Whole(length) => (0, length),
            };
            ranges.push(SourceRange { id, offset, length });
            bytes += length;
            self.checking.push((position, check));
        }
        Some(ranges).filter(|ranges| !ranges.is_empty())
    }

    pub fn is_checking(&self) -> bool {
        !self.checking.is_empty()
    }

    /// Puts the true size into each entry that has been read whole.
    pub fn take_check(&mut self, result: &ReadResult, entries: &mut [SourceEntry]) -> Result<()> {
        let mut data = &result.data[..];
        for ((position, check), part) in self.checking.drain(..).zip(&result.parts) {
            let bytes = data.split_off(..part.length as usize).ok_or_else(wrong_length)?;
            let entry = &mut entries[position];
            let room = MAX_SNAPSHOT_BYTES - self.snapshot_bytes;
            let has_changed = part.stamp.is_some_and(|now| now.size != entry.stamp.size);
            let is_as_listed =
                part.error.is_none() && bytes.len() as u64 == entry.stamp.size.min(1);
            match check {
                Check::End if is_as_listed || has_changed => {}
                Check::End => self.doubts.push((position, Check::Whole(FIRST_GUESS))),
                Check::Whole(_) if part.error.is_some() => entry.error.clone_from(&part.error),
                Check::Whole(_) if part.length > room => entry.error = Some(TOO_LONG.into()),
                Check::Whole(asked) if part.length == asked => {
                    self.doubts.push((position, Check::Whole((asked * 8).min(room + 1))));
                }
                Check::Whole(_) => {
                    entry.stamp.size = part.length.into();
                    self.snapshot_bytes += part.length;
                    self.snapshots.insert(entry.id, bytes.to_vec());
                }
            }
        }
        Ok(())
    }

    /// What to ask the platform for. Its answer goes through [`Self::correct`].
    pub fn request(&mut self, parts: &[Part], origins: &[Origin]) -> Vec<SourceRange> {
        let mut meant = Vec::with_capacity(parts.len());
        let ask = |part: &Part| {
            let Origin { id, stamp } = origins[part.job.entry as usize];
            let range = SourceRange { id, offset: part.offset, length: part.length };
            meant.push((range, stamp));
            if self.snapshots.contains_key(&id) {
                return SourceRange { length: 0, ..range };
            }
            // Only a disk's files have a revision. A browser gives no more than it has listed.
            let ends = part.is_last() && part.job.purpose == Purpose::Send;
            SourceRange {
                length: part.length + u32::from(ends && stamp.revision.is_some()),
                ..range
            }
        };
        let ranges = parts.iter().map(ask).collect();
        self.asked.push_back(meant);
        ranges
    }

    pub fn correct(&mut self, mut result: ReadResult) -> Result<ReadResult> {
        let meant = self.asked.pop_front().unwrap_or_default();
        let mut at = 0;
        for ((range, stamp), part) in meant.into_iter().zip(&mut result.parts) {
            let given = at..at + part.length as usize;
            let bytes = result.data.get(given.clone()).ok_or_else(wrong_length)?;
            if let Some(snapshot) = self.snapshots.get(&range.id) {
                let bytes = snapshot.iter().skip(range.offset as usize).take(range.length as usize);
                result.data.splice(given, bytes.copied());
                *part = ReadPart { length: range.length, ..ReadPart::default() };
            } else if bytes.len() == range.length as usize + 1 {
                result.data.remove(given.end - 1);
                part.length = range.length;
                // With another stamp it has grown, which the upload sees for itself.
                if part.stamp == Some(stamp) {
                    part.error = Some(TOO_LONG.into());
                }
            }
            at += part.length as usize;
        }
        Ok(result)
    }
}

fn wrong_length() -> skybridge_base::Failure {
    unexpected("a read of that length")
}
