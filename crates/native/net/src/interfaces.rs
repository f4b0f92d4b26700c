use std::net::IpAddr;

use if_addrs::IfAddr;

/// Whether `address` is reached with no router between.
pub fn is_nearby(address: IpAddr) -> bool {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    interfaces.iter().any(|interface| match (&interface.addr, address.to_canonical()) {
        (IfAddr::V4(own), IpAddr::V4(other)) => own.ip & own.netmask == other & own.netmask,
        (IfAddr::V6(own), IpAddr::V6(other)) => own.ip & own.netmask == other & own.netmask,
        _ => false,
    })
}
