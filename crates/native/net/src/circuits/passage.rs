//! One caller of a hop, from its TCP connection to its circuit's end.

use skybridge_onion::{Passage, PassageOutput, Side};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::accept_hdr_async_with_config;
use tokio_tungstenite::tungstenite::handshake::server::{Request, Response};

use super::socket::{Event, Socket, config};
use crate::route::Stream;
use crate::{Clock, RouteOptions};

pub async fn serve(
    mut passage: Passage,
    (stream, tls): (TcpStream, Option<TlsAcceptor>),
    route: RouteOptions,
    clock: &Clock,
) {
    let upgraded = tokio::select! {
        upgraded = upgrade(stream, tls) => upgraded,
        () = clock.sleep_until(passage.deadline()) => None,
    };
    let Some((mut near, path)) = upgraded else { return };
    passage.requested(clock.now(), &path);

    let mut far = Socket::default();
    loop {
        while let Some(output) = passage.poll(clock.now()) {
            match output {
                PassageOutput::Dial { url } => far = Socket::dial(url, route.clone()),
                PassageOutput::Send { side: Side::Near, message } => near.send(message),
                PassageOutput::Send { side: Side::Far, message } => far.send(message),
                PassageOutput::Close => {
                    tokio::join!(near.close(), far.close());
                    return;
                }
            }
        }
        let (side, event) = tokio::select! {
            event = near.next() => (Side::Near, event),
            event = far.next() => (Side::Far, event),
            () = clock.sleep_until(passage.deadline()) => continue,
        };
        match event {
            Event::Opened => passage.far_opened(clock.now()),
            Event::Message(message) => passage.receive(clock.now(), side, message),
            Event::Written => passage.written(side),
            Event::Closed(_) => passage.closed(clock.now(), side),
        }
    }
}

/// Gives the socket, and the path that was asked for.
async fn upgrade(stream: TcpStream, tls: Option<TlsAcceptor>) -> Option<(Socket, String)> {
    stream.set_nodelay(true).ok()?;
    let stream: Box<dyn Stream> = match tls {
        Some(tls) => Box::new(tls.accept(stream).await.ok()?),
        None => Box::new(stream),
    };
    let mut path = String::new();
    let note_path = |request: &Request, response: Response| {
        path = request.uri().path().into();
        Ok(response)
    };
    let socket = accept_hdr_async_with_config(stream, note_path, config()).await.ok()?;
    Some((Socket::accepted(socket), path))
}
