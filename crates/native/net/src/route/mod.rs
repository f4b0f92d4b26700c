//! How a socket reaches a relay: through which proxy, and trusting which authorities.

mod tls;
mod tunnel;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::select_ok;
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_device::settings::{Proxy, ProxyKind};
use skybridge_device::system::RouteOptions;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::sleep;
use tokio_tungstenite::tungstenite::ClientRequestBuilder;
use tokio_tungstenite::tungstenite::http::Uri;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use self::tls::Trust;
use super::{link, relay};
use crate::is_nearby;

const NEXT_ADDRESS_AFTER: Duration = Duration::from_millis(250);
const USER_AGENT: &str = concat!("SkyBridge/", env!("CARGO_PKG_VERSION"));

pub trait Stream: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Stream for T {}

#[derive(Debug)]
pub struct Route {
    target: Target,
    proxy: Option<Proxy>,
    trust: Trust,
    user_agent: &'static str,
}

#[derive(Debug, PartialEq)]
struct Target {
    is_tls: bool,
    /// An IPv6 address has its brackets.
    host: String,
    port: u16,
}

impl Target {
    /// Never quotes the address, which may hold a private relay's secret.
    fn parse(url: &str) -> Result<Self> {
        let invalid = || Failure::new(FailureCode::Usage, "The relay's address is not valid.");
        let uri: Uri = url.parse().map_err(|_| invalid())?;
        let is_tls = matches!(uri.scheme_str(), Some("wss" | "https"));
        let port = uri.port_u16().unwrap_or(if is_tls { 443 } else { 80 });
        Ok(Self { is_tls, host: uri.host().ok_or_else(invalid)?.into(), port })
    }

    fn is_nearby(&self) -> bool {
        self.host == "localhost" || bare(&self.host).parse::<IpAddr>().is_ok_and(is_nearby)
    }
}

impl Route {
    /// Fails if a variable or a file is of no use.
    pub fn to(url: &str, RouteOptions { relay, ca, .. }: &RouteOptions) -> Result<Self> {
        let target = Target::parse(url)?;
        let set = relay.as_ref().and_then(|relay| Target::parse(relay.base()).ok());
        // A proxy could not reach an embedded relay, which was found on this network or in a link.
        let is_embedded = !target.is_tls && set.as_ref() != Some(&target) && target.is_nearby();
        let proxy = if is_embedded {
            None
        } else {
            let variable = |name: &str| std::env::var(name).ok();
            Proxy::choose((target.is_tls, &target.host, target.port), variable)?
        };
        let uses_tls = target.is_tls || proxy.iter().any(|proxy| proxy.kind == ProxyKind::Https);
        let trust = if uses_tls { Trust::read(ca.as_deref())? } else { Trust::default() };
        Ok(Self { target, proxy, trust, user_agent: USER_AGENT })
    }

    /// For a socket of a circuit, where a version would tell one user from another.
    pub fn anonymous(self) -> Self {
        Self { user_agent: "SkyBridge", ..self }
    }

    /// The error is the reason that the user may be shown, once it has passed [`Route::explain`].
    pub async fn open_socket(
        &self,
        url: &str,
        config: Option<WebSocketConfig>,
    ) -> Result<WebSocketStream<Box<dyn Stream>>, String> {
        let uri = url.parse().map_err(|_| "its address is not valid")?;
        let request = ClientRequestBuilder::new(uri).with_header("User-Agent", self.user_agent);
        let opened = client_async_with_config(request, self.open().await?, config).await;
        opened.map(|(socket, _)| socket).map_err(relay::describe)
    }

    pub async fn open(&self) -> Result<Box<dyn Stream>, String> {
        let Target { is_tls, host, port } = &self.target;
        let stream = match &self.proxy {
            None => dial(host, *port).await?,
            Some(proxy) => {
                let mut stream = dial(&proxy.host, proxy.port).await?;
                if proxy.kind == ProxyKind::Https {
                    stream = self.trust.secure(stream, bare(&proxy.host)).await?;
                }
                tunnel::open(&mut stream, proxy, (host, *port), self.user_agent).await?;
                stream
            }
        };
        if *is_tls { self.trust.secure(stream, bare(host)).await } else { Ok(stream) }
    }

    pub fn explain(&self, reason: String) -> String {
        match &self.proxy {
            Some(proxy) => format!("through {proxy}: {reason}"),
            None => reason,
        }
    }
}

async fn dial(host: &str, port: u16) -> Result<Box<dyn Stream>, String> {
    let describe = |error| link::describe(&error);
    // As curl does, since a container may have no hosts file.
    let addresses: Vec<SocketAddr> = match host {
        "localhost" => vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()],
        _ => lookup_host((bare(host), port)).await.map_err(describe)?.collect(),
    };
    // An address that swallows packets, as IPv6 does on many networks, must not hold up the next.
    let attempts = addresses.into_iter().zip(0..).map(|(address, turn)| {
        sleep(NEXT_ADDRESS_AFTER * turn).then(move |()| TcpStream::connect(address)).boxed_local()
    });
    let attempts: Vec<_> = attempts.collect();
    if attempts.is_empty() {
        return Err("no such host".into());
    }
    let (stream, _) = select_ok(attempts).await.map_err(describe)?;
    stream.set_nodelay(true).map_err(describe)?;
    Ok(Box::new(stream))
}

fn bare(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}
