//! Where a receiver's bytes go.

use std::path::Path;

use skybridge_base::Result;
use skybridge_transfer::{StoreLayout, StoreReply, StoreRequest, StoreTraits};

use super::contents::Contents;
use super::stdout::Stdout;
use super::steps::Steps;
use super::traits::folder_traits;
use super::worker::Worker;

type StoreWorker = Worker<StoreRequest, Result<StoreReply>>;

pub enum StoreThreads {
    /// No place has been chosen.
    None,
    Stdout(StoreWorker),
    /// Steps have a thread of their own, so that writing goes on during a flush.
    Folder {
        contents: StoreWorker,
        steps: StoreWorker,
    },
}

impl StoreThreads {
    /// The folder is made when the first transfer into it is accepted.
    pub fn folder(root: &Path) -> Result<(Self, StoreTraits)> {
        let traits = folder_traits(root)?;
        let (mut contents, mut steps) = (Contents::new(root), Steps::new(root));
        let contents = Worker::start(move |request, reply| reply(contents.carry_out(request)));
        let steps = Worker::start(move |request, reply| reply(steps.carry_out(request)));
        Ok((Self::Folder { contents, steps }, traits))
    }

    pub fn stdout() -> Result<(Self, StoreTraits)> {
        let mut stdout = Stdout::open()?;
        let worker = Worker::start(move |request, reply| reply(stdout.carry_out(request)));
        Ok((
            Self::Stdout(worker),
            StoreTraits { layout: StoreLayout::Single, ..Default::default() },
        ))
    }

    pub fn request(&self, request: StoreRequest) {
        match (self, &request) {
            (Self::None, _) => {}
            (Self::Folder { steps: worker, .. }, StoreRequest::Apply { .. })
            | (Self::Folder { contents: worker, .. } | Self::Stdout(worker), _) => {
                worker.request(request);
            }
        }
    }

    /// Cancel-safe.
    pub async fn reply(&mut self) -> Result<StoreReply> {
        match self {
            Self::None => std::future::pending().await,
            Self::Stdout(worker) => worker.reply().await,
            Self::Folder { contents, steps } => tokio::select! {
                reply = contents.reply() => reply,
                reply = steps.reply() => reply,
            },
        }
    }

    /// Resolves when another transfer can resume in the folder. Standard output is not waited
    /// for, as its reader may have stopped.
    pub async fn close(self) {
        if let Self::Folder { contents, steps } = self {
            contents.close().await;
            steps.close().await;
        }
    }
}
