//! Asks STUN servers how each of our sockets looks from outside its NAT. str0m leaves this to us.

use std::future::pending;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use skybridge_device::stun::{self, TransactionId};
use skybridge_endpoint::IceServer;
use str0m::Candidate;
use str0m::net::{Protocol, Transmit};
use tokio::net::lookup_host;
use tokio::task::JoinSet;
use tokio::time::sleep_until;

use super::sockets::Datagram;

const FIRST_RESEND: Duration = Duration::from_millis(250);
/// The last goes out after nearly 8 s, which leaves ICE time within the endpoint's 15 s.
const MAX_SENDS: u32 = 6;

pub struct Gatherer {
    bases: Vec<SocketAddr>,
    lookups: JoinSet<Vec<SocketAddr>>,
    queries: Vec<Query>,
}

struct Query {
    base: SocketAddr,
    server: SocketAddr,
    id: TransactionId,
    sends: u32,
    due: Instant,
}

impl Gatherer {
    pub fn start(servers: &[IceServer], bases: Vec<SocketAddr>) -> Self {
        let mut lookups = JoinSet::new();
        for name in stun::udp_servers(servers) {
            lookups
                .spawn(async { lookup_host(name).await.map(Vec::from_iter).unwrap_or_default() });
        }
        Self { bases, lookups, queries: Vec::new() }
    }

    /// Resolves when a request is due, which in the end is never. Cancel-safe.
    pub async fn next_request(&mut self) -> Transmit {
        loop {
            let unfinished = self.queries.iter_mut().filter(|query| query.sends < MAX_SENDS);
            let next = unfinished.min_by_key(|query| query.due);
            let request = async {
                let Some(query) = next else { return pending().await };
                sleep_until(query.due.into()).await;
                query.request()
            };
            tokio::select! {
                Some(Ok(addresses)) = self.lookups.join_next() => self.ask(&addresses),
                request = request => return request,
            }
        }
    }

    /// The candidate that a datagram gives, if it answers one of our requests.
    pub fn receive(&mut self, datagram: &Datagram) -> Option<Candidate> {
        let (route, contents) = ((datagram.to, datagram.from), datagram.contents);
        let index = self.queries.iter().position(|query| (query.base, query.server) == route)?;
        let mapped = stun::mapped_address(contents, self.queries[index].id)?;
        let Query { base, .. } = self.queries.swap_remove(index);
        Candidate::server_reflexive(mapped, base, Protocol::Udp).ok()
    }

    /// From each socket, asks the server's first address of the same family.
    fn ask(&mut self, addresses: &[SocketAddr]) {
        for &base in &self.bases {
            let server = addresses.iter().find(|server| server.is_ipv4() == base.is_ipv4());
            let Some(&server) = server else { continue };
            let is_asked = |query: &Query| (query.base, query.server) == (base, server);
            let mut id = [0; 12];
            if !self.queries.iter().any(is_asked) && aws_lc_rs::rand::fill(&mut id).is_ok() {
                self.queries.push(Query { base, server, id, sends: 0, due: Instant::now() });
            }
        }
    }
}

impl Query {
    fn request(&mut self) -> Transmit {
        self.due = Instant::now() + FIRST_RESEND * 2u32.pow(self.sends);
        self.sends += 1;
        let (source, destination) = (self.base, self.server);
        Transmit {
            proto: Protocol::Udp,
            source,
            destination,
            contents: stun::request(self.id).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(urls: &[&str]) -> [IceServer; 1] {
        let urls = urls.iter().map(ToString::to_string).collect();
        [IceServer { urls, username: None, credential: None }]
    }

    /// Says 192.0.2.7:6000.
    fn answer(id: TransactionId) -> Vec<u8> {
        let mapped = [0, 0x20, 0, 8, 0, 1, 0x36, 0x62, 0xe1, 0x12, 0xa6, 0x45];
        [&[1, 1, 0, 12], &stun::request(id)[4..], &mapped].concat()
    }

    #[tokio::test]
    async fn a_request_is_repeated_until_its_own_answer_comes() {
        let [v4, v6, mapped] = ["127.0.0.1:5000", "[::1]:5000", "192.0.2.7:6000"]
            .map(|address| address.parse::<SocketAddr>().unwrap());
        let mut gatherer = Gatherer::start(&listing(&["stun:127.0.0.1"]), vec![v6, v4]);
        let (first, second) = (gatherer.next_request().await, gatherer.next_request().await);
        assert_eq!((first.source, &*first.contents), (v4, &*second.contents));

        let good = answer(gatherer.queries[0].id);
        let mut hear =
            |from, contents: &[u8]| gatherer.receive(&Datagram { from, to: v4, contents });
        let server = first.destination;
        assert!(hear(mapped, &good).is_none(), "from a stranger");
        assert!(hear(server, &answer([0; 12])).is_none());
        assert!((0..good.len()).all(|length| hear(server, &good[..length]).is_none()));
        assert_eq!(hear(server, &good).map(|candidate| candidate.addr()), Some(mapped));
        assert!(gatherer.queries.is_empty());
    }
}
