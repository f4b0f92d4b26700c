//! A WebSocket that reads and writes while its owner waits for its next event.

use std::collections::VecDeque;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use futures_util::{FutureExt, SinkExt, StreamExt};
use skybridge_device::system::{self, SocketEvent as Event};
use skybridge_onion::Message;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message as Frame};

use crate::link::MAX_MESSAGE;
use crate::relay::{CLOSED, describe};
use crate::route::Stream;
use crate::{Route, RouteOptions};

const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);

type WebSocket = WebSocketStream<Box<dyn Stream>>;

/// The default is no socket, which has no events.
#[derive(Default)]
pub struct Socket {
    state: State,
    queue: VecDeque<Message>,
    is_flushing: bool,
}

#[derive(Default)]
enum State {
    #[default]
    Absent,
    Dialling(LocalBoxFuture<'static, Result<WebSocket, String>>),
    Open(Box<WebSocket>),
}

pub fn config() -> Option<WebSocketConfig> {
    let limit = Some(MAX_MESSAGE);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
    // We write one message at a time, but answers to pings queue where no hop counts them.
    Some(config.max_write_buffer_size(2 * MAX_MESSAGE))
}

impl Socket {
    pub fn dial(url: String, options: RouteOptions) -> Self {
        let dialling = async move {
            let route = Route::to(&url, &options).map_err(|failure| failure.message)?.anonymous();
            route.open_socket(&url, config()).await.map_err(|reason| route.explain(reason))
        };
        Self { state: State::Dialling(dialling.boxed_local()), ..Self::default() }
    }

    pub fn accepted(socket: WebSocket) -> Self {
        Self { state: State::Open(socket.into()), ..Self::default() }
    }

    fn poll_next(&mut self, context: &mut Context) -> Poll<Event> {
        let socket = match &mut self.state {
            State::Absent => return Poll::Pending,
            State::Open(socket) => socket,
            State::Dialling(dialling) => {
                let dialled = ready!(dialling.poll_unpin(context));
                let opened = dialled.map(|socket| self.state = State::Open(socket.into()));
                return Poll::Ready(opened.map_or_else(Event::Closed, |()| Event::Opened));
            }
        };
        // A failed write is left for the reading half to find, after any last words.
        if !self.is_flushing
            && let Some(message) = self.queue.pop_front()
        {
            let _ = socket.start_send_unpin(match message {
                Message::Binary(bytes) => Frame::binary(bytes),
                Message::Text(text) => Frame::text(text),
            });
            self.is_flushing = true;
        }
        if self.is_flushing && socket.poll_flush_unpin(context).is_ready() {
            self.is_flushing = false;
            return Poll::Ready(Event::Written);
        }
        loop {
            if let Some(event) = event_of(ready!(socket.poll_next_unpin(context))) {
                return Poll::Ready(event);
            }
        }
    }
}

impl system::WebSocket for Socket {
    fn send(&mut self, message: Message) {
        self.queue.push_back(message);
    }

    fn poll_event(&mut self, context: &mut Context) -> Poll<Event> {
        let event = ready!(self.poll_next(context));
        if matches!(event, Event::Closed(_)) {
            *self = Self::default();
        }
        event.into()
    }

    /// Sends what is queued. It reads to the end, or the system would discard that with a reset.
    fn close(mut self: Box<Self>) -> LocalBoxFuture<'static, ()> {
        let closing = async move {
            while matches!(self.state, State::Open(_))
                && (self.is_flushing || !self.queue.is_empty())
            {
                self.event().await;
            }
            if let State::Open(socket) = &mut self.state {
                let _ = WebSocketStream::close(socket, None).await;
                while let Some(Ok(_)) = socket.next().await {}
            }
        };
        Box::pin(tokio::time::timeout(FLUSH_TIMEOUT, closing).map(drop))
    }
}

fn event_of(read: Option<tungstenite::Result<Frame>>) -> Option<Event> {
    Some(match read {
        Some(Ok(Frame::Binary(bytes))) => Event::Message(Message::Binary(bytes.into())),
        Some(Ok(Frame::Text(text))) => Event::Message(Message::Text(text.as_str().into())),
        Some(Ok(Frame::Close(_))) | None => Event::Closed(CLOSED.into()),
        Some(Ok(_)) => return None,
        Some(Err(error)) => Event::Closed(describe(error)),
    })
}

#[cfg(test)]
mod tests {
    use tokio_tungstenite::tungstenite::protocol::Role;

    use super::system::WebSocket as _;
    use super::*;

    #[tokio::test]
    async fn a_caller_that_pings_and_never_reads_cannot_fill_memory() {
        const PING_LEN: usize = 125;

        let (near, far) = tokio::io::duplex(1 << 16);
        let near: Box<dyn Stream> = Box::new(near);
        let near = WebSocketStream::from_raw_socket(near, Role::Server, config()).await;
        let mut hop = Socket::accepted(near);
        let mut caller = WebSocketStream::from_raw_socket(far, Role::Client, None).await;
        let pinging = async {
            for _ in 0..6 * MAX_MESSAGE / PING_LEN {
                caller.feed(Frame::Ping(vec![0; PING_LEN].into())).await.unwrap();
            }
            caller.send(Frame::text("last")).await.unwrap();
        };
        let both = async { tokio::join!(pinging, hop.event()) };
        let ((), event) = tokio::time::timeout(Duration::from_secs(60), both).await.unwrap();
        assert!(matches!(event, Event::Message(_)));

        let reading = async move {
            let mut queued = 0;
            while let Some(Ok(Frame::Pong(bytes))) = caller.next().await {
                queued += bytes.len();
            }
            queued
        };
        let (queued, ()) = tokio::join!(reading, Box::new(hop).close());
        assert!((1..3 * MAX_MESSAGE).contains(&queued), "{queued}");
    }
}
