//! mDNS on every network at once.

use std::future::poll_fn;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::FutureExt;

use super::networks::Network;
use crate::system::{LocalBoxFuture, MdnsSocket, System, reason};

const RESCAN: Duration = Duration::from_secs(3);

pub struct Multicast {
    system: System,
    sockets: Vec<(Network, Box<dyn MdnsSocket>)>,
    rescan: LocalBoxFuture<'static, ()>,
    /// Why the last socket that failed did so.
    fault: Option<String>,
}

impl Multicast {
    pub fn new(system: &System) -> Self {
        let rescan = system.runtime.sleep(RESCAN);
        let mut this = Self { system: system.clone(), sockets: Vec::new(), rescan, fault: None };
        this.follow_networks();
        this
    }

    /// Why there is no socket, if that is so.
    pub fn fault(&self) -> Option<&str> {
        let fault = self.fault.as_deref().unwrap_or("there is no network interface");
        self.sockets.is_empty().then_some(fault)
    }

    /// On one network, or else on all.
    pub fn send(&self, packet: &[u8], only: Option<&Network>) {
        let chosen = self.sockets.iter().filter(|(it, _)| only.is_none_or(|only| only == it));
        chosen.for_each(|(_, socket)| socket.send(packet));
    }

    /// The next packet, and the network that it came from. Cancel-safe.
    pub async fn receive(&mut self) -> (Vec<u8>, Network) {
        poll_fn(|context| self.poll_receive(context)).await
    }

    fn poll_receive(&mut self, context: &mut Context) -> Poll<(Vec<u8>, Network)> {
        while self.rescan.poll_unpin(context).is_ready() {
            self.rescan = self.system.runtime.sleep(RESCAN);
            self.follow_networks();
        }
        let mut at = 0;
        while let Some((network, socket)) = self.sockets.get_mut(at) {
            match socket.poll_receive(context) {
                Poll::Pending => at += 1,
                Poll::Ready(Ok(datagram)) if network.is_source_of(&datagram) => {
                    let heard = (datagram.bytes, network.clone());
                    // A busy network must not keep the others from being heard.
                    self.sockets.rotate_left(at + 1);
                    return Poll::Ready(heard);
                }
                Poll::Ready(Ok(_)) => {}
                Poll::Ready(Err(error)) => {
                    self.fault = Some(reason(&error));
                    self.sockets.remove(at);
                }
            }
        }
        Poll::Pending
    }

    fn follow_networks(&mut self) {
        let mut networks = Network::all(self.system.servers.interfaces());
        self.sockets.retain(|(network, _)| networks.contains(network));
        networks.retain(|network| self.sockets.iter().all(|(open, _)| open != network));
        for network in networks {
            match self.system.servers.open_mdns(&network.0[0]) {
                Ok(socket) => self.sockets.push((network, socket)),
                Err(error) => self.fault = Some(reason(&error)),
            }
        }
    }
}
