//! The first Ctrl-C or termination cancels, so that the peer can be told. A second one ends all.

use std::cell::Cell;
use std::time::Duration;

use futures_util::FutureExt;
use skybridge_base::{Failure, FailureCode};
use tokio::sync::{Notify, watch};

use crate::{Platform, Terminal};

/// A parent that passes signals on, such as npm, makes one Ctrl-C arrive twice.
const ECHO: Duration = Duration::from_millis(500);

pub fn cancelled() -> Failure {
    Failure::new(FailureCode::Cancelled, "Cancelled.")
}

/// Signals keep their usual effect until a command first waits for one.
#[derive(Default)]
pub struct Interrupts {
    is_caught: Cell<bool>,
    is_wanted: Notify,
    count: watch::Sender<u32>,
}

impl Interrupts {
    /// Resolves once there have been more than `count` signals.
    pub fn after(&self, count: u32) -> impl Future<Output = ()> + use<> {
        let mut counts = self.count.subscribe();
        async move { drop(counts.wait_for(|now| *now > count).await) }
    }

    pub fn count(&self) -> u32 {
        *self.count.borrow()
    }

    pub fn catch(&self, terminal: &dyn Terminal) {
        if self.is_caught.replace(true) {
            return;
        }
        // The handlers must be set before the command can print that it is ready.
        if terminal.signal().now_or_never().is_some() {
            self.count.send_modify(|count| *count += 1);
        }
        self.is_wanted.notify_one();
    }

    /// Counts signals for as long as it is polled.
    pub async fn watch(&self, platform: &Platform) {
        self.is_wanted.notified().await;
        loop {
            platform.terminal.signal().await;
            self.count.send_modify(|count| *count += 1);
            let echoes = async {
                loop {
                    platform.terminal.signal().await;
                }
            };
            tokio::select! {
                () = platform.system.runtime.sleep(ECHO) => {}
                () = echoes => {}
            }
        }
    }
}
