//! Puts verified files in place, many at a time: journal, one flush for all, then the renames.
//! While one batch waits for the disk the next gathers, so a slow flush makes batches larger
//! rather than the transfer slower.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::time::Duration;

use skybridge_base::{Result, Time};

use super::disk::{Disk, Ticket};
use super::journal::{self, Made, Record};
use super::tree::{Fate, Tree};
use crate::tally::Tally;
use crate::wire::Kind;
use crate::{
    FileStamp, NameObstacle, StoreRequest, StoreStep, StoredEntry, UndoneStep, unexpected,
};

const GATHER_FOR: Duration = Duration::from_millis(500);
const MAX_BATCH: usize = 4096;
const MAX_BACKLOG: usize = 2 * MAX_BATCH;

#[derive(Debug)]
pub enum Change {
    MakeFolder(u32),
    MakeLink(u32),
    /// Moves a whole file from this path to its final name.
    Place(u32, String),
    /// The file under the final name proved identical.
    Retain(u32),
    /// Nothing more will change in this folder, or with `None` in the store itself.
    Seal(Option<u32>),
}

#[derive(Debug, Default)]
enum State {
    #[default]
    Idle,
    /// The batch's files are being written, and its journal records if it `has_records`.
    Writing { batch: Vec<Change>, has_records: bool, ticket: Ticket },
    /// Holds the changes that give a name, by the position of the step that does so.
    Applying(BTreeMap<u32, Change>),
    /// These top-level folders are new. Their times of birth tell them from later namesakes.
    Inspecting(Vec<u32>),
}

#[derive(Debug, Default)]
pub struct Committer {
    queue: VecDeque<Change>,
    state: State,
    due_at: Option<Time>,
    journal_length: u64,
    /// Records that take back those of steps that were not done.
    retractions: Vec<Record>,
    /// Folders still in the queue whose records are on disk, which spares a flush for each level.
    recorded_ahead: BTreeSet<u32>,
}

impl Committer {
    pub fn new(journal_length: u64) -> Self {
        Self { journal_length, ..Self::default() }
    }

    pub fn push(&mut self, change: Change) {
        self.queue.push_back(change);
    }

    pub fn is_idle(&self) -> bool {
        self.queue.is_empty() && matches!(self.state, State::Idle)
    }

    pub fn is_behind(&self) -> bool {
        self.queue.len() >= MAX_BACKLOG
    }

    pub fn deadline(&self) -> Option<Time> {
        self.due_at
    }

    /// `hurry` when nothing more is coming that could join the batch.
    pub fn advance(&mut self, now: Time, hurry: bool, tree: &Tree, disk: &mut Disk) {
        if matches!(self.state, State::Idle) && !self.queue.is_empty() {
            let due_at = *self.due_at.get_or_insert(now + GATHER_FOR);
            let is_awaited = matches!(self.queue.front(), Some(Change::MakeFolder(_)));
            if hurry || is_awaited || now >= due_at || self.queue.len() >= MAX_BATCH {
                self.due_at = None;
                let batch = self.next_batch(tree);
                let has_records = tree.is_folder_store() && self.record(&batch, tree, disk);
                self.state = State::Writing { batch, has_records, ticket: disk.ticket() };
            }
        }
        if let State::Writing { batch, has_records, ticket } = &mut self.state
            && disk.has_written(*ticket)
        {
            let (steps, namings) = steps(mem::take(batch), *has_records, tree);
            disk.apply(steps);
            self.state = State::Applying(namings);
        }
    }

    /// A name is certain only once it is given, so what a folder holds waits for a later batch,
    /// and so do links.
    fn next_batch(&mut self, tree: &Tree) -> Vec<Change> {
        let mut folders = BTreeSet::new();
        let has_links = matches!(self.queue.front(), Some(Change::MakeLink(_)));
        let is_ready = |change: &&Change| {
            if let Change::MakeFolder(folder) = change {
                folders.insert(*folder);
            }
            let parent = change.recorded().and_then(|entry| tree.manifest[entry].parent);
            (has_links || !matches!(change, Change::MakeLink(_)))
                && parent.is_none_or(|parent| !folders.contains(&parent))
        };
        let count = self.queue.iter().take(MAX_BATCH).take_while(is_ready).count();
        self.queue.drain(..count).collect()
    }

    /// False if there was nothing to record.
    fn record(&mut self, batch: &[Change], tree: &Tree, disk: &mut Disk) -> bool {
        let mut entries: Vec<_> = batch.iter().filter_map(Change::recorded).collect();
        entries.retain(|entry| !self.recorded_ahead.remove(entry));
        if entries.is_empty() {
            return false;
        }
        let folders = self.queue.iter().take(MAX_BATCH).map_while(|change| match change {
            Change::MakeFolder(folder) => Some(*folder),
            _ => None,
        });
        entries.extend(folders.filter(|&folder| self.recorded_ahead.insert(folder)));
        let record = |entry| Record { path: tree.path(entry), made: tree.made(entry) };
        self.append(entries.into_iter().map(record), tree, disk);
        true
    }

