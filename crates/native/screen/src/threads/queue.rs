//! Requests to a thread that also waits for a display. Of the threads' files, only this one
//! depends on the operating system.

use std::io::{self, Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use skybridge_base::{Failure, FailureCode, Result};

/// What becomes ready when a display has something to say.
pub type EventSource<'a> = BorrowedFd<'a>;

/// Dropping it closes the queue.
pub struct Sender<Request> {
    requests: mpsc::Sender<Request>,
    waker: UnixStream,
}

pub struct Receiver<Request> {
    requests: mpsc::Receiver<Request>,
    wakes: UnixStream,
    pub is_closed: bool,
}

pub fn new<Request>() -> Result<(Sender<Request>, Receiver<Request>)> {
    let (sender, requests) = mpsc::channel();
    let (waker, wakes) = UnixStream::pair().map_err(wait_failure)?;
    waker.set_nonblocking(true).map_err(wait_failure)?;
    Ok((Sender { requests: sender, waker }, Receiver { requests, wakes, is_closed: false }))
}

impl<Request> Sender<Request> {
    pub fn send(&self, request: Request) {
        // These fail only if the thread has ended, or has been woken often enough.
        let _ = self.requests.send(request);
        let _ = (&self.waker).write(&[0]);
    }
}

impl<Request> Receiver<Request> {
    pub fn take(&self) -> Option<Request> {
        self.requests.try_recv().ok()
    }

    /// Sleeps until `display` is readable, a request comes, the queue closes or the time is up.
    pub fn wait(&mut self, display: EventSource, timeout: Option<Duration>) -> Result<()> {
        let timeout = timeout.and_then(|span| Timespec::try_from(span).ok());
        let mut sources = [
            PollFd::from_borrowed_fd(display, PollFlags::IN),
            PollFd::new(&self.wakes, PollFlags::IN),
        ];
        let watched = &mut sources[..if self.is_closed { 1 } else { 2 }];
        retry_on_intr(|| poll(watched, timeout.as_ref())).map_err(wait_failure)?;
        if !sources[1].revents().is_empty() {
            self.is_closed = !self.wakes.read(&mut [0; 64]).is_ok_and(|count| count > 0);
        }
        Ok(())
    }
}

fn wait_failure(error: impl Into<io::Error>) -> Failure {
    let message = format!("Could not wait for the display: {}.", error.into());
    Failure::new(FailureCode::Internal, message)
}
