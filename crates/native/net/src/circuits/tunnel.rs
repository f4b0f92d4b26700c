//! A link to the relay through a circuit.

use std::cell::RefCell;

use futures_util::FutureExt;
use futures_util::future::Fuse;
use skybridge_base::Result;
use skybridge_device::Home;
use skybridge_device::system::{SocketEvent as Event, WebSocket};
use skybridge_endpoint::{CircuitInfo, Input};
use skybridge_onion::{Client, Message, TunnelOutput};

use super::fetch;
use super::socket::Socket;
use crate::link::{Listener, Order, Orders};
use crate::{Clock, RouteOptions, seed};

pub async fn run(
    (via, url): (&str, &str),
    route: &RouteOptions,
    mut orders: Orders,
    listener: &Listener,
) -> Result<(), String> {
    let clock = Clock::default();
    let opened = client(via).and_then(|client| {
        if let Some(stored) = route.home.as_ref().and_then(Home::guards) {
            client.recall_guards(clock.now(), &stored);
        }
        Ok((client.open(clock.now(), url)?, client))
    });
    let (mut tunnel, client) = match opened {
        Ok(opened) => opened,
        Err(failure) => {
            listener.input(Input::Abort { failure }).await;
            return Ok(());
        }
    };
    let (mut socket, mut fetching) = (Socket::default(), Fuse::terminated());
    let mut is_held = true;
    loop {
        while let Some(output) = tunnel.poll(clock.now()) {
            match output {
                TunnelOutput::Fetch { source } => {
                    fetching = fetch(source, route.clone()).boxed_local().fuse();
                }
                TunnelOutput::Dial { url } => socket = Socket::dial(url, route.clone()),
                TunnelOutput::Send { bytes } => socket.send(Message::Binary(bytes)),
                TunnelOutput::Built { hops, build_ms } => {
                    let circuit = CircuitInfo { hops, build_ms };
                    listener.input(Input::CircuitBuilt { circuit }).await;
                }
                TunnelOutput::Opened => listener.opened().await,
                TunnelOutput::Message { message } => match message {
                    Message::Binary(bytes) => listener.message(bytes).await,
                    Message::Text(text) => listener.text(text).await,
                },
                TunnelOutput::Closed { reason } if is_held => return Err(reason),
                TunnelOutput::Closed { .. } => {
                    Box::new(socket).close().await;
                    return Ok(());
                }
                TunnelOutput::Failed { failure } => {
                    listener.input(Input::Abort { failure }).await;
                    return Ok(());
                }
            }
        }
        tokio::select! {
            event = socket.event() => match event {
                Event::Opened => {
                    tunnel.socket_opened(clock.now());
                    if let Some((home, guards)) = route.home.as_ref().zip(client.guards()) {
                        // Where nothing can be stored, a guard lasts as long as the process.
                        let _ = home.store_guards(guards).await;
                    }
                }
                Event::Message(message) => tunnel.receive(clock.now(), message),
                Event::Closed(reason) => tunnel.socket_closed(clock.now(), &reason),
                Event::Written => {}
            },
            order = orders.recv(), if is_held => match order {
                Some(Order::Send(bytes)) => tunnel.send(Message::Binary(bytes)),
                Some(Order::SendText(text)) => tunnel.send(Message::Text(text)),
                Some(Order::Signal(_)) => {}
                None => {
                    is_held = false;
                    tunnel.close(clock.now());
                }
            },
            list = &mut fetching => {
                tunnel.fetched(clock.now(), list.as_deref().map_err(String::as_str));
            }
            () = clock.sleep_until(tunnel.deadline()) => {}
        }
    }
}

/// One for all of this process's connections, which have the same flags.
fn client(via: &str) -> Result<Client> {
    thread_local!(static CLIENT: RefCell<Option<Client>> = const { RefCell::new(None) });

    CLIENT.with_borrow_mut(|client| match client {
        Some(client) => Ok(client.clone()),
        None => Ok(client.insert(Client::new(via, skybridge_oqs::provider(), &seed()?)?).clone()),
    })
}
