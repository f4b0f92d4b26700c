//! The lock on a home folder, which the Node command line speaks too.

mod claim_name;

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use skybridge_base::Result;

use super::{Home, cannot};

/// A holder needs milliseconds, so a claim of this age is abandoned, whoever made it.
const ABANDONED: Duration = Duration::from_secs(10);
const GIVE_UP: Duration = Duration::from_secs(20);

/// Held until it is dropped.
pub struct Lock {
    claim: PathBuf,
}

impl Home {
    /// Makes the home if need be, and blocks until the lock is free.
    pub fn lock(&self) -> Result<Lock> {
        acquire(&self.folder).map_err(|error| cannot("write", &self.folder, &error))
    }
}

impl Lock {
    /// Makes `bytes` the content of `path`, wholly or not at all. The claim is also the draft, so
    /// a holder whose claim was cleared can no longer write.
    pub fn replace(self, path: &Path, bytes: &[u8]) -> Result<()> {
        change(path, |folder| {
            if !folder.is_dir() {
                make_folder(folder)?;
                folder.parent().map_or(Ok(()), flush_folder)?;
            }
            let mut draft = OpenOptions::new().write(true).open(&self.claim)?;
            draft.write_all(bytes)?;
            draft.sync_all()?;
            drop(draft);
            fs::rename(&self.claim, path)
        })
    }

    pub fn remove(self, path: &Path) -> Result<()> {
        change(path, |_| remove_if_there(path))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One that stays is cleared by the next to want the lock.
        let _ = fs::remove_file(&self.claim);
    }
}

/// Of two that claim at once, at least one sees the other's claim, and steps back.
fn acquire(home: &Path) -> io::Result<Lock> {
    let folder = home.join("lock");
    if !folder.exists() {
        make_home(home)?;
        make_folder(&folder)?;
    }
    let (scope, started) = (scope(), Instant::now());
    while started.elapsed() < GIVE_UP {
        let mut random = [0; 8];
        aws_lc_rs::rand::fill(&mut random).map_err(|_| io::Error::other("no randomness"))?;
        let random = u64::from_le_bytes(random);
        let lock = Lock { claim: folder.join(claim_name::new(std::process::id(), &scope, random)) };
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        options.mode(0o600);
        options.write(true).create_new(true).open(&lock.claim)?;

        let mut is_alone = true;
        for other in fs::read_dir(&folder)? {
            let other = other?.path();
            is_alone &= other == lock.claim || clear_if_abandoned(&other, &scope)?;
        }
        if is_alone {
            return Ok(lock);
        }
        drop(lock);
        std::thread::sleep(Duration::from_millis(2 + random % 30));
    }
    Err(io::Error::other("other programs keep it locked"))
}

fn make_home(home: &Path) -> io::Result<()> {
    make_folder(home)?;
    // A folder that holds other things, such as /tmp, is not ours to close. Nor is another user's.
    #[cfg(unix)]
    if fs::read_dir(home)?.next().is_none() {
        let _ = fs::set_permissions(home, fs::Permissions::from_mode(0o700));
    }
    Ok(())
}

fn make_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

fn clear_if_abandoned(claim: &Path, our_scope: &str) -> io::Result<bool> {
    let made = match claim.symlink_metadata() {
        Ok(metadata) if metadata.is_file() => metadata.modified()?,
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => return Ok(true),
    };
    let name = claim.file_name().unwrap_or_default().to_string_lossy();
    let is_dead = claim_name::holder(&name, our_scope).is_some_and(has_ended);
    let age = made.elapsed().unwrap_or_else(|in_future| in_future.duration());
    if !is_dead && age < ABANDONED {
        return Ok(false);
    }
    remove_if_there(claim).map(|()| true)
}

#[cfg(unix)]
fn has_ended(pid: i32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    Pid::from_raw(pid).is_some_and(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

/// Only a claim's age tells.
#[cfg(not(unix))]
fn has_ended(_: i32) -> bool {
    false
}

/// Where a process ID means something: this machine and, on Linux, this container.
fn scope() -> String {
    let mut scope = gethostname::gethostname();
    scope.push(fs::read_link("/proc/self/ns/pid").unwrap_or_default());
    let mut scope = scope.to_string_lossy().into_owned();
    scope.retain(|c| c.is_ascii_alphanumeric());
    scope.split_off(scope.len().saturating_sub(100))
}

fn change(path: &Path, apply: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    apply(folder).and_then(|()| flush_folder(folder)).map_err(|error| cannot("write", path, &error))
}

fn flush_folder(path: &Path) -> io::Result<()> {
    if cfg!(windows) { Ok(()) } else { File::open(path)?.sync_all() }
}

pub(super) fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
