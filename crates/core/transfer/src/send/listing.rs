//! Walks what the user chose, one folder at a time, and builds the manifest.

mod lengths;

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use skybridge_base::text::excerpt;
use skybridge_base::{Failure, FailureCode, Result};

use self::lengths::Lengths;
use super::filter::{Filter, GITIGNORE, Halt, MAX_FETCH_BYTES, Place, Verdict};
use super::patterns::Patterns;
use crate::limits::{self, MAX_PATTERN_FILE_BYTES};
use crate::manifest::Manifest;
use crate::tally::Tally;
use crate::wire::{Entry, Kind};
use crate::{
    FileKind, FileStamp, LinkPolicy, NoticeKind, ReadResult, SenderConfig, SenderInput,
    SenderOutput, SourceEntry, SourceRange, names, unexpected,
};

/// The manifest, and for each of its entries what only the sender knows.
#[derive(Debug, Default)]
pub struct Catalogue {
    pub manifest: Manifest,
    pub origins: Vec<Origin>,
    pub lengths: Lengths,
}

#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub id: u32,
    pub stamp: FileStamp,
}

#[derive(Debug, Default)]
struct Folder {
    /// `None` for the user's choice.
    index: Option<u32>,
    /// Set if git's rules hold.
    place: Option<Place>,
}

#[derive(Debug)]
pub struct Listing {
    catalogue: Catalogue,
    filter: Filter,
    links: Option<LinkPolicy>,
    current: Folder,
    /// What the current folder holds, until the filter has seen it.
    found: Vec<SourceEntry>,
    /// Its `.gitignore`, until it is known to which repository that belongs.
    own_patterns: Option<Patterns>,
    is_entered: bool,
    /// What has passed the filter, and for each of those its place, if it has one.
    kept: Vec<SourceEntry>,
    places: Vec<Option<Place>>,
    /// The path that the platform has been asked for.
    fetching: Vec<u8>,
    waiting: VecDeque<Folder>,
    identities: BTreeMap<u32, String>,
}

/// What a listing needs next.
#[derive(Debug)]
pub enum Next {
    Input,
    Request(SenderOutput),
    Complete(Catalogue),
}

impl Listing {
    /// Also gives the first request. A link that the user names is always followed.
    pub fn new(config: &SenderConfig) -> Result<(Self, SenderOutput)> {
        let listing = Self {
            catalogue: Catalogue::default(),
            filter: Filter::new(config)?,
            links: config.links,
            current: Folder::default(),
            found: Vec::new(),
            own_patterns: None,
            is_entered: false,
            kept: Vec::new(),
            places: Vec::new(),
            fetching: Vec::new(),
            waiting: VecDeque::new(),
            identities: BTreeMap::new(),
        };
        Ok((listing, SenderOutput::List { folder: None, follow_links: true }))
    }

    pub fn handle(&mut self, input: SenderInput, tally: &mut Tally) -> Result<Next> {
        match input {
            SenderInput::Entries { entries } => {
                limits::check_entries(self.found.len() + entries.len())?;
                self.found.extend(entries);
                return Ok(Next::Input);
            }
            SenderInput::Listed { error: Some(error) } => self.give_up_folder(&error, tally)?,
            SenderInput::Listed { error: None } => {
                // One order on every run gives the same renames on every run. The last comes first.
                self.found.sort_unstable_by(|b, a| {
                    (&a.name, &a.raw_name, a.id).cmp(&(&b.name, &b.raw_name, b.id))
                });
                if let Some(range) = self.gitignore() {
                    return Ok(Next::Request(SenderOutput::Read { ranges: vec![range] }));
                }
            }
            SenderInput::Read { result } if self.catalogue.lengths.is_checking() => {
                self.catalogue.lengths.take_check(&result, &mut self.kept)?;
            }
            SenderInput::Read { result } => self.take_gitignore(&result)?,
            SenderInput::Fetched { file } => {
                let git = self.filter.git.as_mut().ok_or_else(|| unexpected("a file of git's"))?;
                git.learn(mem::take(&mut self.fetching), file);
            }
        }
        match self.enter().and_then(|()| self.filter_found(tally)) {
            Ok(()) => {}
            Err(Halt::Failed(failure)) => return Err(failure),
            Err(Halt::Fetch(path)) => {
                self.fetching.clone_from(&path);
                return Ok(Next::Request(SenderOutput::Fetch { path, limit: MAX_FETCH_BYTES }));
            }
        }
        if let Some(ranges) = self.catalogue.lengths.next_check(&self.kept) {
            return Ok(Next::Request(SenderOutput::Read { ranges }));
        }
        self.add_kept(tally)?;
        self.next_folder()
    }

