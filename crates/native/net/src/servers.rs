//! This machine's interfaces, mDNS on them, and a relay.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use skybridge_device::system::{
    self, Datagram, Interface, LocalBoxFuture, MdnsSocket, RelayOptions, RelayServer,
};
use socket2::{Domain, SockRef, Socket, Type};
use tokio::io::ReadBuf;
use tokio::net::UdpSocket;

use crate::interfaces::interfaces;
use crate::relay_server::{Page, Server};

const PORT: u16 = 5353;
const GROUP_V4: Ipv4Addr = Ipv4Addr::new(224, 0, 0, 251);
const GROUP_V6: Ipv6Addr = Ipv6Addr::new(0xff02, 0, 0, 0, 0, 0, 0, 0xfb);
/// RFC 6762, sections 11 and 17.
const HOPS: u32 = 255;
const MAX_PACKET: usize = 9000;

#[derive(Debug)]
pub struct Servers(pub Page);

impl system::Servers for Servers {
    fn interfaces(&self) -> Vec<Interface> {
        interfaces()
    }

    fn open_mdns(&self, interface: &Interface) -> io::Result<Box<dyn MdnsSocket>> {
        let group = match interface.address {
            IpAddr::V4(_) => SocketAddr::from((GROUP_V4, PORT)),
            IpAddr::V6(_) => SocketAddrV6::new(GROUP_V6, PORT, 0, interface.index).into(),
        };
        let socket = Socket::new(Domain::for_address(group), Type::DGRAM, None)?;
        socket.set_nonblocking(true)?;
        socket.set_reuse_address(true)?;
        #[cfg(all(unix, not(target_os = "linux")))]
        socket.set_reuse_port(true)?;
        if let IpAddr::V4(address) = &interface.address {
            socket.bind(&SocketAddr::from((Ipv4Addr::UNSPECIFIED, PORT)).into())?;
            socket.join_multicast_v4(&GROUP_V4, address)?;
            socket.set_multicast_if_v4(address)?;
            socket.set_multicast_ttl_v4(HOPS)?;
        } else {
            socket.set_only_v6(true)?;
            socket.bind(&SocketAddr::from((Ipv6Addr::UNSPECIFIED, PORT)).into())?;
            socket.join_multicast_v6(&GROUP_V6, interface.index)?;
            socket.set_multicast_if_v6(interface.index)?;
            socket.set_multicast_hops_v6(HOPS)?;
        }
        Ok(Box::new(Mdns { socket: UdpSocket::from_std(socket.into())?, group }))
    }

    fn start_relay(
        &self,
        options: RelayOptions,
        log: Rc<dyn Fn(&str)>,
    ) -> LocalBoxFuture<'static, io::Result<Box<dyn RelayServer>>> {
        let page = self.0;
        Box::pin(async move {
            let server = Server::start(options, page, log.clone()).await?;
            if page("/index.html").is_none() {
                log("This program was built without its page, so a browser cannot use this relay.");
            }
            Ok(Box::new(server) as _)
        })
    }
}

struct Mdns {
    socket: UdpSocket,
    group: SocketAddr,
}

impl MdnsSocket for Mdns {
    fn send(&self, packet: &[u8]) {
        // Tokio's own call would refuse until it had seen that a new socket is writable.
        let _ = SockRef::from(&self.socket).send_to(packet, &self.group.into());
    }

    fn poll_receive(&mut self, context: &mut Context) -> Poll<io::Result<Datagram>> {
        let mut buffer = [0; MAX_PACKET];
        let mut buffer = ReadBuf::new(&mut buffer);
        let from = ready!(self.socket.poll_recv_from(context, &mut buffer))?;
        let zone = match from {
            SocketAddr::V6(from) if from.scope_id() != 0 => Some(from.scope_id().to_string()),
            _ => None,
        };
        Poll::Ready(Ok(Datagram { bytes: buffer.filled().into(), from: from.ip(), zone }))
    }
}
