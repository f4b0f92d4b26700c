//! The desktop of this machine: reading its screen and working its keyboard and pointer.

mod clipboard;
mod demo;
mod display;
mod sound;
mod vp8;
mod wayland;
mod workers;
mod x11;

use std::os::fd::AsFd;
use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_desktop::{Arrangement, HostInput, InputAction};

pub use clipboard::{Clipboard, ClipboardPlace};
pub use demo::Demo;
pub use display::{Desktop, Display};
pub use sound::Recorder;
pub use vp8::VideoWorker;
pub use workers::{Capturer, Operator};

const DEMO_HINT: &str = "or pass --demo to share a virtual desktop";

/// A source of frames and cursors. Its descriptor becomes readable when there may be news.
pub trait Capture: AsFd + Send {
    /// The next piece of news, without waiting for any. It is a frame only if `wants_frame`.
    fn poll(&mut self, wants_frame: bool) -> Result<Option<HostInput>>;

    /// How soon to poll again even if the descriptor stays quiet.
    fn poll_interval(&self) -> Option<Duration>;

    /// Whether to report where the pointer is, which a viewer without control must be shown.
    fn follow_pointer(&mut self, follows: bool) -> Result<()>;

    /// Shows one monitor, or takes another size until it is dropped. Only a source that has
    /// reported a [`HostInput::Layout`] is asked, and it answers with the new one.
    fn arrange(&mut self, _arrangement: Arrangement) -> Result<()> {
        Ok(())
    }
}

/// A keyboard and pointer. Dropping it releases whatever is held and undoes its changes.
pub trait Injector: Send {
    fn perform(&mut self, action: InputAction) -> Result<()>;
}

/// For a desktop that no setting would let this program read.
fn cannot_share(cause: &str) -> Failure {
    unsupported(format!(
        "{cause} This command shares X11, and Wayland on wlroots compositors such as Sway. To show \
         this desktop, view only, open the SkyBridge page in a browser and choose \"Share this screen\"."
    ))
}

fn unsupported(message: String) -> Failure {
    Failure::new(FailureCode::Unsupported, message)
}
