//! A file system in memory that serves as a source or a store, and fails a test that breaks one
//! of the store's rules.

use std::collections::{BTreeMap, BTreeSet};

use skybridge_base::{Failure, FailureCode, Result};

use crate::*;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    File(Vec<u8>),
    /// This many zeros.
    Sparse(u64),
    Stream(Vec<u8>),
    Folder,
    Link(String),
    Pipe,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub body: Body,
    pub modified: i64,
    pub mode: u32,
    pub revision: u64,
    pub born: i64,
    pub readable: bool,
    pub flushed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub nodes: BTreeMap<String, Node>,
    /// How many more bytes can be written, if that is limited.
    pub room: Option<usize>,
    /// Longer paths cannot be inspected.
    pub max_path: Option<usize>,
    pub flushes: usize,
    pub closed: bool,
    /// Names that the disk takes for another when it is inspected.
    pub aliases: BTreeMap<String, String>,
    /// What tells this disk's files from their namesakes elsewhere. A browser has nothing.
    pub place: Option<&'static str>,
    /// Picks the paths that the disk cannot hold.
    pub refuses: Option<fn(&str) -> bool>,
    /// Staging folders that another transfer is using.
    pub busy: BTreeSet<String>,
    clock: u64,
    listed: Vec<String>,
    staging: Option<String>,
    open: BTreeSet<String>,
}

/// Bytes that do not compress.
pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}

