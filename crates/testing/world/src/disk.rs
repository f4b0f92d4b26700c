//! A sender's source and a receiver's store, over a machine's files. Both answer at once.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::{self, LocalBoxFuture};
use skybridge_base::{Failure, FailureCode, Result, Time};
use skybridge_device::system::{self, Files, reason, shown, storage_failure};
use skybridge_transfer::*;

use crate::files::Tree;

fn inspect(tree: &Tree, path: &Path) -> Option<StoredEntry> {
    let metadata = tree.metadata(path, false).ok()?;
    let kind = if metadata.is_file { FileKind::File } else { FileKind::Folder };
    let modified = Some(metadata.modified.0 as f64);
    let stamp = FileStamp { size: metadata.len, modified, revision: None };
    Some(StoredEntry { kind, stamp, target: None, born: None })
}

fn read(tree: &Tree, ranges: impl Iterator<Item = (PathBuf, u64, u32)>) -> ReadResult {
    let mut result = ReadResult::default();
    for (path, offset, length) in ranges {
        let bytes = tree.read(&path, offset, length as usize);
        let (error, bytes) = (bytes.as_ref().err().map(reason), bytes.unwrap_or_default());
        let stamp = inspect(tree, &path).map(|entry| entry.stamp);
        result.parts.push(ReadPart { length: bytes.len() as u32, stamp, error });
        result.data.extend(bytes);
    }
    result
}

pub struct Source {
    tree: Arc<Tree>,
    chosen: Vec<PathBuf>,
    /// By ID.
    listed: Vec<PathBuf>,
    replies: VecDeque<SenderInput>,
}

impl Source {
    pub fn new(tree: &Arc<Tree>, paths: &[PathBuf]) -> Result<Self> {
        if let Some(path) = paths.iter().find(|path| inspect(tree, path).is_none()) {
            let message = format!("Cannot read {}: there is no such file.", shown(path));
            return Err(Failure::new(FailureCode::FileNotFound, message));
        }
        let chosen = paths.iter().map(|path| tree.absolute(path)).collect::<Result<_>>()?;
        Ok(Self { tree: tree.clone(), chosen, listed: Vec::new(), replies: VecDeque::new() })
    }

    fn entry(&mut self, path: PathBuf) -> SourceEntry {
        let StoredEntry { kind, stamp, .. } = inspect(&self.tree, &path).unwrap();
        let name = path.file_name().unwrap().to_string_lossy().into();
        let (id, identity) = (self.listed.len() as u32, Some(shown(&path)));
        self.listed.push(path);
        let (raw_name, mode, unallocated, path, target, error) = Default::default();
        SourceEntry {
            id,
            name,
            raw_name,
            kind,
            stamp,
            mode,
            unallocated,
            path,
            target,
            identity,
            error,
        }
    }
}

impl system::Source for Source {
    fn request(&mut self, request: SenderOutput) {
        match request {
            SenderOutput::List { folder, .. } => {
                let paths = folder.map_or(self.chosen.clone(), |id| {
                    let folder = &self.listed[id as usize];
                    self.tree.list(folder).unwrap().iter().map(|name| folder.join(name)).collect()
                });
                let entries = paths.into_iter().map(|path| self.entry(path)).collect();
                self.replies.push_back(SenderInput::Entries { entries });
                self.replies.push_back(SenderInput::Listed { error: None });
            }
            SenderOutput::Read { ranges } => {
                let range =
                    |it: &SourceRange| (self.listed[it.id as usize].clone(), it.offset, it.length);
                let result = read(&self.tree, ranges.iter().map(range));
                self.replies.push_back(SenderInput::Read { result });
            }
            other => panic!("a source is not asked for {other:?}"),
        }
    }

    fn poll_reply(&mut self, _: &mut Context) -> Poll<Result<SenderInput>> {
        self.replies.pop_front().map_or(Poll::Pending, |reply| Poll::Ready(Ok(reply)))
    }
}

