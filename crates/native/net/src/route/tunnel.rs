use std::io;

use data_encoding::BASE64;
use skybridge_device::settings::{Proxy, ProxyKind};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_socks::Error as SocksError;
use tokio_socks::tcp::Socks5Stream;

use super::{Stream, bare};

const MAX_HEAD_LEN: usize = 16 * 1024;
const WANTS_LOGIN: &str = "it wants the right user and password";

/// Asks the proxy at the other end of `stream` to pass it on to `host`.
pub async fn open(
    stream: &mut Box<dyn Stream>,
    proxy: &Proxy,
    (host, port): (&str, u16),
    user_agent: &str,
) -> Result<(), String> {
    if proxy.kind == ProxyKind::Socks5 {
        let target = (bare(host), port);
        let opened = match &proxy.login {
            Some((user, password)) => {
                Socks5Stream::connect_with_password_and_socket(stream, target, user, password).await
            }
            None => Socks5Stream::connect_with_socket(stream, target).await,
        };
        return opened.map(drop).map_err(describe_socks);
    }
    let mut request = format!(
        "CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\nUser-Agent: {user_agent}\r\n"
    );
    if let Some((user, password)) = &proxy.login {
        let login = BASE64.encode(format!("{user}:{password}").as_bytes());
        request += &format!("Proxy-Authorization: Basic {login}\r\n");
    }
    match exchange(stream, &(request + "\r\n")).await.map_err(|error| error.to_string())? {
        Some(200..300) => Ok(()),
        Some(407) => Err(WANTS_LOGIN.into()),
        Some(status) => Err(format!("it answered with HTTP {status}")),
        None => Err("it does not answer in HTTP".into()),
    }
}

/// Gives the answer's status. It reads byte by byte, as what follows the head is the relay's.
async fn exchange(stream: &mut Box<dyn Stream>, request: &str) -> io::Result<Option<u16>> {
    stream.write_all(request.as_bytes()).await?;
    stream.flush().await?;
    let mut head = Vec::new();
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if head.len() == MAX_HEAD_LEN {
            return Ok(None);
        }
        head.push(stream.read_u8().await?);
    }
    let head = String::from_utf8_lossy(&head);
    Ok(head.strip_prefix("HTTP/").and_then(|it| it.split_whitespace().nth(1)?.parse().ok()))
}

fn describe_socks(error: SocksError) -> String {
    match error {
        SocksError::PasswordAuthFailure(_)
        | SocksError::AuthorizationRequired
        | SocksError::NoAcceptableAuthMethods => WANTS_LOGIN.into(),
        error => error.to_string(),
    }
}
