//! The lock on a home, which every program that writes there takes.

use std::io::{self, ErrorKind};
use std::time::Duration;

use skybridge_base::{Result, Time};

use super::folder::{Folder, cannot};
use super::{Home, claim_name};
use crate::system::{Clock, Write};

/// A holder needs milliseconds, so a claim of this age is abandoned, whoever made it.
const ABANDONED: Duration = Duration::from_secs(10);
const GIVE_UP: Duration = Duration::from_secs(20);
const CLAIMS: &str = "lock";

/// Held until it is dropped.
pub struct Lock {
    home: Folder,
    claims: Folder,
    claim: String,
}

impl Home {
    /// Makes the home if need be, and waits for the lock without holding up a connection.
    pub(super) async fn locked<T: Send + 'static>(
        &self,
        mut work: impl FnOnce(&Folder, Lock) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let clock = Clock::new(&self.runtime);
        let give_up = clock.now() + GIVE_UP;
        while clock.now() < give_up {
            let (home, claimant) = (self.folder.clone(), self.claimant()?);
            let pause = Duration::from_millis(2 + claimant.random % 30);
            let attempt = move || match claim(&home, claimant) {
                Ok(Some(lock)) => work(&home, lock).map(Ok),
                Ok(None) => Ok(Err(work)),
                Err(error) => Err(cannot("write", &home.path, &error)),
            };
            match self.runtime.unblock(attempt).await? {
                Ok(result) => return Ok(result),
                Err(undone) => work = undone,
            }
            self.runtime.sleep(pause).await;
        }
        Err(cannot("write", self.folder(), &io::Error::other("other programs keep it locked")))
    }

    /// False for a home that is not there, or is on read-only media.
    pub(super) fn can_lock(&self) -> Result<bool> {
        Ok(self.folder.inner(CLAIMS).exists() && claim(&self.folder, self.claimant()?).is_ok())
    }

    fn claimant(&self) -> Result<Claimant> {
        let random = self.runtime.seed()?.expose().first_chunk().copied().unwrap_or_default();
        let (host_name, now) = (self.runtime.host_name(), self.runtime.now());
        Ok(Claimant { host_name, now, random: u64::from_le_bytes(random) })
    }
}

struct Claimant {
    host_name: String,
    now: Time,
    random: u64,
}

impl Lock {
    /// Makes `bytes` the content of a file, wholly or not at all. The claim is also the draft, so
    /// a holder whose claim was cleared can no longer write.
    pub fn replace(self, folder: &Folder, name: &str, bytes: &[u8]) -> Result<()> {
        let (files, draft) = (&folder.files, self.claims.path_of(&self.claim));
        change(folder, name, || {
            if !folder.exists() {
                files.make_folder(&folder.path, true)?;
                files.flush_folder(&self.home.path)?;
            }
            files.write(&draft, Write::Existing, bytes)?;
            files.rename(&draft, &folder.path_of(name))
        })
    }

    pub fn remove(self, folder: &Folder, name: &str) -> Result<()> {
        change(folder, name, || folder.remove(name))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One that stays is cleared by the next to want the lock.
        let _ = self.claims.remove(&self.claim);
    }
}

fn change(folder: &Folder, name: &str, apply: impl FnOnce() -> io::Result<()>) -> Result<()> {
    let changed = apply().and_then(|()| folder.files.flush_folder(&folder.path));
    changed.map_err(|error| cannot("write", &folder.path_of(name), &error))
}

/// Of two that claim at once, at least one sees the other's claim, and steps back.
fn claim(home: &Folder, Claimant { host_name, now, random }: Claimant) -> io::Result<Option<Lock>> {
    let (files, claims) = (&home.files, home.inner(CLAIMS));
    if !claims.exists() {
        files.make_folder(&home.path, true)?;
        // A folder that holds other things, such as /tmp, is not ours to close.
        if files.list(&home.path)?.is_empty() {
            let _ = files.make_private(&home.path);
        }
        files.make_folder(&claims.path, true)?;
    }
    // Where a process ID means something: this machine and, on Linux, this container.
    let mut scope = host_name + &files.process_namespace();
    scope.retain(|c| c.is_ascii_alphanumeric());
    let scope = &scope[scope.len().saturating_sub(100)..];

    let claim = claim_name::new(files.process_id(), scope, random);
    files.write(&claims.path_of(&claim), Write::New, &[])?;
    let lock = Lock { home: home.clone(), claims, claim };
    let mut is_alone = true;
    for other in files.list(&lock.claims.path)? {
        is_alone &= other == lock.claim || clear_if_abandoned(&lock.claims, &other, scope, now)?;
    }
    Ok(is_alone.then_some(lock))
}

fn clear_if_abandoned(claims: &Folder, name: &str, scope: &str, now: Time) -> io::Result<bool> {
    let made = match claims.files.metadata(&claims.path_of(name), false) {
        Ok(metadata) if metadata.is_file => metadata.modified,
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => return Ok(true),
    };
    let is_dead = claim_name::holder(name, scope).is_some_and(|id| claims.files.has_ended(id));
    if !is_dead && now.since(made).max(made.since(now)) < ABANDONED {
        return Ok(false);
    }
    claims.remove(name).map(|()| true)
}
