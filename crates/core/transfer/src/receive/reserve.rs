//! Keeps transfers from filling a disk, which other programs need too.

use skybridge_base::{Advice, Failure, FailureCode, Result};

use super::disk::Disk;
use crate::{StoreRequest, StoreSpace};

const MAX_RESERVE_BYTES: u64 = 256_000_000;
const MAX_UNCHECKED_BYTES: u64 = 64 << 20;
/// Between two looks a transfer uses this part of the room, as others may be using it too.
const SHARES: u64 = 32;

#[derive(Debug, Default)]
pub struct Reserve {
    /// `None` if the room is not watched.
    bytes: Option<u64>,
    /// What may be written before the next look.
    allowance: u64,
    /// The length of the block that waits for the store's answer.
    waiting: Option<u64>,
}

impl Reserve {
    /// Fails unless `needed` more bytes fit. A RAM disk or a network share may report no size at
    /// all, which says nothing about room.
    pub fn new(space: Option<StoreSpace>, needed: u64) -> Result<Self> {
        let Some(space) = space.filter(|space| space.total > 0) else { return Ok(Self::default()) };
        let reserve = MAX_RESERVE_BYTES.min(space.total / 20);
        if needed > space.free.saturating_sub(reserve) {
            let (needed, free) = (needed.div_ceil(1_000_000), space.free / 1_000_000);
            return Err(too_full(&format!("{needed} MB is needed and {free} MB is free"), reserve));
        }
        Ok(Self { bytes: Some(reserve), ..Self::default() })
    }

    /// Whether a block may be written now. If not, the store has been asked.
    pub fn admits(&mut self, length: u64, disk: &mut Disk) -> bool {
        let is_admitted = self.bytes.is_none() || length <= self.allowance;
        if !is_admitted && self.waiting.replace(length).is_none() {
            disk.ask(StoreRequest::Space);
        }
        is_admitted
    }

    pub fn spend(&mut self, length: u64) {
        self.allowance = self.allowance.saturating_sub(length);
    }

    pub fn learn(&mut self, space: Option<StoreSpace>) -> Result<()> {
        let (reserve, length) = (self.bytes.unwrap_or(0), self.waiting.take().unwrap_or(0));
        let free = space.map_or(u64::MAX, |space| space.free);
        let room = free.saturating_sub(reserve);
        if room < length {
            return Err(too_full(&format!("only {} MB is still free", free / 1_000_000), reserve));
        }
        self.allowance = (room / SHARES).min(MAX_UNCHECKED_BYTES).max(length);
        Ok(())
    }
}

fn too_full(figures: &str, reserve: u64) -> Failure {
    let reserve = reserve.div_ceil(1_000_000);
    let message = format!(
        "The receiver's disk is too full: {figures}, and {reserve} MB is kept in reserve. \
         Make room, perhaps by deleting unfinished transfers (.skybridge-partial-…), and send again."
    );
    Failure::new(FailureCode::DiskFull, message).advising(Advice::IgnoreFreeSpace)
}
