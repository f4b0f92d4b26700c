use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use skybridge_base::{Result, Time};
use skybridge_device::system::{Files, Metadata, Write};

/// Files and folders by their absolute paths. There are no links, and no permissions.
pub struct Tree {
    nodes: Mutex<BTreeMap<PathBuf, Node>>,
    millis: Arc<AtomicU64>,
    versions: AtomicU64,
}

struct Node {
    /// A folder has none.
    content: Option<Vec<u8>>,
    modified: Time,
    version: u64,
}

impl Tree {
    pub fn new(millis: Arc<AtomicU64>) -> Self {
        let tree = Self { nodes: Mutex::default(), millis, versions: 0.into() };
        tree.make_folder(Path::new("/work"), false).unwrap();
        tree
    }

    /// Makes the file if need be.
    pub fn edit(&self, path: &Path, edit: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        let (path, mut nodes) = (whole(path), self.nodes());
        if nodes.get(path.parent().unwrap()).ok_or(ErrorKind::NotFound)?.content.is_some() {
            return Err(ErrorKind::NotADirectory.into());
        }
        let node = nodes.entry(path).or_insert_with(|| self.node(Some(Vec::new())));
        edit(node.content.as_mut().ok_or(ErrorKind::IsADirectory)?);
        *node = self.node(node.content.take());
        Ok(())
    }

    pub fn set_modified(&self, path: &Path, time: Time) {
        self.nodes().get_mut(&whole(path)).unwrap().modified = time;
    }

    pub fn remove_all(&self, folder: &Path) {
        self.nodes().retain(|path, _| !path.starts_with(whole(folder)));
    }

    fn node(&self, content: Option<Vec<u8>>) -> Node {
        let version = self.versions.fetch_add(1, Ordering::Relaxed);
        Node { content, modified: Time(self.millis.load(Ordering::Relaxed)), version }
    }

    fn nodes(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Node>> {
        self.nodes.lock().unwrap()
    }
}

fn whole(path: &Path) -> PathBuf {
    Path::new("/work").join(path).components().collect()
}

impl Files for Tree {
    fn absolute(&self, path: &Path) -> Result<PathBuf> {
        Ok(whole(path))
    }

    fn metadata(&self, path: &Path, _: bool) -> io::Result<Metadata> {
        let nodes = self.nodes();
        let Node { content, modified, version } =
            nodes.get(&whole(path)).ok_or(ErrorKind::NotFound)?;
        Ok(Metadata {
            is_file: content.is_some(),
            len: content.as_ref().map_or(0, |bytes| bytes.len() as u64),
            modified: *modified,
            version: version.to_string(),
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        if self.metadata(folder, true)?.is_file {
            return Err(ErrorKind::NotADirectory.into());
        }
        let (folder, nodes) = (whole(folder), self.nodes());
        let inside = nodes.keys().filter(|path| path.parent() == Some(&folder));
        Ok(inside.map(|path| path.file_name().unwrap().to_string_lossy().into()).collect())
    }

    fn read(&self, path: &Path, offset: u64, max_len: usize) -> io::Result<Vec<u8>> {
        let nodes = self.nodes();
        let content = nodes.get(&whole(path)).ok_or(ErrorKind::NotFound)?.content.as_ref();
        let rest =
            content.ok_or(ErrorKind::IsADirectory)?.get(offset as usize..).unwrap_or_default();
        Ok(rest[..rest.len().min(max_len)].into())
    }

    fn write(&self, path: &Path, how: Write, bytes: &[u8]) -> io::Result<()> {
        match (how, self.metadata(path, false)) {
            (Write::New, Ok(_)) => Err(ErrorKind::AlreadyExists.into()),
            (Write::Existing, Err(error)) => Err(error),
            (Write::Append, _) => self.edit(path, |content| content.extend(bytes)),
            _ => self.edit(path, |content| *content = bytes.into()),
        }
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut nodes = self.nodes();
        let node = nodes.remove(&whole(from)).ok_or(ErrorKind::NotFound)?;
        nodes.insert(whole(to), node);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.nodes().remove(&whole(path)).map(drop).ok_or(ErrorKind::NotFound.into())
    }

    fn make_folder(&self, path: &Path, _: bool) -> io::Result<()> {
        let (path, mut nodes) = (whole(path), self.nodes());
        if path.ancestors().any(|it| nodes.get(it).is_some_and(|node| node.content.is_some())) {
            return Err(ErrorKind::NotADirectory.into());
        }
        path.ancestors().for_each(|it| _ = nodes.entry(it.into()).or_insert(self.node(None)));
        Ok(())
    }

    fn make_private(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    fn flush_folder(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    fn process_id(&self) -> u32 {
        1
    }

    fn process_namespace(&self) -> String {
        String::new()
    }

    fn has_ended(&self, process_id: i32) -> bool {
        process_id != 1
    }
}