pub struct Store {
    tree: Arc<Tree>,
    root: PathBuf,
    /// With whether it is disposable.
    claimed: Option<(PathBuf, bool)>,
    replies: VecDeque<Result<StoreReply>>,
}

impl Store {
    pub fn new(tree: &Arc<Tree>, root: &Path) -> Self {
        Self { tree: tree.clone(), root: root.into(), claimed: None, replies: VecDeque::new() }
    }

    fn carry_out(&mut self, request: StoreRequest) -> std::io::Result<StoreReply> {
        let (tree, root) = (&self.tree, &self.root);
        Ok(match request {
            StoreRequest::Inspect { paths } => {
                let found = paths.iter().map(|path| inspect(tree, &root.join(path))).collect();
                StoreReply::Inspected { found }
            }
            StoreRequest::Read { ranges } => {
                let ranges = ranges.iter().map(|it| (root.join(&it.path), it.offset, it.length));
                StoreReply::Read { result: read(tree, ranges) }
            }
            StoreRequest::Write { pieces, data } => {
                let mut rest = data.as_slice();
                for WritePiece { path, offset, length, modified, .. } in pieces {
                    tree.edit(&root.join(&path), |content| {
                        content.truncate(offset as usize);
                        content.extend(rest.split_off(..length as usize).unwrap());
                    })?;
                    modified
                        .inspect(|time| tree.set_modified(&root.join(path), Time(*time as u64)));
                }
                StoreReply::Written
            }
            StoreRequest::Space => StoreReply::Space { space: None },
            StoreRequest::Apply { steps } => {
                let mut undone = Vec::new();
                for (position, step) in (0..).zip(steps) {
                    let taken = UndoneStep { position, cause: NameObstacle::Taken };
                    undone.extend((!self.apply(step)?).then_some(taken));
                }
                StoreReply::Applied { undone }
            }
        })
    }

    /// False if a name is taken.
    fn apply(&mut self, step: StoreStep) -> std::io::Result<bool> {
        let (tree, root) = (&self.tree, &self.root);
        let stamp = |path: &str| inspect(tree, &root.join(path)).map(|entry| entry.stamp);
        match step {
            StoreStep::Claim { path, fresh, .. } if fresh == stamp(&path).is_some() => {
                return Ok(false);
            }
            StoreStep::Claim { path, disposable, .. } => {
                tree.make_folder(&self.claimed.insert((root.join(path), disposable)).0, true)?;
            }
            StoreStep::MakeFolder { path, .. } if stamp(&path).is_some() => return Ok(false),
            StoreStep::MakeFolder { path, .. } => tree.make_folder(&root.join(path), false)?,
            StoreStep::Rename { from, to, replaces } => {
                if stamp(&to).is_some_and(|now| replaces.is_none_or(|it| !it.still_holds(&now))) {
                    return Ok(false);
                }
                tree.rename(&root.join(from), &root.join(to))?;
            }
            StoreStep::Remove { path } => tree.remove_all(&root.join(path)),
            StoreStep::Close => self.claimed.take().iter().for_each(|it| tree.remove_all(&it.0)),
            StoreStep::MakeLink { .. }
            | StoreStep::Flush { .. }
            | StoreStep::SetAttributes { .. } => {}
        }
        Ok(true)
    }
}

impl system::Store for Store {
    fn request(&mut self, request: StoreRequest) {
        let reply = self.carry_out(request);
        self.replies.push_back(reply.map_err(|error| storage_failure("save a file", &error)));
    }

    fn poll_reply(&mut self, _: &mut Context) -> Poll<Result<StoreReply>> {
        self.replies.pop_front().map_or(Poll::Pending, Poll::Ready)
    }

    fn close(self: Box<Self>) -> LocalBoxFuture<'static, ()> {
        if let Some((folder, true)) = &self.claimed {
            self.tree.remove_all(folder);
        }
        Box::pin(future::ready(()))
    }
}
