//! The offer as it will lie in one store: each entry's name there, and what is to become of it.

use std::collections::{BTreeMap, BTreeSet};

use skybridge_base::text::excerpt;
use skybridge_base::{Failure, FailureCode, Result};

use super::journal::Made;
use super::staging::Staging;
use crate::manifest::Manifest;
use crate::names;
use crate::tally::Tally;
use crate::wire::{Kind, Verdict};
use crate::{FileStamp, NoticeKind, StoreLayout, StoreTraits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Create,
    /// Takes the place of a file or link, or carries on in a folder that an earlier run made.
    Replace,
    /// The user's own folder, or a link that is already right.
    Keep,
    Pass,
}

/// Bytes on this side that may be the beginning of a file, or all of it.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub length: u64,
    /// In the staging folder, rather than under the final name.
    pub is_staged: bool,
}

#[derive(Debug)]
pub struct Tree {
    pub manifest: Manifest,
    pub traits: StoreTraits,
    pub held: BTreeMap<u32, Held>,
    /// The version of each file that is to be replaced or compared, as the survey found it.
    pub existing: BTreeMap<u32, FileStamp>,
    /// Files that an earlier run began, and gave the mode that they had then.
    pub restaged: BTreeSet<u32>,
    /// Of those, the ones that it filed under their final path, as version 1 did.
    pub old_partials: BTreeMap<u32, String>,
    pub staging: Staging,
    fates: Vec<Fate>,
    renamed: BTreeMap<u32, String>,
    /// Those of `renamed` that the store's rules called for, whatever it holds.
    fitted: BTreeMap<u32, String>,
    /// How many spellings of a name the disk has refused.
    refusals: BTreeMap<u32, usize>,
    /// For each name in use (by folder and key), the last number given to a namesake.
    used: BTreeMap<u64, u32>,
}

impl Tree {
    pub fn new(
        manifest: Manifest,
        traits: StoreTraits,
        outside_links: bool,
        tally: &mut Tally,
    ) -> Result<Self> {
        let is_one_file = manifest.len() == 1 && manifest[0].has_contents();
        if traits.layout == StoreLayout::Single && !is_one_file {
            let message = "The offer holds a folder or several files, and the receiver has room for \
                           one file only. Receive it into a folder.";
            return Err(Failure::new(FailureCode::Usage, message));
        }
        let mut tree = Self {
            staging: Staging::first(&manifest),
            fates: vec![Fate::Create; manifest.len() as usize],
            manifest,
            traits,
            held: BTreeMap::new(),
            existing: BTreeMap::new(),
            old_partials: BTreeMap::new(),
            fitted: BTreeMap::new(),
            refusals: BTreeMap::new(),
            restaged: BTreeSet::new(),
            renamed: BTreeMap::new(),
            used: BTreeMap::new(),
        };
        tree.pass_over(outside_links, tally);
        tree.fit_names(tally);
        tree.fitted = tree.renamed.clone();
        Ok(tree)
    }

    fn pass_over(&mut self, outside_links: bool, tally: &mut Tally) {
        for index in 0..self.manifest.len() {
            let (entry, path) = (&self.manifest[index], || self.manifest.path(index));
            let is_possible =
                entry.parent.is_some() && !entry.note().is_empty() && !entry.note().contains('\0');
            match entry.kind {
                Kind::LeftOut => tally.note_lazily(NoticeKind::LeftOut, path, entry.note()),
                Kind::Skipped => tally.note_lazily(NoticeKind::Skipped, path, entry.note()),
                Kind::Link if !outside_links && self.manifest.leads_out(index) => {
                    tally.note_lazily(NoticeKind::LeftOut, path, names::LINK_LEADS_OUT);
                }
                Kind::Link if !self.traits.links || !is_possible => {
                    tally.remark(Verdict::LeftOut, path, "a link, which the receiver cannot save");
                }
                _ => continue,
            }
            self.set_fate(index, Fate::Pass);
        }
    }

    /// Names that fit as they are come first, so that a renamed file never displaces one.
    fn fit_names(&mut self, tally: &mut Tally) {
        let mut misfits = Vec::new();
        for index in 0..self.manifest.len() {
            let name = names::fit(&self.manifest[index].name, self.traits.names);
            let fits = name == *self.manifest[index].name;
            if self.fate(index) != Fate::Pass && !(fits && self.reserve(index, &name)) {
                misfits.push((index, name));
            }
        }
        for (index, name) in misfits {
            self.rename(index, name);
            tally.note_lazily(NoticeKind::Renamed, || self.manifest.path(index), self.name(index));
        }
    }

    fn rename(&mut self, index: u32, name: String) {
        if self.reserve(index, &name) {
            self.renamed.insert(index, name);
        } else {
            self.renumber(index);
        }
    }

    fn spelling(&self, index: u32) -> Option<String> {
        let (name, rules) = (&self.manifest[index].name, self.traits.names);
        match self.refusals.get(&index) {
            None => Some(names::fit(name, rules)),
            Some(&refusals) => names::spellings(name, rules).into_iter().nth(refusals),
        }
    }

    /// Gives the entry a plainer name than the one that the disk refused.
    pub fn respell(&mut self, index: u32) -> Result<()> {
        *self.refusals.entry(index).or_default() += 1;
        let name = self.spelling(index).ok_or_else(|| {
            let path = excerpt(&self.manifest.path(index), 200);
            let message = format!("The receiver's disk refuses {path}, under any name.");
            Failure::new(FailureCode::Storage, message)
        })?;
        self.rename(index, name);
        Ok(())
    }

