use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_endpoint::{DeviceEdit, Directory};
use skybridge_handshake::TrustRecord;
use tokio::time::{Interval, MissedTickBehavior, interval};

use super::{Home, fault_in, read, unless_missing};

/// Polling works on every file system, which notifications do not.
const WATCH_EVERY: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Pairings {
    /// Oldest first.
    pub directory: Directory,
    /// One for each record that is damaged or from a later version.
    pub problems: Vec<Failure>,
}

impl Pairings {
    /// Fails if any record cannot be read.
    pub fn whole(self) -> Result<Directory> {
        self.problems.into_iter().next().map_or(Ok(self.directory), Err)
    }

    /// A device that is not found may be in a record that cannot be read.
    pub fn find(&self, name: &str) -> Result<&TrustRecord> {
        self.directory.find(name).map_err(|failure| match self.problems.first() {
            Some(problem) if failure.code == FailureCode::UnknownDevice => problem.clone(),
            _ => failure,
        })
    }
}

impl Home {
    pub fn pairings(&self) -> Result<Pairings> {
        let mut pairings = Pairings::default();
        for id in self.record_ids()? {
            let path = self.record_path(&id);
            let Some(bytes) = read(&path)? else { continue };
            let fault = match TrustRecord::from_bytes(&bytes) {
                Ok(record) if record.id() == id => {
                    pairings.directory.0.push(record);
                    continue;
                }
                // Revoking removes a record by its ID, so a copy under another would outlive it.
                Ok(_) => "This is another device's record. Move it away.".into(),
                Err(failure) => failure.message,
            };
            pairings.problems.push(fault_in(&path, fault));
        }
        pairings.directory.0.sort_by_key(TrustRecord::created);
        Ok(pairings)
    }

    pub fn edit(&self, name: &str, edit: DeviceEdit) -> Result<TrustRecord> {
        // Looked up first, so that a slip of the hand makes no folder and takes no lock.
        let id = self.pairings()?.find(name)?.id();
        let lock = self.lock()?;
        let record = self.pairings()?.directory.edit(&id, edit)?;
        lock.replace(&self.record_path(&id), &record.to_bytes())?;
        Ok(record)
    }

    pub fn revoke(&self, name: &str) -> Result<TrustRecord> {
        let record = self.pairings()?.find(name)?.clone();
        self.lock()?.remove(&self.record_path(&record.id()))?;
        Ok(record)
    }

    /// Stores a record that a connection has just made.
    pub fn add(&self, record: TrustRecord) -> Result<TrustRecord> {
        let lock = self.lock()?;
        let record = self.pairings()?.whole()?.admit(record)?;
        lock.replace(&self.record_path(&record.id()), &record.to_bytes())?;
        Ok(record)
    }

    /// A connection's edit. `None` if the device has been revoked, or is not stored yet.
    pub fn amend(&self, id: &str, edit: DeviceEdit) -> Result<Option<TrustRecord>> {
        match self.edit(id, edit) {
            Err(failure) if failure.code == FailureCode::UnknownDevice => Ok(None),
            written => written.map(Some),
        }
    }

    /// Takes back a new pairing.
    pub fn remove(&self, fingerprint: &str) -> Result<()> {
        let lock = self.lock()?;
        let records = self.pairings()?.directory.0;
        let holds = |it: &&TrustRecord| it.pairings().any(|it| it.fingerprint() == fingerprint);
        let Some(record) = records.iter().find(holds) else { return Ok(()) };
        let path = self.record_path(&record.id());
        match record.without(fingerprint) {
            Some(rest) => lock.replace(&path, &rest.to_bytes()),
            None => lock.remove(&path),
        }
    }

    pub fn watch(&self) -> Watch {
        let mut ticks = interval(WATCH_EVERY);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Watch { home: self.clone(), ticks, known: None }
    }

    fn record_ids(&self) -> Result<Vec<String>> {
        let folder = self.folder.join("devices");
        let entries = fs::read_dir(&folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let is_id = |id: &&str| {
            id.len() == 32 && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        };
        let id_of = |entry: fs::DirEntry| {
            entry.file_name().to_str()?.strip_suffix(".sbtr").filter(is_id).map(String::from)
        };
        Ok(unless_missing(&folder, entries)?.into_iter().flatten().filter_map(id_of).collect())
    }

    fn record_path(&self, id: &str) -> PathBuf {
        self.folder.join("devices").join(format!("{id}.sbtr"))
    }

    /// Differs once any record has been replaced.
    fn stamp(&self) -> String {
        let stamp = |id: &String| {
            let metadata = fs::metadata(self.record_path(id)).ok()?;
            #[cfg(unix)]
            let id = (id, std::os::unix::fs::MetadataExt::ino(&metadata));
            Some(format!("{id:?} {:?} {}", metadata.modified().ok(), metadata.len()))
        };
        self.record_ids().map_or("unreadable".into(), |ids| ids.iter().filter_map(stamp).collect())
    }
}

pub struct Watch {
    home: Home,
    ticks: Interval,
    known: Option<String>,
}

impl Watch {
    /// The pairings: at once the first time, and then soon after any process has changed one.
    /// Cancel-safe.
    pub async fn next(&mut self) -> Result<Pairings> {
        loop {
            self.ticks.tick().await;
            let stamp = Some(self.home.stamp());
            if stamp != self.known {
                self.known = stamp;
                return self.home.pairings();
            }
        }
    }
}
