//! Writes the audit log on a thread of its own, so that no connection waits for the disk.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
#[cfg(unix)]
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::mpsc;

use skybridge_audit::{Checkpoint, Files, Head, Log};
use skybridge_base::{Failure, Result, Time};
use skybridge_endpoint::Input;
use skybridge_handshake::Event;
use tokio::task::JoinHandle;

use super::{Home, cannot, unless_missing};
use crate::cli::{GlobalOptions, Reporter};

/// So many events are kept for another try while the log cannot be written.
const MAX_UNWRITTEN: usize = 256;

type Answer = Box<dyn FnOnce(Input) + Send>;

pub enum AuditOrder {
    Record(Box<Event>),
    /// Answered once all that came before is stored, or has failed to be.
    Head(Time, Answer),
    Find(Head, Answer),
    Keep(String),
}

pub struct AuditWriter {
    orders: mpsc::Sender<AuditOrder>,
    thread: JoinHandle<()>,
}

impl AuditWriter {
    /// A log that cannot be written stops only a downgrade, and is warned of once.
    pub fn new(options: &GlobalOptions, reporter: &Reporter) -> Self {
        let (home, mut reporter) = (Home::new(options), Some(reporter.clone()));
        let (orders, received) = mpsc::channel();
        let thread = tokio::task::spawn_blocking(move || {
            let mut unwritten = Vec::new();
            while let Ok(order) = received.recv() {
                if let Err(failure) = obey(&home, order, &mut unwritten)
                    && let Some(reporter) = reporter.take()
                {
                    reporter.warn(&format!("No audit log is being kept. {failure}"));
                }
            }
        });
        Self { orders, thread }
    }

    pub fn order(&self, order: AuditOrder) {
        // The thread ends only when `orders` is dropped.
        let _ = self.orders.send(order);
    }

    pub async fn settle(self) {
        drop(self.orders);
        let _ = self.thread.await;
    }
}

fn obey(home: &Result<Home>, order: AuditOrder, unwritten: &mut Vec<Event>) -> Result<()> {
    let flush = |now, events: &mut Vec<Event>| {
        with_log(home, |log| log.append(now, events)).inspect(|_| events.clear())
    };
    match order {
        AuditOrder::Record(event) => {
            let now = event.time;
            unwritten.drain(..unwritten.len().saturating_sub(MAX_UNWRITTEN));
            unwritten.push(*event);
            flush(now, unwritten).map(drop)
        }
        AuditOrder::Head(now, answer) => {
            let head = flush(now, unwritten);
            answer(Input::AuditHead { head: head.clone().ok().filter(|head| head.seq > 0) });
            head.map(drop)
        }
        AuditOrder::Find(head, answer) => {
            let held = with_log(home, |log| log.holds(head));
            answer(Input::AuditEntry { held: held.clone().ok() });
            held.map(drop)
        }
        AuditOrder::Keep(json) => match Checkpoint::from_json(json.as_bytes()) {
            Some(checkpoint) => with_log(home, |log| log.keep(&checkpoint)),
            None => Ok(()),
        },
    }
}

fn with_log<T>(home: &Result<Home>, work: impl FnOnce(&mut Log<Folder>) -> Result<T>) -> Result<T> {
    let home = home.as_ref().map_err(Failure::clone)?;
    let _lock = home.lock()?;
    work(&mut Log(Folder(&home.folder)))
}

struct Folder<'a>(&'a Path);

impl Folder<'_> {
    fn write<T>(&self, name: &str, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
        let path = self.0.join(name);
        work(&path).map_err(|error| cannot("write", &path, &error))
    }
}

impl Files for Folder<'_> {
    fn list(&self) -> Result<Vec<String>> {
        let entries = unless_missing(self.0, fs::read_dir(self.0))?.into_iter().flatten();
        Ok(entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect())
    }

    fn read_end(&self, name: &str, max_len: usize) -> Result<Vec<u8>> {
        let path = self.0.join(name);
        let read = File::open(&path).and_then(|mut file| {
            let start = file.metadata()?.len().saturating_sub(max_len as u64);
            file.seek(SeekFrom::Start(start))?;
            let mut bytes = Vec::new();
            file.take(max_len as u64).read_to_end(&mut bytes).map(|_| bytes)
        });
        Ok(unless_missing(&path, read)?.unwrap_or_default())
    }

    /// Flushed, since a peer may sign these entries next, and a power cut must not then undo them.
    fn append(&mut self, name: &str, bytes: &[u8]) -> Result<usize> {
        self.write(name, |path| {
            let mut options = OpenOptions::new();
            #[cfg(unix)]
            options.mode(0o600);
            let mut file = options.append(true).create(true).open(path)?;
            file.write_all(bytes)?;
            file.sync_data()?;
            Ok(usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX))
        })
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        self.write(to, |path| fs::rename(self.0.join(from), path))
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        self.write(name, super::lock::remove_if_there)
    }
}
