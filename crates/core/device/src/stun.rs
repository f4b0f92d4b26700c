//! The one STUN exchange that tells a socket how it looks from outside (RFC 8489).

use std::net::{IpAddr, SocketAddr};

use skybridge_endpoint::IceServer;

pub type TransactionId = [u8; 12];

const MAX_SERVERS: usize = 4;
const DEFAULT_PORT: u16 = 3478;
const BINDING_REQUEST: [u8; 2] = [0, 1];
const BINDING_SUCCESS: [u8; 2] = [1, 1];
const XOR_MAPPED_ADDRESS: [u8; 2] = [0, 0x20];
const COOKIE: [u8; 4] = [0x21, 0x12, 0xa4, 0x42];

/// The hosts and ports of the first few. A TURN server answers too, and wants no credentials.
pub fn udp_servers(servers: &[IceServer]) -> Vec<(String, u16)> {
    let mut names = Vec::new();
    for name in servers.iter().flat_map(|server| &server.urls).filter_map(|url| udp_server(url)) {
        if names.len() < MAX_SERVERS && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

pub fn udp_server(url: &str) -> Option<(String, u16)> {
    let address = url.strip_prefix("stun:").or_else(|| url.strip_prefix("turn:"))?;
    let address = address.strip_suffix("?transport=udp").unwrap_or(address);
    let (host, port) = match address.rsplit_once(':') {
        Some((host, port)) if !address.ends_with(']') => (host, port.parse().ok()?),
        _ => (address, DEFAULT_PORT),
    };
    let host = host.trim_start_matches('[').trim_end_matches(']');
    (!host.is_empty() && !host.contains('?') && port != 0).then(|| (host.into(), port))
}

pub fn request(id: TransactionId) -> Vec<u8> {
    [&BINDING_REQUEST[..], &[0, 0], &COOKIE, &id].concat()
}

/// `None` unless `answer` is a sound answer to the request with this ID.
pub fn mapped_address(answer: &[u8], id: TransactionId) -> Option<SocketAddr> {
    let mask = [&COOKIE[..], &id].concat();
    let (length, rest) = answer.strip_prefix(&BINDING_SUCCESS)?.split_first_chunk()?;
    let mut attributes = rest.strip_prefix(&*mask)?.get(..u16::from_be_bytes(*length).into())?;
    let value = loop {
        let (kind, rest) = attributes.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let length = usize::from(u16::from_be_bytes(*length));
        if *kind == XOR_MAPPED_ADDRESS {
            break rest.get(..length)?;
        }
        attributes = rest.get(length.next_multiple_of(4)..)?;
    };
    let ([_, family, port @ ..], address) = value.split_first_chunk::<4>()?;
    let unmasked = |bytes: &[u8]| bytes.iter().zip(&mask).map(|(a, b)| a ^ b).collect::<Vec<_>>();
    let address = match (family, address.len()) {
        (1, 4) => IpAddr::from(<[u8; 4]>::try_from(unmasked(address)).ok()?),
        (2, 16) => IpAddr::from(<[u8; 16]>::try_from(unmasked(address)).ok()?),
        _ => return None,
    };
    Some(SocketAddr::new(address, u16::from_be_bytes(unmasked(port).try_into().ok()?)))
}
