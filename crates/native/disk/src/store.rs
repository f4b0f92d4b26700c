use std::path::Path;
use std::task::{Context, Poll};

use skybridge_base::Result;
use skybridge_device::system::{LocalBoxFuture, Store};
use skybridge_transfer::{StoreReply, StoreRequest, StoreStep};

use crate::contents::Contents;
use crate::steps::Steps;
use crate::worker::Worker;

/// Saves into a folder, which is made when the first transfer into it is accepted.
#[allow(missing_debug_implementations)]
pub struct FolderStore {
    contents: Worker<StoreRequest, Result<StoreReply>>,
    /// They have a thread of their own, so that writing goes on during a flush.
    steps: Worker<Vec<StoreStep>, Result<StoreReply>>,
}

impl FolderStore {
    pub fn new(root: &Path) -> Self {
        let (mut contents, mut steps) = (Contents::new(root), Steps::new(root));
        Self {
            contents: Worker::start(move |request, reply| reply(contents.carry_out(request))),
            steps: Worker::start(move |request, reply| reply(steps.apply(request))),
        }
    }
}

impl Store for FolderStore {
    fn request(&mut self, request: StoreRequest) {
        match request {
            StoreRequest::Apply { steps } => self.steps.request(steps),
            _ => self.contents.request(request),
        }
    }

    fn poll_reply(&mut self, context: &mut Context) -> Poll<Result<StoreReply>> {
        match self.steps.poll_reply(context) {
            Poll::Pending => self.contents.poll_reply(context),
            reply => reply,
        }
    }

    fn close(self: Box<Self>) -> LocalBoxFuture<'static, ()> {
        Box::pin(async move {
            self.contents.close().await;
            self.steps.close().await;
        })
    }
}
