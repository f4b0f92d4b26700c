//! What a platform supplies for `host`.

use std::ffi::OsString;
use std::io;
use std::rc::Rc;
use std::task::{Context, Poll};

use futures_util::future::LocalBoxFuture;
use skybridge_base::Result;
use skybridge_desktop::{ExchangeOutput, HostOutput};
use skybridge_endpoint::Input;

#[derive(Clone)]
#[allow(missing_debug_implementations)]
pub enum Hosting {
    /// This needs the feature `desktop`.
    Displays(Rc<dyn Displays>),
    NativeProgram(Rc<dyn NativeProgram>),
    Unsupported,
}

pub trait NativeProgram {
    /// Runs it on this program's streams, passes signals on, and gives its status. If a signal ends
    /// it, the error is [`io::ErrorKind::Interrupted`], with the signal's name.
    fn run(&self, arguments: Vec<OsString>) -> LocalBoxFuture<'_, io::Result<u8>>;
}

pub trait Displays {
    /// The display of the user's session.
    fn session(&self) -> Result<Box<dyn Display>>;

    /// A virtual desktop, which ends with the result.
    fn demo(&self) -> Result<Box<dyn Display>>;

    /// Reaches the sound server and records nothing, or says why it cannot.
    fn check_sound(&self) -> std::result::Result<(), String>;

    /// Has this process terminated when its parent ends.
    fn end_with_parent(&self);
}

/// What all viewers share.
pub trait Display {
    /// The system, such as `X11`.
    fn kind(&self) -> &'static str;

    /// Which of its displays, such as `:0`.
    fn name(&self) -> String;

    /// What `XAUTHORITY` must be for another program to join a virtual desktop.
    fn authority(&self) -> Option<String>;

    fn desktop(&self) -> Box<dyn Desktop>;

    /// Gives back the memory of viewers who have left.
    fn trim_memory(&self);

    /// Fails as letting a viewer in would.
    fn check(&self, view_only: bool) -> Result<()> {
        self.desktop().admit(!view_only)
    }
}

/// One viewer's use of a display. Dropping it undoes what the viewer holds or has resized.
pub trait Desktop {
    /// Nothing is captured before this, which is called again when control changes hands.
    fn admit(&mut self, control: bool) -> Result<()>;

    fn open_clipboard(&mut self) -> Result<()>;

    fn handle(&mut self, output: HostOutput) -> Result<()>;

    fn handle_clipboard(&mut self, output: ExchangeOutput);

    /// Frames, cursors, video, sound and clips, for the viewer's endpoint.
    fn poll_input(&mut self, context: &mut Context) -> Poll<Input>;
}
