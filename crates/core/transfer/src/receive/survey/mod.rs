//! Looks at what the store already holds, without changing it: first at the top-level names, to
//! make the plan, and after consent at everything that the transfer would touch.

mod findings;
mod search;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;

use skybridge_base::Result;
use skybridge_base::text::inert;

pub use self::search::Earlier;
use self::search::Search;
use super::disk::Disk;
use super::tree::{Fate, Tree};
use crate::tally::Tally;
use crate::wire::{Kind, Verdict};
use crate::{
    Acceptance, ConflictChoice, NameConflict, Provenance, ReceivePlan, StoreLayout, StoreReply,
    StoreRequest, names, unexpected,
};

const PROBES_PER_REQUEST: usize = 1024;
/// A path up to this long is taken to fit in any store.
const SHORT_PATH_BYTES: usize = 128;

/// Why a path is inspected.
#[derive(Debug)]
enum Probe {
    Conflict(u32),
    /// Whether a top-level file has a beginning in a staging folder that says nothing else.
    Begun(u32),
    Place(u32, Consent),
    Partial(u32, String),
    /// A store that cannot hold this path fails to look at it, before any data has moved.
    Longest(u32),
}

/// What may become of whatever has an entry's name.
#[derive(Clone, Copy, Debug, Default)]
struct Consent {
    choice: ConflictChoice,
    /// In a folder that an earlier run made, the choice is about that run's files only.
    spares_edits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Searching,
    Planning,
    Deciding,
    /// The earlier run's staging folder is claimed, and then read again, as it may have changed.
    Claiming,
    Rereading,
    Placing,
    Resuming,
}

#[derive(Debug)]
pub enum Step {
    Wait,
    Plan(ReceivePlan),
    Complete,
}

#[derive(Debug)]
pub struct Survey {
    pub provenance: Provenance,
    /// Claimed by the time that the survey is complete.
    pub earlier: Option<Earlier>,
    /// Bytes on the disk that this transfer reuses or frees.
    pub reusable_bytes: u64,
    stage: Stage,
    search: Search,
    waiting: VecDeque<Probe>,
    asked: Vec<Probe>,
    resumes: bool,
    /// The top-level entries in which an earlier run saved something that has changed since.
    outdated: BTreeSet<u32>,
    /// What is to be replaced, as a disk that ignores case would know it.
    replaced: BTreeSet<[u8; 32]>,
    /// By entry, whether both are folders.
    conflicts: BTreeMap<u32, bool>,
}

impl Survey {
    pub fn new(tree: &Tree, provenance: Provenance) -> Self {
        Self {
            provenance,
            earlier: None,
            reusable_bytes: 0,
            stage: if tree.is_folder_store() { Stage::Searching } else { Stage::Planning },
            search: Search::series(tree.staging.clone()),
            waiting: VecDeque::new(),
            asked: Vec::new(),
            resumes: false,
            outdated: BTreeSet::new(),
            replaced: BTreeSet::new(),
            conflicts: BTreeMap::new(),
        }
    }

    pub fn accept(
        &mut self,
        acceptance: &Acceptance,
        tree: &mut Tree,
        disk: &mut Disk,
        tally: &mut Tally,
    ) -> Result<()> {
        if self.stage != Stage::Deciding {
            return Err(unexpected("consent before the plan"));
        }
        let choices: BTreeMap<_, _> = self.conflicts.keys().zip(&acceptance.choices).collect();
        for entry in roots(tree) {
            if is_dotfile(tree, entry) && !acceptance.dotfiles {
                tree.set_fate(entry, Fate::Pass);
                let name = || tree.name(entry).to_owned();
                tally.remark(Verdict::Withheld, name, "its name begins with a dot");
            } else if tree.is_folder_store() {
                let choice =
                    choices.get(&entry).map_or(ConflictChoice::KeepBoth, |&&choice| choice);
                self.waiting
                    .push_back(Probe::Place(entry, Consent { choice, spares_edits: false }));
            }
        }
        self.stage = Stage::Placing;
        if let Some(earlier) = self.earlier.take() {
            disk.apply(vec![earlier.staging.claim(false, &self.provenance)]);
            self.search = Search::only(earlier.staging);
            self.stage = Stage::Claiming;
        }
        Ok(())
    }

