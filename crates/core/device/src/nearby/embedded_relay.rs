use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use futures_util::TryFutureExt;
use skybridge_base::{Advice, Failure, FailureCode, Result};
use skybridge_endpoint::room_label;
use skybridge_room::{HTTPS_QUERY, Random, numbers};
use tokio::sync::oneshot;

use super::announcer::Announcer;
use super::networks::outward_addresses;
use crate::system::{RelayOptions, RelayServer, System, reason};

/// They make a clash unlikely even where a rival's answer is lost or late.
const NUMBER_DIGITS: u32 = 5;
/// Some platforms report only a moment later that a socket could not be opened.
const OPENING: Duration = Duration::from_millis(5);

/// What an embedded relay announces on the local network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Announced {
    Code,
    /// The rooms in which a listener waits.
    Listener,
}

/// The relay that runs when none is set.
#[allow(missing_debug_implementations)]
pub struct EmbeddedRelay {
    server: Rc<dyn RelayServer>,
    /// Where other machines may reach it, if this one is on a network.
    outward: Option<SocketAddr>,
    /// Dropping it ends the announcing.
    announcing: oneshot::Sender<()>,
}

impl EmbeddedRelay {
    pub async fn start(system: &System, announced: Announced, warn: &dyn Fn(&str)) -> Result<Self> {
        let start = |host: &str| {
            let options = RelayOptions { host: host.into(), embedded: true, ..Default::default() };
            system.servers.start_relay(options, Rc::new(|_| {}))
        };
        let server = start("::").or_else(|_| start("0.0.0.0")).await.map_err(|error| {
            let message = format!("Cannot start a relay here ({}). Set one.", reason(&error));
            Failure::new(FailureCode::RelayUnreachable, message).advising(Advice::NameRelay)
        })?;
        let server = Rc::<dyn RelayServer>::from(server);

        let listening = Rc::downgrade(&server);
        let labels = move || match listening.upgrade() {
            Some(server) if announced == Announced::Listener => {
                server.named_rooms().iter().map(|room| room_label(room)).collect()
            }
            _ => Vec::new(),
        };
        let mut announcer = Announcer::new(system, server.port(), labels)?;
        let advice = if announced == Announced::Code {
            let mut random = Random::new(*system.runtime.seed()?.expose());
            let pick = || numbers::random(NUMBER_DIGITS, &mut random);
            server.prefer_number(announcer.claim_number(pick).await);
            "The other side needs the whole link"
        } else {
            announcer.run_for(OPENING).await;
            "Set a relay"
        };
        if let Some(fault) = announcer.fault() {
            warn(&format!("Cannot announce on the local network ({fault}). {advice}."));
        }

        let (announcing, ended) = oneshot::channel();
        system.runtime.spawn(Box::pin(async move {
            tokio::select! {
                biased;
                _ = ended => {}
                _ = announcer.run() => {}
            }
        }));
        let outward = outward_addresses(&system.servers.interfaces());
        let outward = outward.first().map(|address| SocketAddr::new(*address, server.port()));
        Ok(Self { server, outward, announcing })
    }

    /// The address for this process and for a browser on this machine.
    pub fn url(&self) -> String {
        format!("http://localhost:{}", self.server.port())
    }

    /// `link` as other machines can open it. It leads a browser on to HTTPS.
    pub fn network_link(&self, link: &str) -> Option<String> {
        let page = format!("http://{}/{HTTPS_QUERY}", self.outward?);
        Some(link.replacen(&format!("{}/", self.url()), &page, 1))
    }

    pub async fn close(self) {
        drop(self.announcing);
        self.server.close().await;
    }
}
