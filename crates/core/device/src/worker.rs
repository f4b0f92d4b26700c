use std::task::{Context, Poll};

use futures_util::StreamExt;
use futures_util::stream::{self, LocalBoxStream};
use tokio::sync::mpsc;

/// Answers requests one at a time and in order, for as long as its replies are polled.
pub struct Worker<Request, Reply> {
    requests: mpsc::UnboundedSender<Request>,
    replies: LocalBoxStream<'static, Reply>,
}

impl<Request: 'static, Reply: 'static> Worker<Request, Reply> {
    pub fn new(work: impl AsyncFnMut(Request) -> Reply + 'static) -> Self {
        let (requests, received) = mpsc::unbounded_channel();
        let replies = stream::unfold((received, work), |(mut received, mut work)| async {
            Some((work(received.recv().await?).await, (received, work)))
        });
        Self { requests, replies: replies.boxed_local() }
    }

    pub fn request(&self, request: Request) {
        let _ = self.requests.send(request);
    }

    pub fn poll_reply(&mut self, context: &mut Context) -> Poll<Reply> {
        match self.replies.poll_next_unpin(context) {
            Poll::Ready(Some(reply)) => Poll::Ready(reply),
            Poll::Ready(None) | Poll::Pending => Poll::Pending,
        }
    }

    /// Cancel-safe.
    pub async fn reply(&mut self) -> Reply {
        std::future::poll_fn(|context| self.poll_reply(context)).await
    }
}