impl Memory {
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let mut memory = Self::default();
        files.iter().for_each(|(path, text)| memory.write_file(path, *text));
        memory
    }

    /// Makes the folders on the way.
    pub fn put(&mut self, path: &str, body: Body) {
        if let Some((parent, _)) =
            path.rsplit_once('/').filter(|(up, _)| !self.nodes.contains_key(*up))
        {
            self.put(parent, Body::Folder);
        }
        self.clock += 1;
        let modified = 1_000_000_000_001 + 5000 * self.clock as i64;
        let node = Node {
            body,
            modified,
            mode: 0o644,
            revision: self.clock,
            born: modified,
            readable: true,
            flushed: false,
        };
        self.nodes.insert(path.to_owned(), node);
    }

    pub fn write_file(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.put(path, Body::File(bytes.into()));
    }

    pub fn node(&mut self, path: &str) -> &mut Node {
        self.nodes.get_mut(path).unwrap_or_else(|| panic!("{path} does not exist"))
    }

    pub fn text(&self, path: &str) -> &str {
        match self.nodes.get(path).map(|node| &node.body) {
            Some(Body::File(bytes)) => str::from_utf8(bytes).unwrap(),
            _ => panic!("{path} is not a file among {:?}", self.paths()),
        }
    }

    pub fn paths(&self) -> Vec<&str> {
        self.nodes.keys().map(String::as_str).collect()
    }

    pub fn tree(&self) -> BTreeMap<&str, &Body> {
        self.nodes.iter().map(|(path, node)| (path.as_str(), &node.body)).collect()
    }

    /// Forgets what a process would, and keeps the files.
    pub fn restart(&mut self) {
        self.listed.clear();
        self.open.clear();
        self.staging = None;
        self.closed = false;
    }

    fn children(&self, folder: Option<&str>) -> Vec<String> {
        let prefix = folder.map(|folder| format!("{folder}/")).unwrap_or_default();
        let below =
            self.nodes.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
        below.filter(|name| !name.contains('/')).map(|name| format!("{prefix}{name}")).collect()
    }

    fn inspect(&self, path: &str) -> Option<StoredEntry> {
        let node = self.nodes.get(self.aliases.get(path).map_or(path, String::as_str))?;
        let (kind, size, target) = match &node.body {
            Body::File(bytes) => (FileKind::File, bytes.len() as u64, None),
            Body::Sparse(size) => (FileKind::File, *size, None),
            Body::Stream(_) => (FileKind::Stream, 0, None),
            Body::Folder => (FileKind::Folder, 0, None),
            Body::Link(target) => (FileKind::Link, 0, Some(target.clone())),
            Body::Pipe => (FileKind::Special, 0, None),
        };
        let stamp = FileStamp {
            size,
            modified: Some(node.modified as f64),
            revision: Some(node.revision as f64),
        };
        Some(StoredEntry { kind, stamp, target, born: Some(node.born as f64) })
    }

    pub fn list(&mut self, folder: Option<u32>) -> [SenderInput; 2] {
        let folder = folder.map(|id| self.listed[id as usize].clone());
        let is_readable = folder.as_ref().is_none_or(|folder| self.nodes[folder].readable);
        let mut entries = Vec::new();
        for path in self.children(folder.as_deref()).into_iter().rev() {
            let StoredEntry { kind, stamp, target, .. } = self.inspect(&path).unwrap();
            let name = path.rsplit('/').next().unwrap().to_owned();
            let (id, mode) = (self.listed.len() as u32, Some(self.nodes[&path].mode));
            entries.push(SourceEntry {
                id,
                name,
                raw_name: None,
                kind,
                stamp,
                mode,
                target,
                unallocated: false,
                path: None,
                identity: self.place.map(|place| format!("{place}:{path}")),
                error: None,
            });
            self.listed.push(path);
        }
        let error = (!is_readable).then(|| "permission denied".to_owned());
        [SenderInput::Entries { entries }, SenderInput::Listed { error }]
    }

    pub fn read_source(&mut self, ranges: &[SourceRange]) -> ReadResult {
        let range = |range: &SourceRange| StoreRange {
            path: self.listed[range.id as usize].clone(),
            offset: range.offset,
            length: range.length,
        };
        self.read(&ranges.iter().map(range).collect::<Vec<_>>())
    }

    fn read(&mut self, ranges: &[StoreRange]) -> ReadResult {
        let mut result = ReadResult::default();
        for StoreRange { path, offset, length } in ranges {
            let (offset, length, before) = (*offset as usize, *length as usize, result.data.len());
            let mut error = None;
            match self.nodes.get_mut(path).filter(|node| node.readable).map(|node| &mut node.body) {
                Some(Body::File(bytes)) => {
                    result.data.extend_from_slice(
                        &bytes[offset.min(bytes.len())..(offset + length).min(bytes.len())],
                    );
                }
                Some(Body::Sparse(size)) => {
                    let rest = size.saturating_sub(offset as u64);
                    result.data.resize(before + rest.min(length as u64) as usize, 0);
                }
                Some(Body::Stream(bytes)) => {
                    result.data.extend(bytes.drain(..bytes.len().min(length).min(65_536)))
                }
                _ => error = Some("permission denied".to_owned()),
            }
            let stamp = self.inspect(path).map(|found| found.stamp);
            result.parts.push(ReadPart {
                length: (result.data.len() - before) as u32,
                stamp,
                error,
            });
        }
        result
    }

    pub fn store(&mut self, request: StoreRequest) -> Result<StoreReply> {
        assert!(!self.closed, "{request:?} after the store was closed");
        let is_too_long = |path: &String| self.max_path.is_some_and(|max| path.len() > max);
        if matches!(&request, StoreRequest::Inspect { paths } if paths.iter().any(is_too_long)) {
            return Err(Failure::new(FailureCode::Storage, "A path is too long."));
        }
        Ok(match request {
            StoreRequest::Inspect { paths } => StoreReply::Inspected {
                found: paths.iter().map(|path| self.inspect(path)).collect(),
            },
            StoreRequest::Read { ranges } => StoreReply::Read { result: self.read(&ranges) },
            StoreRequest::Write { pieces, data } => {
                let mut rest = data.as_slice();
                for piece in pieces {
                    self.write(&piece, rest.split_off(..piece.length as usize).unwrap())?;
                }
                assert!(rest.is_empty());
                StoreReply::Written
            }
            StoreRequest::Space => {
                let space = |room| StoreSpace { free: room as u64, total: 1 << 40 };
                StoreReply::Space { space: self.room.map(space) }
            }
            StoreRequest::Apply { steps } => {
                let undone = (0..).zip(steps).filter_map(|(position, step)| {
                    Some(UndoneStep { position, cause: self.apply(step).err()? })
                });
                StoreReply::Applied { undone: undone.collect() }
            }
        })
    }

    fn is_version(&self, path: &str, version: Option<FileStamp>) -> bool {
        version
            .zip(self.inspect(path))
            .is_some_and(|(version, now)| version.still_holds(&now.stamp))
    }

    fn check_name(&self, path: &str, replaces: Option<FileStamp>) -> Result<(), NameObstacle> {
        self.assert_in_real_folder(path);
        if self.refuses.is_some_and(|refuses| refuses(path)) {
            return Err(NameObstacle::Refused);
        }
        let is_free = !self.nodes.contains_key(path) || self.is_version(path, replaces);
        if is_free { Ok(()) } else { Err(NameObstacle::Taken) }
    }

    fn assert_in_real_folder(&self, path: &str) {
        assert!(path.split('/').all(|name| !matches!(name, "" | "." | "..")), "{path}");
        if let Some((parent, _)) = path.rsplit_once('/') {
            assert_eq!(
                self.nodes.get(parent).map(|node| &node.body),
                Some(&Body::Folder),
                "{path}"
            );
        }
    }

    fn write(&mut self, piece: &WritePiece, bytes: &[u8]) -> Result<()> {
        self.assert_in_real_folder(&piece.path);
        match &self.staging {
            Some(staging) => {
                assert!(piece.path.starts_with(staging), "a partial file bears a final name")
            }
            None => assert!(self.open.iter().all(|path| *path == piece.path), "two files at once"),
        }
        assert_eq!(self.open.insert(piece.path.clone()), piece.first);
        if piece.last {
            self.open.remove(&piece.path);
        }
        if !self.nodes.contains_key(&piece.path) {
            self.write_file(&piece.path, []);
            self.node(&piece.path).mode = piece.mode.unwrap_or(0o644);
        }
        let fitting = self.room.map_or(bytes.len(), |room| room.min(bytes.len()));
        self.room = self.room.map(|room| room - fitting);
        let node = self.node(&piece.path);
        let Body::File(contents) = &mut node.body else { panic!("{} is not a file", piece.path) };
        assert!(piece.offset as usize <= contents.len(), "a hole in {}", piece.path);
        contents.truncate(piece.offset as usize);
        contents.extend_from_slice(&bytes[..fitting]);
        node.flushed = false;
        node.modified = piece.modified.unwrap_or(node.modified);
        if fitting < bytes.len() {
            return Err(Failure::new(FailureCode::DiskFull, "The disk is full."));
        }
        Ok(())
    }

    fn apply(&mut self, step: StoreStep) -> Result<(), NameObstacle> {
        match step {
            StoreStep::Claim { path, fresh, .. } => {
                if fresh == self.nodes.contains_key(&path) || self.busy.contains(&path) {
                    return Err(NameObstacle::Taken);
                }
                self.put(&path, Body::Folder);
                self.staging = Some(path);
            }
            StoreStep::MakeFolder { path, mode } => {
                self.check_name(&path, None)?;
                self.put(&path, Body::Folder);
                self.node(&path).mode = mode.unwrap_or(0o755);
            }
            StoreStep::MakeLink { path, target } => {
                self.assert_in_real_folder(&path);
                self.put(&path, Body::Link(target));
                self.node(&path).flushed = true;
            }
            StoreStep::Flush { paths } => {
                self.flushes += 1;
                paths
                    .iter()
                    .filter(|path| !path.is_empty())
                    .for_each(|path| self.node(path).flushed = true);
            }
            StoreStep::Rename { from, to, replaces } => {
                self.check_name(&to, replaces)?;
                let node = self.nodes.remove(&from).unwrap();
                assert!(
                    node.flushed && !self.open.contains(&from),
                    "{to} is named before it is on disk"
                );
                assert_ne!(self.nodes.insert(to, node).map(|old| old.body), Some(Body::Folder));
            }
            StoreStep::SetAttributes { path, only_if: version @ Some(_), .. }
                if !self.is_version(&path, version) => {}
            StoreStep::SetAttributes { path, modified, mode, .. } => {
                let node = self.node(&path);
                node.modified = modified.unwrap_or(node.modified);
                node.mode = mode.unwrap_or(node.mode);
            }
            StoreStep::Remove { path } => {
                assert!(path.starts_with(self.staging.as_ref().unwrap()), "{path} has its name");
                self.nodes.remove(&path);
            }
            StoreStep::Close => {
                assert!(self.open.is_empty());
                if let Some(staging) = &self.staging {
                    self.nodes.retain(|path, _| !path.starts_with(staging));
                }
                self.closed = true;
            }
        }
        Ok(())
    }
}
