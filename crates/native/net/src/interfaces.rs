use std::net::IpAddr;

use if_addrs::IfAddr;
use skybridge_device::nearby;
use skybridge_device::system::Interface;

/// Whether `address` is this machine's, or is reached with no router between.
pub fn is_nearby(address: IpAddr) -> bool {
    nearby::is_nearby(&interfaces(), address)
}

/// The addresses of the interfaces that are up.
pub fn interfaces() -> Vec<Interface> {
    let all = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let describe = |it: if_addrs::Interface| Interface {
        index: it.index.unwrap_or_default(),
        address: it.ip(),
        netmask: match it.addr {
            IfAddr::V4(address) => address.netmask.into(),
            IfAddr::V6(address) => address.netmask.into(),
        },
        name: it.name,
    };
    all.filter(|it| it.is_oper_up() || it.is_loopback()).map(describe).collect()
}
