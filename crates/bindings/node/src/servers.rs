//! The interfaces, mDNS sockets and relay of `node/src/platform/servers.ts`.

use std::io;
use std::net::IpAddr;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use serde::Deserialize;
use serde_bytes::{ByteBuf, Bytes};
use skybridge_device::nearby;
use skybridge_device::system::{
    Datagram, Interface, LocalBoxFuture, MdnsSocket, RelayOptions, RelayServer, Servers,
};
use tokio::sync::mpsc::UnboundedReceiver;
use wasm_bindgen::prelude::*;

use crate::object::{Closing, Object, callback, channel};

pub struct NodeServers(pub Object);

impl Servers for NodeServers {
    fn interfaces(&self) -> Vec<Interface> {
        let describe =
            |(name, index, address, netmask)| Interface { name, index, address, netmask };
        let all: Vec<_> = self.0.call("interfaces", ()).unwrap_or_default();
        all.into_iter().map(describe).collect()
    }

    fn open_mdns(&self, interface: &Interface) -> io::Result<Box<dyn MdnsSocket>> {
        let (hear, heard) = channel();
        let Interface { name, index, address, .. } = interface;
        Ok(Box::new(Mdns { socket: self.0.call("openMdns", (name, index, address, hear))?, heard }))
    }

    fn start_relay(
        &self,
        options: RelayOptions,
        log: Rc<dyn Fn(&str)>,
    ) -> LocalBoxFuture<'static, io::Result<Box<dyn RelayServer>>> {
        let started =
            self.0.call_async("startRelay", (options, callback(move |it: String| log(&it))));
        Box::pin(async { Ok(Box::new(Relay(started.await?)) as _) })
    }
}

/// Whether `address` is reached with no router between.
#[wasm_bindgen(js_name = isNearby)]
pub fn is_nearby(servers: JsValue, address: &str) -> bool {
    let interfaces = NodeServers(Object(servers)).interfaces();
    zoned(address).is_some_and(|(address, _)| nearby::is_nearby(&interfaces, address))
}

/// An address as a socket gives it, and its zone.
fn zoned(address: &str) -> Option<(IpAddr, Option<String>)> {
    let mut parts = address.split('%');
    Some((parts.next()?.parse().ok()?, parts.next().map(String::from)))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Heard {
    Packet(ByteBuf, String),
    Fault(String),
}

struct Mdns {
    socket: Closing,
    heard: UnboundedReceiver<Heard>,
}

impl MdnsSocket for Mdns {
    fn send(&self, packet: &[u8]) {
        self.socket.0.tell("send", (Bytes::new(packet),));
    }

    fn poll_receive(&mut self, context: &mut Context) -> Poll<io::Result<Datagram>> {
        Poll::Ready(match ready!(self.heard.poll_recv(context)) {
            Some(Heard::Packet(bytes, from)) => zoned(&from)
                .map(|(from, zone)| Datagram { bytes: bytes.into_vec(), from, zone })
                .ok_or(io::ErrorKind::InvalidData.into()),
            Some(Heard::Fault(reason)) => Err(io::Error::other(reason)),
            None => Err(io::ErrorKind::NotConnected.into()),
        })
    }
}

struct Relay(Closing);

impl RelayServer for Relay {
    fn port(&self) -> u16 {
        self.0.0.get("port").unwrap_or_default()
    }

    fn prefer_number(&self, number: u32) {
        self.0.0.tell("preferNumber", (number,));
    }

    fn named_rooms(&self) -> Vec<String> {
        self.0.0.ask("namedRooms", ())
    }

    fn close(&self) -> LocalBoxFuture<'_, ()> {
        Box::pin(async { drop(self.0.0.call_async::<Object, _>("close", ()).await) })
    }
}