    fn gitignore(&self) -> Option<SourceRange> {
        let is_gitignore =
            |entry: &&SourceEntry| entry.name == GITIGNORE && entry.kind == FileKind::File;
        self.current.place.as_ref()?;
        let file = self.found.iter().find(is_gitignore)?;
        let length = file.stamp.size.min(MAX_PATTERN_FILE_BYTES as u64 + 1) as u32;
        Some(SourceRange { id: file.id, offset: 0, length })
    }

    /// Going on without the patterns could send the very secrets that they keep out.
    fn take_gitignore(&mut self, result: &ReadResult) -> Result<()> {
        let folder = self.catalogue.manifest.names(self.current.index);
        let path = format!("{}/{GITIGNORE}", folder.join("/"));
        let part = result.parts.first().ok_or_else(|| unexpected("an empty read"))?;
        if let Some(error) = &part.error {
            return Err(cannot_send(&path, error));
        }
        self.own_patterns = Some(Patterns::of_git(&path, &result.data)?);
        Ok(())
    }

    /// Settles which of git's rules hold in the current folder.
    fn enter(&mut self) -> Result<(), Halt> {
        if !self.is_entered
            && let (Some(git), Some(place)) = (&mut self.filter.git, &mut self.current.place)
        {
            if self.found.iter().any(|entry| entry.name == ".git") {
                git.enter_repository(place)?;
            }
            if let Some(patterns) = self.own_patterns.take() {
                place.add_list(patterns);
            }
        }
        self.is_entered = true;
        Ok(())
    }

    fn filter_found(&mut self, tally: &mut Tally) -> Result<(), Halt> {
        let folder = self.catalogue.manifest.names(self.current.index);
        while let Some(entry) = self.found.last() {
            match self.filter.judge(&folder, self.current.place.as_ref(), entry)? {
                Verdict::Send(place) => {
                    self.places.push(place);
                    self.catalogue.lengths.doubt(self.kept.len(), entry);
                    self.kept.extend(self.found.pop());
                    continue;
                }
                // The user named it, if only by a `*`. The receiver does not learn of it.
                Verdict::IgnoredByGit if folder.is_empty() => {
                    tally.note(NoticeKind::Skipped, &entry.name, "git ignores it");
                }
                Verdict::IgnoredByGit | Verdict::Excluded => {}
            }
            self.found.pop();
        }
        Ok(())
    }

    fn give_up_folder(&mut self, error: &str, tally: &mut Tally) -> Result<()> {
        self.found.clear();
        let manifest = &mut self.catalogue.manifest;
        let index = self.current.index.ok_or_else(|| cannot_send("the files", error))?;
        let path = manifest.path(index);
        let entry = manifest.entry_mut(index);
        if entry.parent.is_none() {
            return Err(cannot_send(&path, error));
        }
        entry.kind = Kind::LeftOut;
        entry.note = Some(excerpt(error, 200).into());
        tally.note(NoticeKind::LeftOut, &path, error);
        Ok(())
    }

    fn add_kept(&mut self, tally: &mut Tally) -> Result<()> {
        let kept = mem::take(&mut self.kept);
        if kept.len() > 1 && kept.iter().any(|entry| entry.kind == FileKind::Stream) {
            let message = "Standard input cannot be sent together with files. Send it by itself.";
            return Err(Failure::new(FailureCode::Usage, message));
        }
        let mut kept = kept.into_iter().zip(mem::take(&mut self.places));
        kept.try_for_each(|(source, place)| self.add(source, place, tally))
    }