    fn slot(&self, index: u32, name: &str) -> u64 {
        let parent = self.manifest[index].parent.unwrap_or(u32::MAX).to_le_bytes();
        let hash =
            blake3::hash(&[&parent, names::key(name, self.traits.names).as_bytes()].concat());
        // Two names that share a slot by chance cost no more than a needless rename.
        u64::from_le_bytes(hash.as_bytes().first_chunk().copied().unwrap_or_default())
    }

    fn reserve(&mut self, index: u32, name: &str) -> bool {
        let before = self.used.len();
        self.used.entry(self.slot(index, name)).or_default();
        self.used.len() > before
    }

    /// Gives the entry the next numbered name that none of its siblings has.
    pub fn renumber(&mut self, index: u32) {
        let is_folder = self.manifest[index].kind == Kind::Folder;
        let base = self.spelling(index).unwrap_or_else(|| "_".into());
        let slot = self.slot(index, &base);
        loop {
            let number = self.used.entry(slot).or_default();
            *number += 1;
            let name = names::numbered(&base, *number, is_folder, self.traits.names);
            if self.reserve(index, &name) {
                self.renamed.insert(index, name);
                return;
            }
        }
    }

    /// Call once the entry is in place. A name that the rules changed was noted before consent.
    pub fn note_final_name(&self, index: u32, tally: &mut Tally) {
        let Some(name) = self.renamed.get(&index) else { return };
        let path = self.manifest.path(index);
        if self.fitted.get(&index) != Some(name) {
            tally.note(NoticeKind::Renamed, &path, name);
        }
        tally.pass_on(Verdict::Renamed, &path, name);
    }

    pub fn fate(&self, index: u32) -> Fate {
        self.fates[index as usize]
    }

    pub fn set_fate(&mut self, index: u32, fate: Fate) {
        self.fates[index as usize] = fate;
    }

    /// What lies in a folder that is passed over is passed over too.
    pub fn inherit_passes(&mut self) {
        for index in 0..self.manifest.len() {
            if self.manifest[index].parent.is_some_and(|folder| self.fate(folder) == Fate::Pass) {
                self.set_fate(index, Fate::Pass);
            }
        }
    }

    /// The entries of this kind that are not passed over.
    pub fn taken(&self, kind: Kind) -> impl Iterator<Item = u32> {
        (0..self.manifest.len()).filter(move |&index| {
            self.manifest[index].kind == kind && self.fate(index) != Fate::Pass
        })
    }

    pub fn wanted_bytes(&self) -> u64 {
        self.taken(Kind::File).map(|index| self.manifest[index].size).sum()
    }

    pub fn is_folder_store(&self) -> bool {
        self.traits.layout == StoreLayout::Folder
    }

    pub fn name(&self, index: u32) -> &str {
        self.name_among(&self.renamed, index)
    }

    pub fn path(&self, index: u32) -> String {
        self.path_among(&self.renamed, index)
    }

    fn name_among<'a>(&'a self, renamed: &'a BTreeMap<u32, String>, index: u32) -> &'a str {
        renamed.get(&index).map_or(&self.manifest[index].name, String::as_str)
    }

    fn path_among(&self, renamed: &BTreeMap<u32, String>, index: u32) -> String {
        let mut names: Vec<&str> =
            self.manifest.lineage(Some(index)).map(|at| self.name_among(renamed, at)).collect();
        names.reverse();
        names.join("/")
    }

    /// Where the file is written until it is whole, whatever number its name is given.
    pub fn staged_path(&self, index: u32) -> String {
        if !self.is_folder_store() {
            return self.path(index);
        }
        let old = self.old_partials.get(&index).cloned();
        old.unwrap_or_else(|| self.staging.partial(&self.path_among(&self.fitted, index)))
    }

    /// The entry as the journal would record it.
    pub fn made(&self, index: u32) -> Made {
        let offered = &self.manifest[index];
        let target = (offered.kind == Kind::Link).then(|| self.target(index));
        Made { target, ..Made::new(offered.kind, offered.size, self.modified(index)) }
    }

    /// A change to a file shows under each of its hard links, and must not pass for an edit.
    pub fn allow_for_hard_links(&mut self) {
        let key =
            |it: &FileStamp| (it.size, [it.modified, it.revision].map(|it| it.map(f64::to_bits)));
        let mut counts = BTreeMap::<_, u32>::new();
        self.existing.values().for_each(|stamp| *counts.entry(key(stamp)).or_default() += 1);
        for stamp in self.existing.values_mut().filter(|stamp| counts[&key(stamp)] > 1) {
            stamp.revision = None;
        }
    }

    /// The link's target, spelt as the names along it are spelt here.
    pub fn target(&self, index: u32) -> String {
        let link = &self.manifest[index];
        if self.manifest.leads_out(index) {
            return link.note().into();
        }
        let mut at = link.parent;
        let spell = |step: &str| {
            match step {
                "" | "." => {}
                ".." => at = at.and_then(|folder| self.manifest[folder].parent),
                name => {
                    at = at.and_then(|folder| self.manifest.child(folder, name));
                    let fit = || names::fit(name, self.traits.names);
                    return at.map_or_else(fit, |entry| self.name(entry).to_owned());
                }
            }
            step.to_owned()
        };
        link.note().split('/').map(spell).collect::<Vec<_>>().join("/")
    }

    pub fn modified(&self, index: u32) -> Option<i64> {
        self.manifest[index].modified.filter(|_| self.traits.times)
    }

    /// Never setuid, setgid or sticky, and never closed to its owner.
    pub fn mode(&self, index: u32) -> Option<u32> {
        let entry = &self.manifest[index];
        let owner = if entry.kind == Kind::Folder { 0o700 } else { 0o600 };
        entry.mode.filter(|_| self.traits.modes).map(|mode| u32::from(mode) & 0o777 | owner)
    }
}