    /// Asks the next question, or says what the answers add up to.
    pub fn step(&mut self, tree: &mut Tree, disk: &mut Disk) -> Step {
        match self.stage {
            Stage::Searching | Stage::Rereading if self.search.step(disk) => return Step::Wait,
            Stage::Deciding | Stage::Claiming => return Step::Wait,
            Stage::Searching => {
                self.earlier = self.search.found.take();
                self.stage = Stage::Planning;
                self.look_at_roots(tree);
            }
            Stage::Rereading => {
                self.earlier = self.search.found.take();
                self.stage = Stage::Placing;
            }
            _ if !self.asked.is_empty() => return Step::Wait,
            _ if !self.waiting.is_empty() => {
                let count = self.waiting.len().min(PROBES_PER_REQUEST);
                self.asked = self.waiting.drain(..count).collect();
                let paths = self.asked.iter().map(|probe| self.path(probe, tree)).collect();
                disk.ask(StoreRequest::Inspect { paths });
                return Step::Wait;
            }
            Stage::Planning => {
                self.stage = Stage::Deciding;
                return Step::Plan(self.plan(tree));
            }
            Stage::Placing => {
                self.stage = Stage::Resuming;
                tree.inherit_passes();
                tree.allow_for_hard_links();
                self.waiting.extend(longest(tree).map(Probe::Longest));
                self.look_for_partials(tree);
            }
            Stage::Resuming => return Step::Complete,
        }
        self.step(tree, disk)
    }

    fn look_at_roots(&mut self, tree: &Tree) {
        self.waiting.extend(roots(tree).into_iter().map(Probe::Conflict));
        let Some(Earlier { history, is_labelled, .. }) = &self.earlier else { return };
        self.resumes = *is_labelled || history.length() > 0;
        if !self.resumes && !self.provenance.is_stream() {
            self.waiting.extend(roots(tree).into_iter().map(Probe::Begun));
        }
        let saved = tree.taken(Kind::File).chain(tree.taken(Kind::Link));
        let outdated = saved.filter(|&at| history.is_outdated(&tree.path(at), &tree.made(at)));
        self.outdated = outdated.filter_map(|at| tree.manifest.lineage(Some(at)).last()).collect();
    }

    fn plan(&self, tree: &Tree) -> ReceivePlan {
        let conflict = |(&entry, &merges)| NameConflict { name: inert(tree.name(entry)), merges };
        let dotfiles = roots(tree).into_iter().filter(|&entry| is_dotfile(tree, entry));
        ReceivePlan {
            conflicts: self.conflicts.iter().map(conflict).collect(),
            dotfiles: dotfiles.map(|entry| inert(tree.name(entry))).collect(),
            resumes: self.resumes,
        }
    }

    fn look_for_partials(&mut self, tree: &mut Tree) {
        let Some(earlier) = &self.earlier else { return };
        tree.staging = earlier.staging.clone();
        for file in tree.taken(Kind::File) {
            let (path, old_path) = (tree.staged_path(file), tree.staging.partial(&tree.path(file)));
            self.waiting.extend((old_path != path).then_some(Probe::Partial(file, old_path)));
            self.waiting.push_back(Probe::Partial(file, path));
        }
    }

    pub fn handle(
        &mut self,
        reply: StoreReply,
        tree: &mut Tree,
        disk: &mut Disk,
        tally: &mut Tally,
    ) -> Result<()> {
        match (self.stage, reply) {
            (Stage::Searching | Stage::Rereading, reply) => {
                self.search.handle(reply, &self.provenance, tree, disk)?;
            }
            (Stage::Claiming, StoreReply::Applied { undone }) => {
                self.stage = if undone.is_empty() { Stage::Rereading } else { Stage::Placing };
            }
            (_, StoreReply::Inspected { found }) if found.len() == self.asked.len() => {
                for (probe, found) in mem::take(&mut self.asked).into_iter().zip(found) {
                    self.learn(probe, found, tree, tally)?;
                }
            }
            _ => return Err(unexpected("that reply from the store")),
        }
        Ok(())
    }

    fn path(&self, probe: &Probe, tree: &Tree) -> String {
        match probe {
            Probe::Conflict(entry) | Probe::Longest(entry) | Probe::Place(entry, _) => {
                tree.path(*entry)
            }
            Probe::Begun(entry) => {
                let staging = self.earlier.as_ref().map_or(&tree.staging, |it| &it.staging);
                staging.partial(tree.name(*entry))
            }
            Probe::Partial(_, path) => path.clone(),
        }
    }
}

fn roots(tree: &Tree) -> Vec<u32> {
    tree.manifest.children(None).filter(|&entry| tree.fate(entry) != Fate::Pass).collect()
}

/// The entry with the longest path, if that could be too long.
fn longest(tree: &Tree) -> Option<u32> {
    let length =
        |entry| tree.manifest.lineage(Some(entry)).map(|at| tree.name(at).len() + 1).sum::<usize>();
    let saved = (0..tree.manifest.len())
        .filter(|&entry| tree.is_folder_store() && tree.fate(entry) != Fate::Pass);
    saved.max_by_key(|&entry| length(entry)).filter(|&entry| length(entry) > SHORT_PATH_BYTES)
}

/// Such a name is easily overlooked, and in a home folder it can run code at the next login.
fn is_dotfile(tree: &Tree, entry: u32) -> bool {
    tree.traits.layout != StoreLayout::Single && names::folded(tree.name(entry)).starts_with('.')
}
