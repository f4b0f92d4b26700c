//! A relay's WebSockets. The rules say where each message goes, and never see its bytes.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use skybridge_base::Time;
use skybridge_room::{MAX_BINARY_BYTES, Output, Refusal, Relay, SeatRequest, SocketId, close_code};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::sleep;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Bytes, Error, Message};

use super::http;
use crate::Clock;
use crate::route::Stream;

/// Above all that the rules let queue. Only a client that pings and never reads comes to this.
const MAX_QUEUED_MESSAGES: usize = 70_000;
/// Likewise for the pongs that the WebSocket library sends.
const MAX_WRITE_BUFFER_BYTES: usize = 1024 * 1024;
const READ_BUFFER_BYTES: usize = 16 * 1024;
/// A message shares the buffer that it was read into, and a short one must not keep that alive.
const COPIED_BELOW_BYTES: usize = 64 * 1024;
/// For a client to read what is queued, and to answer the close frame.
const CLOSING_TIME: Duration = Duration::from_secs(30);

type WebSocket = WebSocketStream<Box<dyn Stream>>;
/// Dropping it starts its socket's [`CLOSING_TIME`].
type Queue = (mpsc::Sender<Message>, oneshot::Sender<()>);

pub enum Purpose {
    Join(Box<SeatRequest>),
    Refuse(Refusal),
    /// Send this, and close.
    Say(String),
}

pub struct Sockets {
    relay: RefCell<Relay>,
    clock: Clock,
    queues: RefCell<HashMap<SocketId, Queue>>,
    last_id: Cell<SocketId>,
    wake_at: watch::Sender<Option<Time>>,
    /// Each socket holds a receiver until it has ended.
    is_closing: watch::Sender<bool>,
}

impl Sockets {
    pub fn new(relay: Relay) -> Self {
        let (clock, queues, last_id, wake_at, is_closing) = Default::default();
        Self { relay: relay.into(), clock, queues, last_id, wake_at, is_closing }
    }

    /// Makes one call to the rules, and carries out their outputs.
    pub fn call<T>(&self, call: impl FnOnce(&mut Relay, Time) -> T) -> T {
        let mut relay = self.relay.borrow_mut();
        let result = call(&mut relay, self.clock.now());
        relay.outputs().into_iter().for_each(|output| self.perform(output));
        result
    }

    pub async fn keep_time(&self) {
        let mut wake_at = self.wake_at.subscribe();
        loop {
            let time = *wake_at.borrow_and_update();
            tokio::select! {
                _ = wake_at.changed() => {}
                () = self.clock.sleep_until(time) => {
                    self.wake_at.send_replace(None);
                    self.call(Relay::wake);
                }
            }
        }
    }

    /// Says goodbye on every socket, behind whatever is queued on it, and waits for each to end.
    pub async fn close(&self) {
        self.is_closing.send_replace(true);
        self.call(|relay, _| relay.shut_down());
        self.is_closing.closed().await;
    }

    /// Takes over a connection whose handshake is done.
    pub async fn run(&self, stream: Box<dyn Stream>, unread: Vec<u8>, purpose: Purpose) {
        let is_closing = self.is_closing.subscribe();
        if *is_closing.borrow() {
            return;
        }
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_write_buffer_size(MAX_WRITE_BUFFER_BYTES)
            .max_message_size(Some(MAX_BINARY_BYTES))
            .max_frame_size(Some(MAX_BINARY_BYTES));
        let socket = WebSocket::from_partially_read(stream, unread, Role::Server, Some(config));
        let (mut sink, mut source) = socket.await.split();

        let ((queue, queued), (entry, removed)) =
            (mpsc::channel(MAX_QUEUED_MESSAGES), oneshot::channel());
        let id = self.unused_id();
        self.queues.borrow_mut().insert(id, (queue, entry));
        match purpose {
            Purpose::Join(request) => self.call(|relay, now| relay.join(id, &request, now)),
            Purpose::Refuse(reason) => self.call(|relay, _| relay.refuse(id, reason)),
            Purpose::Say(text) => {
                self.perform(Output::Send { socket: id, text });
                self.perform(Output::Close { socket: id, code: close_code::NORMAL, reason: "" });
            }
        }

        let talking = async {
            tokio::join!(self.read(id, &mut source), write(&mut sink, queued));
            let mut socket = sink.reunite(source).ok()?;
            http::hang_up(socket.get_mut()).await.ok()
        };
        let overdue = async {
            let _ = removed.await;
            sleep(CLOSING_TIME).await;
        };
        tokio::select! {
            _ = talking => {}
            () = overdue => self.call(|relay, now| relay.closed(id, None, now)),
        }
    }

    async fn read(&self, id: SocketId, source: &mut SplitStream<WebSocket>) {
        let frame = loop {
            match source.next().await {
                Some(Ok(Message::Binary(bytes))) => self.call(|relay, now| {
                    let Some(to) = relay.forward(id, bytes.len(), now) else { return };
                    let is_short = bytes.len() < COPIED_BELOW_BYTES;
                    let bytes = if is_short { Bytes::copy_from_slice(&bytes) } else { bytes };
                    self.send(to, Message::Binary(bytes));
                }),
                Some(Ok(Message::Text(text))) => self.call(|relay, now| relay.text(id, &text, now)),
                Some(Ok(Message::Close(frame))) => break frame,
                Some(Ok(_)) => {}
                Some(Err(Error::Capacity(_))) => {
                    self.call(|relay, now| relay.oversized(id, now));
                    break None;
                }
                Some(Err(_)) | None => break None,
            }
        };
        let frame = frame.as_ref().map(|it| (it.code.into(), it.reason.as_str()));
        self.call(|relay, now| relay.closed(id, frame, now));
    }

    fn perform(&self, output: Output) {
        match output {
            Output::Send { socket, text } => self.send(socket, Message::text(text)),
            Output::Close { socket, code, reason } => {
                let frame = CloseFrame { code: code.into(), reason: reason.into() };
                self.send(socket, Message::Close(Some(frame)));
                self.queues.borrow_mut().remove(&socket);
            }
            Output::WakeAt { time } => drop(self.wake_at.send_replace(Some(time))),
        }
    }

    fn send(&self, to: SocketId, message: Message) {
        let mut queues = self.queues.borrow_mut();
        if queues.get(&to).is_some_and(|(queue, _)| queue.try_send(message).is_err()) {
            queues.remove(&to);
        }
    }

    fn unused_id(&self) -> SocketId {
        loop {
            self.last_id.update(|id| id.wrapping_add(1));
            if !self.queues.borrow().contains_key(&self.last_id.get()) {
                return self.last_id.get();
            }
        }
    }
}

async fn write(sink: &mut SplitSink<WebSocket, Message>, mut queued: mpsc::Receiver<Message>) {
    while let Some(message) = queued.recv().await {
        if sink.feed(message).await.is_err() || queued.is_empty() && sink.flush().await.is_err() {
            break;
        }
    }
    drop(queued);
    // This also sends the answer to a close frame.
    let _ = sink.close().await;
}
