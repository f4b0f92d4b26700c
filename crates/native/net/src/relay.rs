//! A WebSocket to the relay.

use futures_util::{Sink, SinkExt, Stream, StreamExt};
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};

use super::link::{self, Listener, MAX_MESSAGE, Order, Orders};
use super::{Route, RouteOptions};

pub const CLOSED: &str = "it closed the connection";

pub async fn run(
    url: &str,
    options: &RouteOptions,
    orders: Orders,
    listener: &Listener,
) -> Result<(), String> {
    let route = Route::to(url, options).map_err(|failure| failure.message)?;
    carry(url, &route, orders, listener).await.map_err(|reason| route.explain(reason))
}

async fn carry(
    url: &str,
    route: &Route,
    orders: Orders,
    listener: &Listener,
) -> Result<(), String> {
    let config = WebSocketConfig::default()
        .max_message_size(Some(MAX_MESSAGE))
        .max_frame_size(Some(MAX_MESSAGE));
    let socket = route.open_socket(url, Some(config)).await?;
    listener.opened().await;

    let (sink, stream) = socket.split();
    let writing = async {
        // The reading half outlasts a failed write, as the relay may have said why it hung up.
        let _ = write(sink, orders).await;
        std::future::pending().await
    };
    tokio::select! {
        reason = read(stream, listener) => Err(reason),
        never = writing => never,
    }
}

/// Returns why the socket ended.
async fn read(
    mut stream: impl Stream<Item = Result<Message, Error>> + Unpin,
    listener: &Listener,
) -> String {
    loop {
        match stream.next().await {
            Some(Ok(Message::Binary(bytes))) => listener.message(bytes.into()).await,
            Some(Ok(Message::Text(text))) => listener.text(text.as_str().into()).await,
            Some(Ok(Message::Close(_))) | None => return CLOSED.into(),
            Some(Ok(_)) => {}
            Some(Err(error)) => return describe(error),
        }
    }
}

async fn write(
    mut sink: impl Sink<Message, Error = Error> + Unpin,
    mut orders: Orders,
) -> Result<(), Error> {
    while let Some(order) = orders.recv().await {
        match order {
            Order::Send(bytes) => sink.feed(Message::binary(bytes)).await?,
            Order::SendText(text) => sink.feed(Message::text(text)).await?,
            Order::Signal(_) => {}
        }
        if orders.is_empty() {
            sink.flush().await?;
        }
    }
    sink.close().await
}

/// Never quotes the address, which may hold a private relay's secret.
pub fn describe(error: Error) -> String {
    match error {
        Error::Io(error) => link::describe(&error),
        Error::Http(response) => format!("it answered with HTTP {}", response.status()),
        Error::Url(_) | Error::HttpFormat(_) => "its address is not valid".into(),
        Error::ConnectionClosed
        | Error::AlreadyClosed
        | Error::Protocol(ProtocolError::ResetWithoutClosingHandshake) => CLOSED.into(),
        error => error.to_string(),
    }
}
