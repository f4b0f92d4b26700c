use std::path::PathBuf;

use skybridge_base::Result;
use skybridge_onion::Seed;

use super::{Home, fault_in, read};
use crate::driver::seed;

const GUARDS_FILE: &str = "guards.sbgd";

impl Home {
    pub fn guards(&self) -> Option<Vec<u8>> {
        read(&self.folder.join(GUARDS_FILE)).ok()?.map(|bytes| bytes.to_vec())
    }

    pub fn store_guards(&self, bytes: &[u8]) -> Result<()> {
        self.lock()?.replace(&self.folder.join(GUARDS_FILE), bytes)
    }

    pub fn hop_seed(&self) -> Result<Seed> {
        self.seed_in("hop.sbhk")
    }

    pub fn publisher_seed(&self) -> Result<Seed> {
        self.seed_in("directory.sbhk")
    }

    /// Where a hop looks for its list unless it is told.
    pub fn hop_list(&self) -> PathBuf {
        self.folder.join("hops.txt")
    }

    /// Makes the seed if there is none.
    fn seed_in(&self, name: &str) -> Result<Seed> {
        let path = self.folder.join(name);
        if !path.exists() {
            let lock = self.lock()?;
            if !path.exists() {
                lock.replace(&path, &Seed(seed()?).to_bytes())?;
            }
        }
        Seed::from_bytes(&read(&path)?.unwrap_or_default()).map_err(|fault| fault_in(&path, fault))
    }
}