    /// A name that appeared or was edited since the survey, or that the file system takes for
    /// another, is never replaced: the newcomer tries the next number.
    pub fn applied(
        &mut self,
        undone: &[UndoneStep],
        tree: &mut Tree,
        disk: &mut Disk,
        tally: &mut Tally,
    ) -> Result<()> {
        let State::Applying(mut namings) = mem::take(&mut self.state) else {
            return Err(unexpected("the end of a change"));
        };
        for &UndoneStep { position, cause } in undone.iter().rev() {
            let Some(change) = namings.remove(&position) else { continue };
            let Some(entry) = change.recorded() else { continue };
            let refused = (cause == NameObstacle::Refused).then_some(true);
            let made = Made { refused, ..Made::new(journal::UNDONE, 0, None) };
            self.retractions.push(Record { path: tree.path(entry), made });
            match cause {
                NameObstacle::Taken => tree.renumber(entry),
                NameObstacle::Refused => tree.respell(entry)?,
            }
            tree.set_fate(entry, Fate::Create);
            self.queue.push_front(change);
            self.recorded_ahead.clear();
        }
        for entry in namings.values().filter_map(Change::recorded) {
            tree.note_final_name(entry, tally);
        }
        let is_root = |&entry: &u32| {
            tree.manifest[entry].parent.is_none() && tree.manifest[entry].kind == Kind::Folder
        };
        let roots: Vec<_> = namings.values().filter_map(Change::recorded).filter(is_root).collect();
        if tree.is_folder_store() && !roots.is_empty() {
            disk.ask(StoreRequest::Inspect {
                paths: roots.iter().map(|&it| tree.path(it)).collect(),
            });
            self.state = State::Inspecting(roots);
        }
        Ok(())
    }

    pub fn inspected(
        &mut self,
        found: Vec<Option<StoredEntry>>,
        tree: &Tree,
        disk: &mut Disk,
    ) -> Result<()> {
        let State::Inspecting(roots) = mem::take(&mut self.state) else {
            return Err(unexpected("that reply from the store"));
        };
        let record = |(root, found): (u32, Option<StoredEntry>)| {
            let made = Made { born: Some(found?.born? as i64), ..tree.made(root) };
            Some(Record { path: tree.path(root), made })
        };
        self.append(roots.into_iter().zip(found).filter_map(record), tree, disk);
        Ok(())
    }

    fn append(&mut self, new: impl Iterator<Item = Record>, tree: &Tree, disk: &mut Disk) {
        let records: Vec<_> = self.retractions.drain(..).chain(new).collect();
        if !records.is_empty() {
            let data = journal::append(self.journal_length, &records);
            let offset = self.journal_length;
            self.journal_length += data.len() as u64;
            disk.write_state(tree.staging.journal(), offset, data);
        }
    }
}

impl Change {
    fn recorded(&self) -> Option<u32> {
        match *self {
            Self::MakeFolder(entry) | Self::MakeLink(entry) => Some(entry),
            Self::Place(entry, _) | Self::Retain(entry) => Some(entry),
            Self::Seal(_) => None,
        }
    }
}

fn steps(
    batch: Vec<Change>,
    has_records: bool,
    tree: &Tree,
) -> (Vec<StoreStep>, BTreeMap<u32, Change>) {
    let mut steps = Vec::new();
    if has_records {
        let files = batch.iter().filter_map(|change| match change {
            Change::Place(_, from) => Some(from.clone()),
            _ => None,
        });
        steps.push(StoreStep::Flush { paths: files.chain([tree.staging.journal()]).collect() });
    }

    let rename = |entry, from| {
        let replaces = tree.existing.get(&entry).filter(|_| tree.fate(entry) == Fate::Replace);
        StoreStep::Rename { from, to: tree.path(entry), replaces: replaces.copied() }
    };
    let mut namings = BTreeMap::new();
    let mut sealed = Vec::new();
    for change in batch {
        match change {
            Change::MakeFolder(entry) => {
                steps
                    .push(StoreStep::MakeFolder { path: tree.path(entry), mode: tree.mode(entry) });
            }
            Change::MakeLink(entry) if tree.is_folder_store() => {
                let path = tree.staged_path(entry);
                steps.push(StoreStep::Remove { path: path.clone() });
                steps.push(StoreStep::MakeLink { path: path.clone(), target: tree.target(entry) });
                steps.push(rename(entry, path));
            }
            Change::MakeLink(entry) => {
                steps.push(StoreStep::MakeLink {
                    path: tree.path(entry),
                    target: tree.target(entry),
                });
            }
            Change::Place(entry, ref from) => {
                if tree.restaged.contains(&entry) {
                    steps.extend(attributes(entry, from.clone(), None, tree));
                }
                steps.push(rename(entry, from.clone()));
            }
            Change::Retain(entry) => {
                if tree.fate(entry) == Fate::Replace {
                    let version = tree.existing.get(&entry).copied();
                    steps.extend(attributes(entry, tree.path(entry), version, tree));
                }
                continue;
            }
            Change::Seal(folder) => {
                let made_here = folder.filter(|&folder| tree.fate(folder) != Fate::Keep);
                steps.extend(
                    made_here.and_then(|folder| attributes(folder, tree.path(folder), None, tree)),
                );
                sealed.push(folder.map(|folder| tree.path(folder)).unwrap_or_default());
                continue;
            }
        }
        namings.insert(steps.len() as u32 - 1, change);
    }
    if !sealed.is_empty() {
        steps.push(StoreStep::Flush { paths: sealed });
    }
    (steps, namings)
}

fn attributes(
    entry: u32,
    path: String,
    only_if: Option<FileStamp>,
    tree: &Tree,
) -> Option<StoreStep> {
    let modified = tree.modified(entry);
    // A folder has had its mode since it was made, with any setgid bit that it inherited.
    let mode = tree.mode(entry).filter(|_| tree.manifest[entry].kind != Kind::Folder);
    let is_needed = modified.is_some() || mode.is_some();
    is_needed.then_some(StoreStep::SetAttributes { path, modified, mode, only_if })
}
