use std::collections::HashMap;

use skybridge_crypto::aead::Key;

use crate::{Direction, Job, JobResult, LinkId};

/// Runs jobs on RustCrypto's AES, for a platform that has nothing faster.
#[derive(Debug, Default)]
pub struct SoftwareJobs {
    keys: HashMap<(LinkId, Direction), Key>,
}

impl SoftwareJobs {
    pub fn run(&mut self, job: Job<Vec<u8>>) -> Option<JobResult<Vec<u8>>> {
        match job {
            Job::SetKey { link, direction, key } => {
                self.keys.insert((link, direction), Key::new(&key));
                None
            }
            Job::Seal { link, id, nonce, plaintext } => {
                let record =
                    self.keys.get(&(link, Direction::Outbound))?.seal(&nonce, &[], &plaintext);
                Some(JobResult::Sealed { link, id, record })
            }
            Job::Open { link, id, nonce, record } => {
                let plaintext =
                    self.keys.get(&(link, Direction::Inbound))?.open(&nonce, &[], &record);
                Some(JobResult::Opened { link, id, plaintext })
            }
        }
    }

    /// Wipes the keys of a link that has closed.
    pub fn forget(&mut self, link: LinkId) {
        self.keys.retain(|(owner, _), _| *owner != link);
    }
}
