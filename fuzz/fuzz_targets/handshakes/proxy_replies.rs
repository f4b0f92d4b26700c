//! What a proxy answers the native program, from memory. The stream ends where the answer does.

#[path = "../../../crates/native/net/src/route/tunnel.rs"]
mod client;

use std::io::Cursor;

use skybridge_crypto::provider::at_once;
use skybridge_device::settings::{Proxy, ProxyKind};
use skybridge_fuzz::Tap;
use tokio::io::{AsyncRead, AsyncWrite, join, sink};

pub trait Stream: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Stream for T {}

fn bare(host: &str) -> &str {
    host
}

/// HTTP and SOCKS, each without a login and with one.
pub fn tunnel(variant: usize, tap: &Tap) -> bool {
    let (kind, reply): (ProxyKind, &[u8]) = match variant {
        0 | 1 => (ProxyKind::Http, b"HTTP/1.1 200 OK\r\nVia: 1.1 proxy\r\n\r\n"),
        2 => (ProxyKind::Socks5, &[5, 0, 5, 0, 0, 1, 192, 0, 2, 1, 0, 80]),
        _ => (ProxyKind::Socks5, &[5, 2, 1, 0, 5, 0, 0, 1, 192, 0, 2, 1, 0, 80]),
    };
    let login = (variant % 2 == 1).then(|| ("me".to_owned(), "secret".to_owned()));
    let (variable, host) = ("HTTPS_PROXY".to_owned(), "proxy.example".to_owned());
    let proxy = Proxy { variable, kind, host, port: 1080, login };
    let mut stream: Box<dyn Stream> = Box::new(join(Cursor::new(tap.pass(reply)), sink()));
    let target = ("relay.example", 443);
    let opened = at_once(async { Ok(client::open(&mut stream, &proxy, target, "Agent").await) });
    opened == Ok(Ok(()))
}
