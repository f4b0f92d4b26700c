//! The audit log's files.

use skybridge_audit::{Files, Log};
use skybridge_base::Result;

use super::Home;
use super::folder::{Folder, cannot, unless_missing};
use crate::system::Write;

pub struct LogFiles(Folder);

impl Home {
    pub(crate) async fn update_log<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Log<LogFiles>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.locked(|home, _lock| work(&mut Log(LogFiles(home.clone())))).await
    }

    /// A copy on read-only media cannot be locked, and needs no lock.
    pub async fn read_audit<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Log<LogFiles>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if self.can_lock()? {
            return self.update_log(|log| work(log)).await;
        }
        work(&Log(LogFiles(self.folder.clone())))
    }
}

impl Files for LogFiles {
    fn list(&self) -> Result<Vec<String>> {
        self.0.list()
    }

    fn read_end(&self, name: &str, max_len: usize) -> Result<Vec<u8>> {
        let (files, path) = (&self.0.files, self.0.path_of(name));
        let end = files.metadata(&path, true).and_then(|metadata| {
            let len = metadata.len.min(max_len as u64);
            files.read(&path, metadata.len - len, len as usize)
        });
        Ok(unless_missing(&path, end)?.unwrap_or_default())
    }

    /// Flushed, since a peer may sign these entries next, and a power cut must not then undo them.
    fn append(&mut self, name: &str, bytes: &[u8]) -> Result<usize> {
        let (files, path) = (&self.0.files, self.0.path_of(name));
        let grown =
            files.write(&path, Write::Append, bytes).and_then(|()| files.metadata(&path, true));
        let len = grown.map_err(|error| cannot("write", &path, &error))?.len;
        Ok(usize::try_from(len).unwrap_or(usize::MAX))
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let (from, to) = (self.0.path_of(from), self.0.path_of(to));
        self.0.files.rename(&from, &to).map_err(|error| cannot("write", &to, &error))
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        self.0.remove(name).map_err(|error| cannot("write", &self.0.path_of(name), &error))
    }
}
