//! Capture and input each get a thread, so that a slow display never holds up a connection.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, TrySendError};
use std::thread::{self, JoinHandle};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_desktop::{HostInput, InputAction};

use super::{Capture, Injector};

/// Actions that may wait for the display.
const MAX_WAITING_ACTIONS: usize = 8192;

type Change = Box<dyn FnOnce(&mut dyn Capture) -> Result<()> + Send>;

enum Request {
    Frame,
    Change(Change),
}

/// Runs a [`Capture`] until it is dropped.
pub struct Capturer {
    requests: mpsc::Sender<Request>,
    /// A byte wakes the thread, and closing it ends the thread.
    bell: UnixStream,
    thread: Option<JoinHandle<()>>,
}

impl Capturer {
    /// Frames, cursors and failures go to `report`.
    pub fn start(
        mut capture: Box<dyn Capture>,
        report: impl Fn(HostInput) + Send + 'static,
    ) -> Result<Self> {
        let (requests, received) = mpsc::channel();
        let (bell, rung) = UnixStream::pair().map_err(wait_failure)?;
        bell.set_nonblocking(true).map_err(wait_failure)?;
        let thread = thread::spawn(move || {
            if let Err(failure) = run_capture(capture.as_mut(), &received, rung, &report) {
                report(HostInput::Failed { failure });
            }
        });
        Ok(Self { requests, bell, thread: Some(thread) })
    }

    pub fn want_frame(&self) {
        self.request(Request::Frame);
    }

    /// Runs `change` on the capture's thread.
    pub fn tell(&self, change: impl FnOnce(&mut dyn Capture) -> Result<()> + Send + 'static) {
        self.request(Request::Change(Box::new(change)));
    }

    fn request(&self, request: Request) {
        // These fail only if the thread has ended and said why, or has been rung often enough.
        let _ = self.requests.send(request);
        let _ = (&self.bell).write(&[0]);
    }
}

impl Drop for Capturer {
    /// Waits for the capture, which may have changes to undo. `report` must not be blocking by now.
    fn drop(&mut self) {
        let _ = self.bell.shutdown(Shutdown::Both);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn run_capture(
    capture: &mut dyn Capture,
    requests: &mpsc::Receiver<Request>,
    mut bell: UnixStream,
    report: impl Fn(HostInput),
) -> Result<()> {
    let mut wants_frame = false;
    loop {
        for request in requests.try_iter() {
            match request {
                Request::Frame => wants_frame = true,
                Request::Change(change) => change(capture)?,
            }
        }
        while let Some(news) = capture.poll(wants_frame)? {
            wants_frame &= !matches!(news, HostInput::Frame { .. });
            report(news);
        }

        let timeout = capture.poll_interval().and_then(|span| Timespec::try_from(span).ok());
        let mut sources = [
            PollFd::new(&bell, PollFlags::IN),
            PollFd::from_borrowed_fd(capture.as_fd(), PollFlags::IN),
        ];
        retry_on_intr(|| poll(&mut sources, timeout.as_ref())).map_err(wait_failure)?;
        if !sources[0].revents().is_empty() && !bell.read(&mut [0; 64]).is_ok_and(|rings| rings > 0)
        {
            return Ok(());
        }
    }
}

fn wait_failure(error: impl std::fmt::Display) -> Failure {
    Failure::new(FailureCode::Internal, format!("Could not wait for the display: {error}."))
}

/// Runs an [`Injector`] until it is dropped.
pub struct Operator {
    thread: Option<(mpsc::SyncSender<InputAction>, JoinHandle<Result<()>>)>,
    /// Once the host says stop, what the viewer typed ahead must not go on happening.
    has_stopped: Arc<AtomicBool>,
}

impl Operator {
    pub fn start(mut injector: Box<dyn Injector>) -> Self {
        let has_stopped = Arc::new(AtomicBool::new(false));
        let (actions, waiting) = mpsc::sync_channel(MAX_WAITING_ACTIONS);
        let stop = has_stopped.clone();
        let thread = thread::spawn(move || {
            let mut due = waiting.iter().take_while(|_| !stop.load(Ordering::Relaxed));
            due.try_for_each(|action| injector.perform(action))
        });
        Self { thread: Some((actions, thread)), has_stopped }
    }

    /// Fails if an earlier action has.
    pub fn perform(&mut self, action: InputAction) -> Result<()> {
        match self.thread.as_ref().map(|(actions, _)| actions.try_send(action)) {
            Some(Err(TrySendError::Full(_))) => Err(Failure::new(
                FailureCode::LimitExceeded,
                "Input arrived faster than the host's display could take it. Send less text at once.",
            )),
            Some(Err(TrySendError::Disconnected(_))) => self.stop(),
            Some(Ok(())) | None => Ok(()),
        }
    }

    /// Waits for the injector, which has keys to release and a keymap to restore.
    fn stop(&mut self) -> Result<()> {
        self.has_stopped.store(true, Ordering::Relaxed);
        let Some((actions, thread)) = self.thread.take() else { return Ok(()) };
        drop(actions);
        // A panic ends the process.
        thread.join().unwrap_or(Ok(()))
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Reports each action, and stays in it until its gate is dropped.
    struct SlowDisplay {
        begun: mpsc::Sender<InputAction>,
        gate: mpsc::Receiver<()>,
    }

    impl Injector for SlowDisplay {
        fn perform(&mut self, action: InputAction) -> Result<()> {
            self.begun.send(action).unwrap();
            let _ = self.gate.recv();
            Ok(())
        }
    }

    #[test]
    fn what_was_typed_ahead_is_dropped_with_the_operator() {
        let ((begun, performed), (closed_gate, gate)) = (mpsc::channel(), mpsc::channel());
        let mut operator = Operator::start(Box::new(SlowDisplay { begun, gate }));
        (1..=3).for_each(|keysym| operator.perform(InputAction::Stroke { keysym }).unwrap());
        assert_eq!(performed.recv(), Ok(InputAction::Stroke { keysym: 1 }));

        let has_stopped = operator.has_stopped.clone();
        thread::spawn(move || {
            let running = (0..10_000).take_while(|_| !has_stopped.load(Ordering::Relaxed));
            running.for_each(|_| thread::sleep(Duration::from_millis(1)));
            drop(closed_gate);
        });
        drop(operator);
        assert_eq!(performed.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    }
}
