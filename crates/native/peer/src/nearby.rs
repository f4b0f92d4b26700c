//! Asks the local network for the relay that announces a code or a paired device. The announcing
//! is done by the embedded relay, and docs/networks.md describes the records.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use if_addrs::IfAddr;
use mdns_sd::{Receiver, ResolvedService, ServiceDaemon, ServiceEvent};
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_endpoint::NearbySearch;
use tokio::time::timeout;

/// Long enough for the library to ask three times, as Wi-Fi loses multicast freely.
const PATIENCE: Duration = Duration::from_secs(4);
/// After the first answer, how long a second device has to give its own.
const RIVAL: Duration = Duration::from_millis(100);

struct Sighting {
    instance: String,
    address: SocketAddr,
}

/// Its thread would otherwise go on asking.
struct Daemon(ServiceDaemon);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.shutdown();
    }
}

/// Returns the relay's address.
pub async fn find_relay(search: NearbySearch) -> Result<String> {
    if if_addrs::get_if_addrs().is_ok_and(|interfaces| interfaces.is_empty()) {
        return Err(cannot_ask("there is none"));
    }
    let daemon = Daemon(ServiceDaemon::new().map_err(cannot_ask)?);
    let subtype = format!("_{}._sub._skybridge._tcp.local.", search.label);
    let events = daemon.0.browse(&subtype).map_err(cannot_ask)?;
    let Ok(Some(first)) = timeout(PATIENCE, next_sighting(&events, None)).await else {
        return Err(search.absent);
    };
    if let Some(ambiguous) = search.ambiguous
        && let Ok(Some(_)) = timeout(RIVAL, next_sighting(&events, Some(&first.instance))).await
    {
        return Err(ambiguous);
    }
    Ok(format!("http://{}", first.address))
}

async fn next_sighting(events: &Receiver<ServiceEvent>, known: Option<&str>) -> Option<Sighting> {
    loop {
        if let ServiceEvent::ServiceResolved(service) = events.recv_async().await.ok()?
            && known != Some(&service.fullname)
            && let Some(address) = address_of(&service)
        {
            return Some(Sighting { instance: service.fullname, address });
        }
    }
}

/// An answer cannot send us beyond this machine's own networks.
fn address_of(service: &ResolvedService) -> Option<SocketAddr> {
    // A URL cannot say which interface a link-local IPv6 address belongs to.
    let fits_in_url = |ip: &IpAddr| !matches!(ip, IpAddr::V6(ip) if ip.is_unicast_link_local());
    let addresses = service.addresses.iter().map(|address| address.to_ip_addr());
    let best = addresses.filter(fits_in_url).filter(|ip| is_nearby(*ip)).min()?;
    Some(SocketAddr::new(best, service.port))
}

/// Whether `address` is reached with no router between.
pub fn is_nearby(address: IpAddr) -> bool {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    interfaces.iter().any(|interface| match (&interface.addr, address) {
        (IfAddr::V4(own), IpAddr::V4(other)) => own.ip & own.netmask == other & own.netmask,
        (IfAddr::V6(own), IpAddr::V6(other)) => own.ip & own.netmask == other & own.netmask,
        _ => false,
    })
}

fn cannot_ask(error: impl std::fmt::Display) -> Failure {
    let message = format!(
        "No relay is set, and the local network cannot be asked ({error}). Give the whole link \
         in place of a code, or use --relay."
    );
    Failure::new(FailureCode::RelayUnreachable, message)
}
