//! Direct TCP.

mod framing;

use std::io;
use std::net::SocketAddr;

use futures_util::TryFutureExt;
use skybridge_endpoint::Input;
use tokio::io::{AsyncWriteExt, BufReader, BufWriter};
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::sync::oneshot;

use super::link::{Listener, MAX_MESSAGE, Order, Orders, describe};
use crate::listening::bind;

pub async fn dial(
    host: &str,
    port: u16,
    mut orders: Orders,
    listener: &Listener,
) -> Result<(), String> {
    tokio::select! {
        stream = TcpStream::connect((host, port)) => {
            carry(stream.map_err(|error| describe(&error))?, orders, listener).await
        }
        // Nothing is sent before the link opens, so this is the order to close.
        _ = orders.recv() => Ok(()),
    }
}

/// Runs the link that one caller of [`listen`] will become, if that many call.
pub async fn answer(
    caller: oneshot::Receiver<TcpStream>,
    orders: Orders,
    listener: &Listener,
) -> Result<(), String> {
    match caller.await {
        Ok(stream) => carry(stream, orders, listener).await,
        Err(_) => Ok(()),
    }
}

pub async fn listen(
    slots: Vec<oneshot::Sender<TcpStream>>,
    mut orders: Orders,
    listener: &Listener,
) -> Result<(), String> {
    let serve = async {
        let socket = bind("::", 0).or_else(|_| bind("0.0.0.0", 0)).await?;
        let addresses = addresses_of(socket.local_addr()?)?;
        listener.input(Input::Listening { link: listener.link, addresses }).await;
        for slot in slots {
            let _ = slot.send(socket.accept().await?.0);
        }
        Ok(())
    };
    tokio::select! {
        served = serve => served.map_err(|error| describe(&error)),
        _ = orders.recv() => Ok(()),
    }
}

/// Loopback comes last, as it is of use only to a peer on this machine.
fn addresses_of(bound: SocketAddr) -> io::Result<Vec<String>> {
    let mut ips: Vec<_> = if_addrs::get_if_addrs()?.iter().map(if_addrs::Interface::ip).collect();
    ips.retain(|ip| ip.is_ipv4() || bound.is_ipv6());
    ips.sort_by_key(|ip| ip.is_loopback());
    Ok(ips.into_iter().map(|ip| SocketAddr::new(ip, bound.port()).to_string()).collect())
}

async fn carry(mut stream: TcpStream, orders: Orders, listener: &Listener) -> Result<(), String> {
    stream.set_nodelay(true).map_err(|error| describe(&error))?;
    listener.opened().await;
    let (reader, writer) = stream.split();
    let ended = tokio::select! {
        ended = read(reader, listener) => ended,
        ended = write(writer, orders) => ended,
    };
    ended.map_err(|error| describe(&error))
}

async fn read(reader: ReadHalf<'_>, listener: &Listener) -> io::Result<()> {
    let mut reader = BufReader::new(reader);
    loop {
        listener.message(framing::read(&mut reader, MAX_MESSAGE).await?).await;
    }
}

async fn write(writer: WriteHalf<'_>, mut orders: Orders) -> io::Result<()> {
    let mut writer = BufWriter::new(writer);
    while let Some(order) = orders.recv().await {
        if let Order::Send(bytes) = order {
            framing::write(&mut writer, &bytes).await?;
        }
        if orders.is_empty() {
            writer.flush().await?;
        }
    }
    writer.shutdown().await
}
