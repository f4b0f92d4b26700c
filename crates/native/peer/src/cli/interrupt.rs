//! The first Ctrl-C or termination cancels, so that the peer can be told. A second one kills.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use skybridge_base::{Failure, FailureCode};
use tokio::sync::watch;
use tokio::time::timeout;

/// A parent that passes signals on, such as the Node command line, makes one Ctrl-C arrive twice.
const ECHO: Duration = Duration::from_millis(500);

static INTERRUPTED: OnceLock<watch::Sender<bool>> = OnceLock::new();

/// From now on a signal ends the process only by way of [`interrupted`].
pub fn catch() -> watch::Receiver<bool> {
    let start = || {
        let interrupted = watch::Sender::new(false);
        // If no handler can be set, signals keep their usual effect.
        if let Ok(mut signals) = Signals::new() {
            let interrupted = interrupted.clone();
            tokio::spawn(async move {
                signals.next().await;
                interrupted.send_replace(true);
                let _ = timeout(ECHO, signals.ignore()).await;
                signals.next().await;
                std::process::exit(cancelled().code.exit_status().into());
            });
        }
        interrupted
    };
    INTERRUPTED.get_or_init(start).subscribe()
}

/// Resolves once a signal has come, with the failure to report.
pub async fn interrupted() -> Failure {
    let _ = catch().wait_for(|interrupted| *interrupted).await;
    cancelled()
}

impl Signals {
    async fn ignore(&mut self) {
        loop {
            self.next().await;
        }
    }
}

pub fn cancelled() -> Failure {
    Failure::new(FailureCode::Cancelled, "Cancelled.")
}

#[cfg(unix)]
struct Signals(Vec<tokio::signal::unix::Signal>);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind as Kind, signal};
        let hangup = (!ignores_hangup()).then(Kind::hangup);
        let kinds = [Kind::interrupt(), Kind::terminate()].into_iter().chain(hangup);
        kinds.map(signal).collect::<io::Result<_>>().map(Self)
    }

    async fn next(&mut self) {
        futures_util::future::select_all(self.0.iter_mut().map(|it| Box::pin(it.recv()))).await;
    }
}

/// As under `nohup`, which a handler would undo.
#[cfg(unix)]
#[allow(unsafe_code)]
fn ignores_hangup() -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
