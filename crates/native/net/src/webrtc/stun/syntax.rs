//! A STUN server's URL, and its answer.

use std::net::SocketAddr;

use bytecodec::DecodeExt;
use stun_codec::rfc5389::Attribute;
use stun_codec::rfc5389::attributes::XorMappedAddress;
use stun_codec::rfc5389::methods::BINDING;
use stun_codec::{MessageClass, MessageDecoder, TransactionId};

const DEFAULT_PORT: u16 = 3478;

/// A TURN server answers these requests too, and wants no credentials for them.
pub fn udp_server(url: &str) -> Option<(String, u16)> {
    let address = url.strip_prefix("stun:").or_else(|| url.strip_prefix("turn:"))?;
    let address = address.strip_suffix("?transport=udp").unwrap_or(address);
    let (host, port) = match address.rsplit_once(':') {
        Some((host, port)) if !address.ends_with(']') => (host, port.parse().ok()?),
        _ => (address, DEFAULT_PORT),
    };
    let host = host.trim_start_matches('[').trim_end_matches(']');
    (!host.is_empty() && !host.contains('?')).then(|| (host.into(), port))
}

pub fn mapped_address(bytes: &[u8], id: TransactionId) -> Option<SocketAddr> {
    let message = MessageDecoder::<Attribute>::new().decode_from_bytes(bytes).ok()?.ok()?;
    let is_answer = message.class() == MessageClass::SuccessResponse
        && message.method() == BINDING
        && message.transaction_id() == id;
    message.get_attribute::<XorMappedAddress>().filter(|_| is_answer).map(XorMappedAddress::address)
}
