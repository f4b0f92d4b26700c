//! Which proxy the usual variables name for a relay, by curl's conventions.

use std::fmt;
use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use serde::Serialize;
use skybridge_base::Result;
use skybridge_endpoint::RelayAddress;

use crate::usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProxyKind {
    Http,
    Https,
    /// The proxy looks names up, since a network that needs one seldom lets us.
    Socks5,
}

#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct Proxy {
    /// The variable that names it.
    pub variable: String,
    pub kind: ProxyKind,
    /// An IPv6 address has its brackets.
    pub host: String,
    pub port: u16,
    /// A user and a password, no longer percent-encoded.
    pub login: Option<(String, String)>,
}

impl Proxy {
    /// `None` if `host` is to be reached directly.
    pub fn choose(
        (is_tls, host, port): (bool, &str, u16),
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>> {
        let read = |name: &str| {
            [name.to_ascii_lowercase(), name.into()].into_iter().find_map(|name| {
                let value = environment(&name).filter(|value| !value.trim().is_empty())?;
                Some((name, value))
            })
        };
        let (_, exceptions) = read("NO_PROXY").unwrap_or_default();
        if exceptions.split([',', ' ']).any(|entry| covers(entry.trim(), host, port)) {
            return Ok(None);
        }
        let named = read(if is_tls { "HTTPS_PROXY" } else { "HTTP_PROXY" });
        let Some((variable, address)) = named.or_else(|| read("ALL_PROXY")) else {
            return Ok(None);
        };
        // The address is not quoted back: in one that cannot be read, any part may be a password.
        Self::parse(&variable, address.trim()).map(Some).ok_or_else(|| {
            usage(format!(
                "{variable} is not a proxy's address. Give one like \
                 http://USER:PASSWORD@proxy.example:3128, or with https:// or socks5://."
            ))
        })
    }

    pub fn for_relay(
        relay: &RelayAddress,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>> {
        let is_tls = relay.base().starts_with("https");
        let (host, port) = split_port(relay.base().split('/').nth(2).unwrap_or_default());
        Self::choose((is_tls, host, port.unwrap_or(if is_tls { 443 } else { 80 })), environment)
    }

    fn parse(variable: &str, address: &str) -> Option<Self> {
        let (scheme, rest) = address.split_once("://").unwrap_or(("http", address));
        let (kind, usual_port) = match scheme.to_ascii_lowercase().as_str() {
            "http" => (ProxyKind::Http, 1080),
            "https" => (ProxyKind::Https, 443),
            "socks" | "socks5" | "socks5h" => (ProxyKind::Socks5, 1080),
            _ => return None,
        };
        let (login, authority) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (host, port) = split_port(authority.trim_end_matches('/'));
        let is_name = host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        if host.is_empty() || !(is_name || host.starts_with('[') && ip_of(host).is_some()) {
            return None;
        }
        let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        Some(Self {
            variable: variable.into(),
            kind,
            host: host.into(),
            port: port.unwrap_or(usual_port),
            login: (!login.is_empty()).then(|| (decode(user), decode(password))),
        })
    }
}

/// With no user or password.
impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the proxy {}:{} from {}", self.host, self.port, self.variable)
    }
}

impl fmt::Debug for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An entry of `NO_PROXY` is `*`, a domain, an address or a network, with an optional port.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    if let Some((network, bits)) = entry.split_once('/') {
        return in_network(host, network, bits).unwrap_or(false);
    }
    let (pattern, only_port) = split_port(entry);
    if only_port.is_some_and(|only| only != port) {
        return false;
    }
    if let Some(address) = ip_of(host) {
        return pattern == "*" || ip_of(pattern) == Some(address);
    }
    let dotted = |name: &str| format!(".{}", name.trim_matches(['*', '.']).to_ascii_lowercase());
    pattern == "*" || dotted(host).ends_with(&dotted(pattern))
}

fn in_network(host: &str, network: &str, bits: &str) -> Option<bool> {
    let shared_bits = match (ip_of(host)?, ip_of(network)?) {
        (IpAddr::V4(a), IpAddr::V4(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
        _ => return None,
    };
    Some(shared_bits >= bits.parse().ok()?)
}

fn ip_of(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn split_port(authority: &str) -> (&str, Option<u16>) {
    let split = authority.rsplit_once(':').and_then(|(host, port)| {
        let is_bare_ipv6 = host.contains(':') && !host.ends_with(']');
        Some((host, Some(port.parse().ok().filter(|_| !is_bare_ipv6)?)))
    });
    split.unwrap_or((authority, None))
}
