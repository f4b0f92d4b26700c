use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use skybridge_base::Result;

/// How a thread tells its starter that it has opened the display.
pub struct Startup(Option<mpsc::Sender<()>>);

impl Startup {
    /// Returns whether this is the first call.
    pub fn finish(&mut self) -> bool {
        self.0.take().is_some_and(|starter| starter.send(()).is_ok())
    }

    pub fn is_finished(&self) -> bool {
        self.0.is_none()
    }
}

/// Waits until `work` has finished its start-up, and fails if it fails before that.
pub fn spawn(
    work: impl FnOnce(Startup) -> Result<()> + Send + 'static,
) -> Result<Option<JoinHandle<Result<()>>>> {
    let (starter, started) = mpsc::channel();
    let thread = Some(thread::spawn(move || work(Startup(Some(starter)))));
    if started.recv().is_ok() { Ok(thread) } else { join(thread).map(|()| None) }
}

pub fn join(thread: Option<JoinHandle<Result<()>>>) -> Result<()> {
    // A panic ends the process.
    thread.and_then(|thread| thread.join().ok()).unwrap_or(Ok(()))
}
