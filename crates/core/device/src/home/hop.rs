//! What circuits keep: a client's guards, and the keys of a hop and of a list's publisher.

use std::path::PathBuf;

use skybridge_base::Result;
use skybridge_onion::Seed;

use super::Home;

const GUARDS_FILE: &str = "guards.sbgd";

impl Home {
    pub fn guards(&self) -> Option<Vec<u8>> {
        self.folder.read(GUARDS_FILE).ok()?.map(|bytes| bytes.to_vec())
    }

    pub async fn store_guards(&self, bytes: Vec<u8>) -> Result<()> {
        self.locked(move |home, lock| lock.replace(home, GUARDS_FILE, &bytes)).await
    }

    pub async fn hop_seed(&self) -> Result<Seed> {
        self.seed_in("hop.sbhk").await
    }

    pub async fn publisher_seed(&self) -> Result<Seed> {
        self.seed_in("directory.sbhk").await
    }

    /// Where a hop looks for its list unless it is told.
    pub fn hop_list(&self) -> PathBuf {
        self.path("hops.txt")
    }

    /// Makes the seed if there is none.
    async fn seed_in(&self, name: &'static str) -> Result<Seed> {
        if self.folder.read(name)?.is_none() {
            let fresh = Seed(self.runtime.seed()?).to_bytes();
            self.locked(move |home, lock| match home.read(name)? {
                Some(_) => Ok(()),
                None => lock.replace(home, name, &fresh),
            })
            .await?;
        }
        let stored = self.folder.read(name)?.unwrap_or_default();
        Seed::from_bytes(&stored).map_err(|fault| self.folder.fault_in(name, fault))
    }
}
