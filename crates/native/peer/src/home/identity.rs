use std::path::PathBuf;

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_endpoint::Directory;
use skybridge_handshake::Identity;

use super::{Home, fault_in, read};
use crate::driver::seed;

impl Home {
    pub fn identity(&self) -> Result<Option<Identity>> {
        let path = self.identity_path();
        let bytes = read(&path)?;
        bytes
            .map(|it| Identity::from_bytes(&it).map_err(|fault| fault_in(&path, fault)))
            .transpose()
    }

    pub fn needed_identity(&self) -> Result<Identity> {
        let fault = "This device's identity is missing, and its pairings need it. Restore it from \
                     a backup, or revoke them and pair again.";
        self.identity()?.ok_or_else(|| fault_in(&self.identity_path(), fault))
    }

    /// Makes the identity if there is none. It is called `name`, or at first after the machine.
    pub fn prepare_identity(&self, name: Option<&str>) -> Result<Identity> {
        let name = name.map(Directory::check_name).transpose()?;
        let lock = self.lock()?;
        let mut identity = match self.identity()? {
            Some(identity) => identity,
            None => Identity::new(&gethostname::gethostname().to_string_lossy(), seed()?),
        };
        if let Some(name) = name {
            identity.name = name.into();
        }
        lock.replace(&self.identity_path(), &identity.to_bytes())?;
        Ok(identity)
    }

    pub fn rotate_kem_keys(&self) -> Result<()> {
        if self.identity()?.is_none() {
            let message = "This device has no keys yet. Pairing makes them.";
            return Err(Failure::new(FailureCode::Usage, message));
        }
        let lock = self.lock()?;
        let mut identity = self.needed_identity()?;
        identity.rotate_kem_keys();
        lock.replace(&self.identity_path(), &identity.to_bytes())
    }

    fn identity_path(&self) -> PathBuf {
        self.folder.join("identity.sbid")
    }
}
