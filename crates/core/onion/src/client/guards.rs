//! The hops that have seen the user's address. They are stored, since a new guard for each run
//! would soon show it to every hop in the list.

use skybridge_base::Time;

use crate::ntor::{HopId, ID_LEN};

const MAGIC: &[u8] = b"SBGD";
const VERSION: u8 = 1;
const ENTRY_LEN: usize = ID_LEN + size_of::<u64>();
const MAX_GUARDS: usize = 64;

/// Stored as magic and version, then each hop's ID and when it last answered as the guard.
#[derive(Debug, Default)]
pub struct Guards {
    /// The latest comes first.
    answered: Vec<(HopId, Time)>,
    /// The stored ones are a later release's, and are not ours to replace.
    is_newer: bool,
}

impl Guards {
    pub fn answered_at(&self, hop: HopId) -> Option<Time> {
        self.answered.iter().find(|(id, _)| *id == hop).map(|&(_, at)| at)
    }

    pub fn answered(&mut self, at: Time, hop: HopId) {
        let at = self.answered_at(hop).map_or(at, |earlier| earlier.max(at));
        self.answered.retain(|(id, _)| *id != hop);
        self.answered.insert(self.answered.partition_point(|&(_, it)| it > at), (hop, at));
        self.answered.truncate(MAX_GUARDS);
    }

    /// Adds the stored ones. Damage costs a guard at worst, so it stops nothing.
    pub fn recall(&mut self, now: Time, stored: &[u8]) {
        let Some([version, entries @ ..]) = stored.strip_prefix(MAGIC) else { return };
        self.is_newer = *version > VERSION;
        let entries = if *version == VERSION { entries } else { &[] };
        for entry in entries.chunks_exact(ENTRY_LEN).take(MAX_GUARDS).rev() {
            if let Some((id, at)) = entry.first_chunk().zip(entry.last_chunk()) {
                // The clock may have been set back.
                self.answered(Time(u64::from_le_bytes(*at)).min(now), *id);
            }
        }
    }

    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        let mut bytes = [MAGIC, &[VERSION]].concat();
        for (id, at) in &self.answered {
            bytes.extend(id.iter().chain(&at.0.to_le_bytes()));
        }
        (!self.is_newer).then_some(bytes)
    }
}
