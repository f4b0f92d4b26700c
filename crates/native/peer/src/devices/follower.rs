//! Keeps a connection and its device's stored record in step, in both directions.

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use skybridge_base::{Failure, Result};
use skybridge_endpoint::{
    ConnectionEvent, DeviceEdit, Input, PairingInput, PairingOutput, StoredRecord,
};
use tokio::sync::{mpsc, watch};

use crate::driver::Output;
use crate::home::{Home, Watch};

pub struct Follower {
    home: Home,
    id: String,
    watch: Watch,
    writes: FuturesUnordered<LocalBoxFuture<'static, Result<()>>>,
    is_stalled: watch::Sender<bool>,
    aborts: (mpsc::UnboundedSender<Failure>, mpsc::UnboundedReceiver<Failure>),
}

/// A hold on a connection that another part of the program is driving.
pub struct Tether {
    pub is_stalled: watch::Receiver<bool>,
    pub abort: mpsc::UnboundedSender<Failure>,
}

impl Follower {
    pub fn new(home: &Home, id: String) -> Self {
        let (writes, is_stalled) = Default::default();
        let aborts = mpsc::unbounded_channel();
        Self { home: home.clone(), id, watch: home.watch(), writes, is_stalled, aborts }
    }

    pub fn tether(&self) -> Tether {
        Tether { is_stalled: self.is_stalled.subscribe(), abort: self.aborts.0.clone() }
    }

    pub fn observe(&mut self, output: &Output) {
        match output {
            Output::Pairing { output: PairingOutput::Edit { edit } } => self.amend(edit.clone()),
            Output::Event { event: ConnectionEvent::Stalled { .. } } => {
                self.is_stalled.send_replace(true);
            }
            Output::Event { event: ConnectionEvent::Resumed } => {
                self.is_stalled.send_replace(false);
            }
            _ => {}
        }
    }

    /// Starts to store what the connection has learnt.
    fn amend(&mut self, edit: DeviceEdit) {
        let id = self.id.clone();
        let write = move |home: &Home| home.amend(&id, edit).map(drop);
        self.writes.push(self.home.off_thread(write).boxed_local());
    }

    /// The next thing that the connection must be told. Cancel-safe.
    pub async fn input(&mut self) -> Input {
        let pairings = loop {
            tokio::select! {
                pairings = self.watch.next() => break pairings,
                Some(failure) = self.aborts.1.recv() => break Err(failure),
                Some(written) = self.writes.next() => if let Err(failure) = written {
                    break Err(failure);
                },
            }
        };
        match pairings {
            Ok(pairings) => {
                let record = pairings.directory.get(&self.id).cloned().map(StoredRecord::from);
                Input::Pairing { input: PairingInput::Changed { record } }
            }
            Err(failure) => Input::Abort { failure },
        }
    }

    /// Waits until all that was learnt is stored.
    pub async fn settle(self) {
        self.writes.count().await;
    }
}
