//! A device's audit log: security events as JSON Lines, each chained to the one before by a hash.
//!
//! The chain alone shows accidents and careless edits, since anyone can compute it afresh. So
//! paired devices sign each other's chain heads, and nothing before such a [`Checkpoint`] can be
//! changed or cut off unnoticed. `docs/audit.md` gives the formats.

mod checkpoint;
mod entry;
mod explain;
mod files;
mod log;
mod read;
mod verify;

pub use checkpoint::Checkpoint;
pub use entry::{AuditEntry, Head};
pub use files::Files;
pub use log::{Log, ROTATE_AT};
pub use read::{AuditFilter, AuditFormat};
pub use verify::{AuditVerdict, Tampering, TamperingKind, Witnessed};
