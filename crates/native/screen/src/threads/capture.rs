use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::thread::JoinHandle;
use std::time::Duration;

use skybridge_base::Result;
use skybridge_desktop::{Arrangement, HostInput};

use super::queue::{self, EventSource};
use super::startup::{self, Startup};

pub enum CaptureChange {
    /// Whether to report where the pointer is, which a viewer without control must be shown.
    FollowPointer(bool),
    /// Show one monitor, or take another size. Only a back end that has reported a
    /// [`HostInput::Layout`] is asked, and it answers with the new one.
    Arrange(Arrangement),
}

enum Request {
    Frame,
    Change(CaptureChange),
}

pub struct CaptureChannel {
    /// The back end's own number for the monitor in the picture, which its input thread may need.
    pub shown_monitor: Arc<AtomicU32>,
    startup: Startup,
    requests: queue::Receiver<Request>,
    wants_frame: bool,
    report: Box<dyn Fn(HostInput)>,
}

impl CaptureChannel {
    /// Sleeps until there may be work, except the first time. False once the viewer has left.
    pub fn wait(&mut self, display: EventSource, timeout: Option<Duration>) -> Result<bool> {
        if !self.startup.finish() {
            self.requests.wait(display, timeout)?;
        }
        Ok(!self.requests.is_closed)
    }

    /// Take them all after each wait.
    pub fn next_change(&mut self) -> Option<CaptureChange> {
        loop {
            match self.requests.take()? {
                Request::Frame => self.wants_frame = true,
                Request::Change(change) => return Some(change),
            }
        }
    }

    /// Until it does, damage piles up, so that a slow link skips pictures and never queues them.
    pub fn wants_frame(&self) -> bool {
        self.wants_frame
    }

    pub fn report(&mut self, input: HostInput) {
        self.wants_frame &= !matches!(input, HostInput::Frame { .. });
        (self.report)(input);
    }
}

/// Runs until it is dropped.
pub struct CaptureThread {
    requests: Option<queue::Sender<Request>>,
    thread: Option<JoinHandle<Result<()>>>,
}

impl CaptureThread {
    /// Frames, cursors and later failures go to `report`.
    pub fn start(
        capture: impl FnOnce(&mut CaptureChannel) -> Result<()> + Send + 'static,
        shown_monitor: Arc<AtomicU32>,
        report: impl Fn(HostInput) + Send + 'static,
    ) -> Result<Self> {
        let (sender, requests) = queue::new()?;
        let thread = startup::spawn(move |startup| {
            let report = Box::new(report);
            let mut channel =
                CaptureChannel { shown_monitor, startup, requests, wants_frame: false, report };
            capture(&mut channel).inspect_err(|failure| {
                if channel.startup.is_finished() {
                    channel.report(HostInput::Failed { failure: failure.clone() });
                }
            })
        })?;
        Ok(Self { requests: Some(sender), thread })
    }

    pub fn want_frame(&self) {
        self.request(Request::Frame);
    }

    pub fn change(&self, change: CaptureChange) {
        self.request(Request::Change(change));
    }

    fn request(&self, request: Request) {
        if let Some(requests) = &self.requests {
            requests.send(request);
        }
    }
}

impl Drop for CaptureThread {
    /// Waits for the back end, which may have changes to undo. `report` must not be blocking by now.
    fn drop(&mut self) {
        self.requests = None;
        let _ = startup::join(self.thread.take());
    }
}