    fn add(&mut self, source: SourceEntry, place: Option<Place>, tally: &mut Tally) -> Result<()> {
        let parent = self.current.index;
        let (kind, note) = self.classify(&source);
        let is_sent = !matches!(kind, Kind::Skipped | Kind::LeftOut);
        if parent.is_none() && !is_sent {
            return Err(cannot_send(&source.name, note.unwrap_or_default()));
        }
        let manifest = &mut self.catalogue.manifest;
        let index = manifest.push(Entry {
            parent,
            name: names::offerable(&source.name, source.raw_name.as_deref()).into(),
            kind,
            size: source.stamp.size,
            modified: source.stamp.modified_millis(),
            mode: source.mode.map(|mode| (mode & 0o777) as u16),
            note: note.map(Box::from),
        })?;
        self.catalogue.origins.push(Origin { id: source.id, stamp: source.stamp });

        let entry = &manifest[index];
        if !is_sent {
            let notice =
                if kind == Kind::Skipped { NoticeKind::Skipped } else { NoticeKind::LeftOut };
            tally.note(notice, &manifest.path(index), entry.note());
        } else if *entry.name != source.name {
            let path = [manifest.names(parent), vec![&source.name]].concat().join("/");
            tally.note(NoticeKind::Renamed, &path, &entry.name);
        }
        if kind == Kind::Folder {
            self.waiting.push_back(Folder { index: Some(index), place });
            self.identities.extend(source.identity.map(|identity| (index, identity)));
        }
        Ok(())
    }

    fn classify<'a>(&self, source: &'a SourceEntry) -> (Kind, Option<&'a str>) {
        let skip = |reason| (Kind::Skipped, Some(reason));
        if let Some(error) = &source.error {
            return (Kind::LeftOut, Some(error));
        }
        let manifest = &self.catalogue.manifest;
        let parent = self.current.index;
        let is_source = |folder| {
            self.identities.get(&folder).is_some_and(|id| Some(id) == source.identity.as_ref())
        };
        let target = source.target.as_deref().unwrap_or_default();
        match source.kind {
            FileKind::File => (Kind::File, None),
            FileKind::Stream => (Kind::Stream, None),
            FileKind::Special => skip("a pipe, socket or device"),
            FileKind::Folder if manifest.lineage(parent).any(is_source) => {
                skip("a link to a folder that holds it")
            }
            FileKind::Folder => (Kind::Folder, None),
            FileKind::Link if parent.is_none() || self.links == Some(LinkPolicy::Follow) => {
                skip("a link that leads nowhere")
            }
            FileKind::Link if self.links == Some(LinkPolicy::Skip) => skip("a link"),
            FileKind::Link if source.target.is_none() => {
                (Kind::LeftOut, Some("a link to a name that is not UTF-8"))
            }
            FileKind::Link if self.links.is_none() || manifest.allows_link(parent, target) => {
                (Kind::Link, Some(target))
            }
            FileKind::Link => skip(names::LINK_LEADS_OUT),
        }
    }

    fn next_folder(&mut self) -> Result<Next> {
        if let Some(folder) = self.waiting.pop_front() {
            let id = folder.index.map(|index| self.catalogue.origins[index as usize].id);
            (self.current, self.is_entered) = (folder, false);
            let follow_links = self.links == Some(LinkPolicy::Follow);
            return Ok(Next::Request(SenderOutput::List { folder: id, follow_links }));
        }
        if self.catalogue.origins.is_empty() {
            let message = "There is nothing to send. All of it is excluded or ignored.";
            return Err(Failure::new(FailureCode::Usage, message));
        }
        Ok(Next::Complete(mem::take(&mut self.catalogue)))
    }
}

fn cannot_send(path: &str, reason: &str) -> Failure {
    let message = format!("Cannot send {}: {}.", excerpt(path, 200), excerpt(reason, 200));
    Failure::new(FailureCode::Storage, message)
}
