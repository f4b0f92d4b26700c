use std::io::{self, Stdin, stderr, stdin, stdout};
use std::sync::Mutex;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::fstat;
use rustix::io::Errno;
use rustix::process::getpgrp;
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetpgrp, tcsetattr};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
pub use tokio::signal::unix::Signal;
use tokio::signal::unix::{SignalKind, signal};

const LOOK_AGAIN: Duration = Duration::from_millis(100);

/// The terminal's own mode, while it is raw.
static SAVED_MODE: Mutex<Option<Termios>> = Mutex::new(None);

/// Whether standard output and error lead to one place.
pub fn is_one_output() -> bool {
    let place = |stat: rustix::fs::Stat| (stat.st_dev, stat.st_ino);
    fstat(stdout()).map(place) == fstat(stderr()).map(place)
}

/// Reads only when that cannot block, and only in the foreground: a job that reads its terminal
/// from the background is suspended.
pub async fn read() -> Vec<u8> {
    let (input, mut buffer) = (stdin(), [0; 4096]);
    loop {
        let polled = poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&Timespec::default()));
        if polled == Ok(1) && !tcgetpgrp(&input).is_ok_and(|foreground| foreground != getpgrp()) {
            match rustix::io::read(&input, &mut buffer) {
                Err(Errno::INTR | Errno::AGAIN) => {}
                length => return buffer[..length.unwrap_or(0)].into(),
            }
        } else if polled == Ok(0)
            && let Ok(watched) = watch_input()
        {
            let _ = watched.readable().await;
        } else {
            tokio::time::sleep(LOOK_AGAIN).await;
        }
    }
}

#[allow(unsafe_code)]
fn watch_input() -> io::Result<AsyncFd<Stdin>> {
    // SAFETY: standard input is open from the start of the process, and is never closed or replaced.
    Ok(unsafe { AsyncFd::register_with_interest(stdin(), Interest::READABLE) }?)
}

pub fn set_raw(is_raw: bool) -> bool {
    let Ok(mut saved) = SAVED_MODE.lock() else { return false };
    let mode = if is_raw {
        let Ok(mut mode) = tcgetattr(stdin()) else { return false };
        let output_modes = saved.get_or_insert_with(|| mode.clone()).output_modes;
        mode.make_raw();
        mode.output_modes = output_modes;
        Some(mode)
    } else {
        saved.take()
    };
    mode.is_none_or(|mode| tcsetattr(stdin(), OptionalActions::Now, &mode).is_ok())
}

/// One for which no handler can be set keeps its usual effect.
pub fn signals() -> Vec<Signal> {
    let hangup = (!ignores_hangup()).then(SignalKind::hangup);
    let kinds = [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup);
    kinds.flat_map(signal).collect()
}

/// As under `nohup`, which a handler would undo.
#[allow(unsafe_code)]
fn ignores_hangup() -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
