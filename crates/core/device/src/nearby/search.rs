//! Asks the local network for the relay that announces a code or a paired device.

use std::net::SocketAddr;
use std::time::Duration;

use skybridge_base::{Advice, Failure, FailureCode, Result};
use skybridge_endpoint::NearbySearch;

use super::announcer::Announcer;
use super::multicast::Multicast;
use super::records;
use crate::system::System;

/// The wait after each question. Wi-Fi loses multicast freely, so there are several.
const WAITS_MS: [u64; 6] = [150, 250, 400, 700, 1000, 1500];
/// After the first answer, how long a second device has to give its own.
const RIVAL: Duration = Duration::from_millis(100);

/// The relay's address.
pub async fn find_relay(system: &System, search: NearbySearch) -> Result<String> {
    let (mut multicast, label) = (Multicast::new(system), &search.label);
    for wait in WAITS_MS.map(Duration::from_millis) {
        multicast.send(&records::question(label), None);
        if let Some((first, address)) = hear(system, &mut multicast, (label, None), wait).await {
            if let Some(ambiguous) = search.ambiguous
                && hear(system, &mut multicast, (label, Some(&first)), RIVAL).await.is_some()
            {
                return Err(ambiguous);
            }
            return Ok(format!("http://{address}"));
        }
        if let Some(fault) = multicast.fault() {
            let message = format!(
                "No relay is set, and the local network cannot be asked ({fault}). Give the whole \
                 link in place of a code, or set a relay."
            );
            return Err(
                Failure::new(FailureCode::RelayUnreachable, message).advising(Advice::NameRelay)
            );
        }
    }
    Err(search.absent)
}

/// An instance other than `known` that answers for `label` in time, and its address.
async fn hear(
    system: &System,
    multicast: &mut Multicast,
    (label, known): (&str, Option<&String>),
    wait: Duration,
) -> Option<(String, SocketAddr)> {
    let heard = async {
        loop {
            let (packet, network) = multicast.receive().await;
            match records::answered(&packet, label, &network) {
                Some(answer) if known != Some(&answer.0) => return answer,
                _ => {}
            }
        }
    };
    tokio::select! {
        biased;
        answer = heard => Some(answer),
        () = system.runtime.sleep(wait) => None,
    }
}

/// Announces a random label, and asks for it. The error says why mDNS does not work.
pub async fn self_test(system: &System) -> Result<(), String> {
    let seed = system.runtime.seed().map_err(|failure| failure.message)?;
    let label = hex::encode(&seed.expose()[..16]);
    let labels = vec![label.clone()];
    let mut announcer =
        Announcer::new(system, 0, move || labels.clone()).map_err(|failure| failure.message)?;
    let absent = Failure::new(FailureCode::NotListening, "");
    let found = tokio::select! {
        found = find_relay(system, NearbySearch { label, absent, ambiguous: None }) => found,
        never = announcer.run() => match never {},
    };
    found.map(drop).map_err(|_| announcer.fault().unwrap_or("no answer").into())
}
