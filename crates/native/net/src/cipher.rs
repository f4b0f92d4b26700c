//! The session's bulk AES-256-GCM jobs, done in place on aws-lc.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use aws_lc_rs::error::Unspecified;
use skybridge_endpoint::{Direction, Job, JobResult};

/// The keys of one link. The session spends the nonces, hence the "less safe" type.
#[derive(Default)]
pub struct Ciphers {
    outbound: Option<LessSafeKey>,
    inbound: Option<LessSafeKey>,
}

impl Ciphers {
    pub fn run(&mut self, job: Job<Vec<u8>>) -> Result<Option<JobResult<Vec<u8>>>, Unspecified> {
        match job {
            Job::SetKey { direction, key, .. } => {
                let key = Some(LessSafeKey::new(UnboundKey::new(&AES_256_GCM, key.expose())?));
                match direction {
                    Direction::Outbound => self.outbound = key,
                    Direction::Inbound => self.inbound = key,
                }
                Ok(None)
            }
            Job::Seal { link, id, nonce, plaintext: mut record } => {
                let key = self.outbound.as_ref().ok_or(Unspecified)?;
                record.reserve_exact(AES_256_GCM.tag_len());
                let nonce = Nonce::assume_unique_for_key(nonce);
                key.seal_in_place_append_tag(nonce, Aad::empty(), &mut record)?;
                Ok(Some(JobResult::Sealed { link, id, record }))
            }
            Job::Open { link, id, nonce, mut record } => {
                let key = self.inbound.as_ref().ok_or(Unspecified)?;
                let nonce = Nonce::assume_unique_for_key(nonce);
                let length = key.open_in_place(nonce, Aad::empty(), &mut record).map(|it| it.len());
                let plaintext = length.ok().map(|length| {
                    record.truncate(length);
                    record
                });
                Ok(Some(JobResult::Opened { link, id, plaintext }))
            }
        }
    }
}
