//! Wayland on wlroots, through its screencopy, virtual keyboard and virtual pointer protocols.

mod capture;
mod compositor;
mod image;
mod input;
mod keyboard;
mod keymap;
mod outputs;
mod screenshot;
mod selection;

use std::fmt::Display;
use std::fs::File;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use rustix::fs::{MemfdFlags, memfd_create};
use skybridge_base::{Failure, FailureCode, Result, text};

use self::compositor::Compositor;
pub use self::selection::DataControl;
use super::{Capture, Injector};

pub struct Desktop {
    socket: String,
    /// The [`outputs::Output::id`] of what the viewer sees.
    shown: Arc<AtomicU32>,
}

impl Desktop {
    pub fn new(socket: &str) -> Self {
        Self { socket: socket.into(), shown: Arc::default() }
    }

    pub fn capture(&self) -> Result<Box<dyn Capture>> {
        let compositor = Compositor::connect(&self.socket)?;
        Ok(Box::new(capture::WaylandCapture::new(compositor, self.shown.clone())?))
    }

    pub fn injector(&self) -> Result<Box<dyn Injector>> {
        let compositor = Compositor::connect(&self.socket)?;
        Ok(Box::new(input::WaylandInjector::new(compositor, self.shown.clone())?))
    }
}

/// Memory that can be passed to the compositor.
fn shared_file() -> Result<File> {
    memfd_create("skybridge", MemfdFlags::CLOEXEC).map(File::from).map_err(display_failure)
}

fn display_failure(error: impl Display) -> Failure {
    let error = text::excerpt(&error.to_string(), 200);
    let message =
        format!("The host's Wayland compositor stopped working ({error}). Start sharing again.");
    Failure::new(FailureCode::Internal, message)
}

/// Milliseconds from any start, which wrap around.
fn timestamp() -> u32 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_millis() as u32
}
