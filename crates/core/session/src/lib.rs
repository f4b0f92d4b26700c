//! What runs once a handshake has agreed on a root secret.
//!
//! A *link* is an ordered pipe with its own keys and an implicit record counter, so a record that
//! is altered, replayed or reordered fails its tag. *Streams* sit above the links, and whatever a
//! lost link swallowed is sent again on another.
//!
//! Large records are sealed and opened by the platform, whose AES is far faster than WASM's. The
//! session spends the nonce before it issues a job and releases the results in order, so a platform
//! cannot reuse a nonce or reorder a link by mistake.

mod closing;
mod contest;
mod event;
mod frame;
mod keys;
mod link;
mod padding;
mod rekey;
mod session;
mod software_jobs;
mod stream;

pub use event::{Direction, Event, Job, JobId, JobResult, LinkId, Path, Wire};
pub use keys::{Algorithms, KeyLimits, Side};
pub use padding::Padding;
pub use session::{Session, SessionConfig};
use skybridge_crypto::aead::TAG_LEN;
pub use software_jobs::SoftwareJobs;

/// The longest record on any link.
pub const MAX_RECORD: usize = 256 * 1024;
