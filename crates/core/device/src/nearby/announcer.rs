//! Tells the local network where an embedded relay is, and nothing about whose it is.

use std::convert::Infallible;
use std::rc::Rc;
use std::time::Duration;

use skybridge_base::Result;

use super::multicast::Multicast;
use super::networks::Network;
use super::records::{self, SERVICE, subtype};
use crate::system::{Runtime, System};

/// How long another maker has to say that a number is its own.
const CLAIM: Duration = Duration::from_millis(100);
const MOST_CLAIMS: usize = 5;
/// Bounds what a flood of questions can make us send for one label on one network.
const QUIET: Duration = Duration::from_millis(50);

pub struct Announcer {
    runtime: Rc<dyn Runtime>,
    multicast: Multicast,
    /// Stands where a host name would.
    id: String,
    port: u16,
    /// Those to answer for, beside a claimed number.
    labels: Box<dyn Fn() -> Vec<String>>,
    number: Option<String>,
    is_contested: bool,
    answered: Vec<(String, Network, Duration)>,
}

impl Announcer {
    pub fn new(
        system: &System,
        port: u16,
        labels: impl Fn() -> Vec<String> + 'static,
    ) -> Result<Self> {
        Ok(Self {
            runtime: system.runtime.clone(),
            multicast: Multicast::new(system),
            id: hex::encode(&system.runtime.seed()?.expose()[..8]),
            port,
            labels: Box::new(labels),
            number: None,
            is_contested: false,
            answered: Vec::new(),
        })
    }

    /// Why nothing can be announced, if that is so.
    pub fn fault(&self) -> Option<&str> {
        self.multicast.fault()
    }

    /// Picks a code number that nobody else announces, and answers for it from then on.
    pub async fn claim_number(&mut self, mut pick: impl FnMut() -> u32) -> u32 {
        let mut number = 0;
        for _ in 0..MOST_CLAIMS {
            number = pick();
            (self.number, self.is_contested) = (Some(number.to_string()), false);
            self.multicast.send(&records::question(&number.to_string()), None);
            self.run_for(CLAIM).await;
            if !self.is_contested {
                break;
            }
        }
        number
    }

    pub async fn run_for(&mut self, time: Duration) {
        let ended = self.runtime.sleep(time);
        tokio::select! {
            biased;
            _ = self.run() => {}
            () = ended => {}
        }
    }

    /// Questions are answered only while this is polled. Cancel-safe.
    pub async fn run(&mut self) -> Infallible {
        loop {
            let (packet, network) = self.multicast.receive().await;
            if let Some(number) = &self.number
                && let Some((instance, _)) = records::answered(&packet, number, &network)
            {
                self.is_contested |= instance != records::instance(number, &self.id);
            }
            self.answer(&records::asked(&packet), &network);
        }
    }

    fn answer(&mut self, asked: &[String], network: &Network) {
        if !asked.iter().any(|name| name.ends_with(SERVICE)) {
            return;
        }
        let mut labels = (self.labels)();
        labels.retain(|label| asked.contains(&subtype(label)));
        // Only a code is listed to whoever browses: a listener would give away how many pairs it has.
        let is_asked =
            |it: &String| asked.iter().any(|name| name == SERVICE || *name == subtype(it));
        labels.extend(self.number.clone().filter(is_asked));

        let now = self.runtime.monotonic();
        self.answered.retain(|(_, _, at)| now < *at + QUIET);
        for label in labels {
            if !self.answered.iter().any(|(it, on, _)| (it, on) == (&label, network)) {
                let answer = records::answer(&label, &self.id, self.port, network);
                self.multicast.send(&answer, Some(network));
                self.answered.push((label, network.clone(), now));
            }
        }
    }
}
