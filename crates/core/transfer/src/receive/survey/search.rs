//! Looks for the staging folder of an earlier run. Another transfer's is left alone.

use std::collections::{BTreeMap, VecDeque};
use std::{iter, mem};

use skybridge_base::Result;

use crate::receive::disk::Disk;
use crate::receive::journal::History;
use crate::receive::staging::{self, MAX_NAMESAKES, Staging};
use crate::receive::tree::Tree;
use crate::wire::Kind;
use crate::{FileKind, Provenance, StoreRange, StoreReply, StoreRequest, unexpected};

/// Transfers that end leave gaps in the series, so it is over only after this many in a row.
const FOLDERS_PER_REQUEST: usize = 32;
const ABOUT_BYTES: u32 = 4096;
const JOURNAL_READ_BYTES: u32 = 1 << 20;

/// A staging folder that this transfer may use.
#[derive(Debug)]
pub struct Earlier {
    pub staging: Staging,
    pub history: History,
    /// It holds the provenance of this transfer.
    pub is_labelled: bool,
}

#[derive(Debug, Default)]
enum State {
    #[default]
    Idle,
    Listing(Vec<Staging>),
    ReadingAbout(Staging),
    /// With the number of bytes read.
    ReadingJournal(Earlier, u64),
}

#[derive(Debug, Default)]
pub struct Search {
    state: State,
    /// The first folder of the series that has yet to be looked for, and how many came before.
    unlisted: Option<(Staging, usize)>,
    unread: VecDeque<Staging>,
    pub found: Option<Earlier>,
}

impl Search {
    pub fn series(first: Staging) -> Self {
        Self { unlisted: Some((first, 0)), ..Self::default() }
    }

    pub fn only(staging: Staging) -> Self {
        Self { unread: [staging].into(), ..Self::default() }
    }

    /// Asks the next question. False once the search is over.
    pub fn step(&mut self, disk: &mut Disk) -> bool {
        if !matches!(self.state, State::Idle) {
            return true;
        }
        if let Some(staging) = self.unread.pop_front() {
            read(staging.about(), 0, ABOUT_BYTES, disk);
            self.state = State::ReadingAbout(staging);
        } else if let Some((first, _)) = &self.unlisted {
            let series = iter::successors(Some(first.clone()), |staging| Some(staging.next()));
            let page: Vec<_> = series.take(FOLDERS_PER_REQUEST).collect();
            disk.ask(StoreRequest::Inspect { paths: page.iter().map(Staging::path).collect() });
            self.state = State::Listing(page);
        }
        !matches!(self.state, State::Idle)
    }

    pub fn handle(
        &mut self,
        reply: StoreReply,
        provenance: &Provenance,
        tree: &Tree,
        disk: &mut Disk,
    ) -> Result<()> {
        match (mem::take(&mut self.state), reply) {
            (State::Listing(page), StoreReply::Inspected { found }) => {
                let listed = self.unlisted.take().map_or(0, |(_, before)| before) + page.len();
                if listed < MAX_NAMESAKES && found.iter().any(Option::is_some) {
                    self.unlisted = page.last().map(|last| (last.next(), listed));
                }
                for (staging, found) in page.into_iter().zip(found) {
                    self.unread
                        .extend(found.filter(|it| it.kind == FileKind::Folder).map(|_| staging));
                }
            }
            (State::ReadingAbout(staging), StoreReply::Read { result }) => {
                let about = staging::read_about(&result.data);
                let is_labelled = about.as_ref().is_some_and(|it| provenance.continues(it));
                let earlier = Earlier { staging, history: History::default(), is_labelled };
                match about {
                    Some(about) if about.is_stream() => drop(self.found.get_or_insert(earlier)),
                    _ if provenance.is_stream() => {}
                    Some(_) if !is_labelled => {}
                    _ => self.read_journal(earlier, 0, disk),
                }
            }
            (State::ReadingJournal(mut earlier, offset), StoreReply::Read { result }) => {
                if earlier.history.read(&result.data) {
                    self.read_journal(earlier, offset + result.data.len() as u64, disk);
                } else {
                    self.weigh(earlier, tree);
                }
            }
            _ => return Err(unexpected("that reply from the store")),
        }
        Ok(())
    }

    fn read_journal(&mut self, earlier: Earlier, offset: u64, disk: &mut Disk) {
        read(earlier.staging.journal(), offset, JOURNAL_READ_BYTES, disk);
        self.state = State::ReadingJournal(earlier, offset);
    }

    fn weigh(&mut self, earlier: Earlier, tree: &Tree) {
        if !earlier.is_labelled && earlier.history.telling_files().next().is_none() {
            // Nothing says whose it is, so it serves only if no other turns up.
            self.found.get_or_insert(earlier);
        } else if earlier.is_labelled || offers_again(&earlier.history, tree) {
            *self = Self { found: Some(earlier), ..Self::default() };
        }
    }
}

fn read(path: String, offset: u64, length: u32, disk: &mut Disk) {
    disk.ask(StoreRequest::Read { ranges: vec![StoreRange { path, offset, length }] });
}

/// For a staging folder of version 1, which has only its journal to go by.
fn offers_again(history: &History, tree: &Tree) -> bool {
    // A top-level folder may have been given a number.
    let key = |path: &str, size| {
        let inner = path.split_once('/').map_or("", |(_, inner)| inner);
        (*blake3::hash(inner.as_bytes()).as_bytes(), size)
    };
    let mut offered = BTreeMap::<_, Vec<_>>::new();
    for file in tree.taken(Kind::File) {
        let entry = &tree.manifest[file];
        offered.entry(key(&tree.path(file), entry.size)).or_default().push(entry.modified);
    }
    history.telling_files().all(|(path, versions)| {
        versions.iter().any(|made| {
            let mut times = offered.get(&key(path, made.size)).into_iter().flatten();
            times.any(|&modified| made.is_version(made.size, modified))
        })
    })
}
