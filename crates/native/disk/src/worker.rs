use std::task::{Context, Poll};

use tokio::sync::mpsc;

/// Enough for every read that the core keeps outstanding. A long listing waits for the core.
const REPLY_QUEUE: usize = 16;

/// A thread that carries out requests in order. It ends once this is dropped, and nothing waits
/// for that, as a pipe may hold it for ever.
pub struct Worker<Request, Reply> {
    requests: std::sync::mpsc::Sender<Request>,
    replies: mpsc::Receiver<Reply>,
}

impl<Request: Send + 'static, Reply: Send + 'static> Worker<Request, Reply> {
    /// `serve` is given each request, and the way to reply to it.
    pub fn start(mut serve: impl FnMut(Request, &dyn Fn(Reply)) + Send + 'static) -> Self {
        let (requests, waiting) = std::sync::mpsc::channel();
        let (finished, replies) = mpsc::channel(REPLY_QUEUE);
        std::thread::spawn(move || {
            for request in waiting {
                serve(request, &|reply| drop(finished.blocking_send(reply)));
            }
            // What `serve` holds, such as a lock, is free by the time `close` returns.
            drop(serve);
        });
        Self { requests, replies }
    }

    pub fn request(&self, request: Request) {
        // The thread outlives this sender.
        let _ = self.requests.send(request);
    }

    #[expect(clippy::expect_used, reason = "passes on a panic of the thread, rather than hang")]
    pub fn poll_reply(&mut self, context: &mut Context) -> Poll<Reply> {
        let reply = self.replies.poll_recv(context);
        reply.map(|it| it.expect("the thread ends before its worker only if it panics"))
    }

    /// Resolves when all requests have been carried out.
    pub async fn close(mut self) {
        drop(self.requests);
        while self.replies.recv().await.is_some() {}
    }
}
