//! The networks that this machine is on, loopback included.

use std::net::IpAddr;

use crate::system::{Datagram, Interface};

/// Containers' bridges and tunnels, which a phone in the same room cannot reach.
const VIRTUAL: [&str; 10] =
    ["docker", "br-", "virbr", "vmnet", "vboxnet", "vEthernet", "utun", "tun", "tailscale", "wg"];

/// The addresses that one interface has in one family. There is at least one.
#[derive(Clone, PartialEq)]
pub struct Network(pub Vec<Interface>);

impl Network {
    pub fn all(mut interfaces: Vec<Interface>) -> Vec<Self> {
        let key = |it: &Interface| (it.name.clone(), it.address.is_ipv6());
        interfaces.sort_by_key(key);
        interfaces.chunk_by(|a, b| key(a) == key(b)).map(|same| Self(same.into())).collect()
    }

    /// Whether `address` is reached on this network with no router between.
    pub fn holds(&self, address: IpAddr) -> bool {
        self.0.iter().any(|interface| is_on(interface, address))
    }

    /// Every socket on the port hears every network, and may hear from beyond a router too.
    pub fn is_source_of(&self, datagram: &Datagram) -> bool {
        match &datagram.zone {
            Some(zone) => self.0.iter().any(|it| it.name == *zone || it.index.to_string() == *zone),
            None => self.holds(datagram.from),
        }
    }
}

fn is_on(interface: &Interface, address: IpAddr) -> bool {
    match (interface.address, interface.netmask, address.to_canonical()) {
        (IpAddr::V4(own), IpAddr::V4(mask), IpAddr::V4(other)) => own & mask == other & mask,
        (IpAddr::V6(own), IpAddr::V6(mask), IpAddr::V6(other)) => own & mask == other & mask,
        _ => false,
    }
}

/// Whether `address` is this machine's, or is reached with no router between.
pub fn is_nearby(interfaces: &[Interface], address: IpAddr) -> bool {
    address.to_canonical().is_loopback() || interfaces.iter().any(|it| is_on(it, address))
}

/// A URL cannot say which interface a link-local IPv6 address belongs to.
pub fn fits_in_url(address: &IpAddr) -> bool {
    !matches!(address, IpAddr::V6(address) if address.is_unicast_link_local())
}

/// Where other machines may reach this one, likeliest first.
pub fn outward_addresses(interfaces: &[Interface]) -> Vec<IpAddr> {
    let loopback = interfaces.iter().find(|it| it.address.is_loopback()).map(|it| &it.name);
    let mut outward = Vec::from_iter(interfaces.iter().filter(|it| Some(&it.name) != loopback));
    outward.sort_by_key(|it| {
        (VIRTUAL.iter().any(|prefix| it.name.starts_with(prefix)), it.address.is_ipv6())
    });
    outward.iter().map(|it| it.address).filter(fits_in_url).collect()
}
