//! Which link carries the streams.

use skybridge_base::{Failure, FailureCode, StreamId};

use super::Session;
use super::repair::INTERACTIVE;
use crate::contest::Contender;
use crate::link::{Company, Link};
use crate::{Event, LinkId, Path, Wire};

impl<W: Wire> Session<W> {
    pub(super) fn drop_dead_links(&mut self) {
        while let Some(dead) = self.links.iter().find(|link| link.is_dead(self.now)) {
            let link = dead.id;
            let cause = Failure::new(FailureCode::Timeout, "The other side stopped answering.");
            self.remove_link(self.now, link);
            self.outbox.push(Event::LinkLost { link, cause });
        }
    }

    pub(super) fn choose_active(&mut self) {
        let best = self.links.iter().filter(|link| link.proven).max_by_key(|link| {
            let is_allowed = self.data_paths.contains(&link.path);
            (is_allowed, link.is_answering(self.now), Some(link.id) == self.favoured, link.path)
        });
        let best = best.map(|link| link.id);
        if best != self.active
            && let Some(old) = std::mem::replace(&mut self.active, best)
        {
            // The old link may be slow or dead, and what it holds would block all that follows.
            self.recall_from(old);
        }
    }

    pub(super) fn recall_from(&mut self, link: LinkId) {
        for stream in &mut self.streams {
            stream.send.recall_from(link);
            stream.receive.repeat_ack(self.now);
        }
    }

    /// Moves to the link that the contest asks for, and has the peer follow.
    pub(super) fn run_contest(&mut self) {
        let (pair, deadline) = (self.contenders(), self.contest.deadline());
        if let Some(winner) = self.contest.advance(self.now, pair)
            && let Some(index) = self.link_index(winner)
        {
            self.favoured = Some(winner);
            self.claims_made += 1;
            self.links[index].claim_owed = Some(self.claims_made);
        }
        // The rival's round trip decides when it is tried, and an idle link is seldom pinged.
        if self.contest.is_in_first_turn()
            && self.contest.deadline() != deadline
            && let Some(index) = pair.and_then(|(_, rival)| self.link_index(rival.link))
        {
            self.links[index].ping_wanted = true;
        }
    }

    /// With bulk data of our own, we go by our own measurements.
    pub(super) fn follow_claim(&mut self, index: usize, number: u32) {
        if number > self.claims_seen && !self.is_sending_bulk() {
            self.claims_seen = number;
            self.favoured = Some(self.links[index].id);
        }
    }

    fn is_sending_bulk(&self) -> bool {
        !self.streams[StreamId::TransferData as usize].send.is_delivered()
    }

    pub(super) fn company(&self) -> Company {
        let is_used = INTERACTIVE.iter().any(|&id| self.streams[id as usize].send.has_been_used());
        if is_used { Company::Interactive } else { Company::None }
    }

    pub(super) fn is_usable(&self, link: &Link<W>) -> bool {
        self.data_paths.contains(&link.path) && link.is_answering(self.now)
    }

    /// Latency matters more than goodput to a desktop, so that stays on the direct link.
    fn contenders(&self) -> Option<(Contender, Contender)> {
        if !self.is_sending_bulk() || self.company() == Company::Interactive {
            return None;
        }
        let is_usable = |link: &&Link<W>| self.is_usable(link);
        let is_relay = |link: &Link<W>| link.path == Path::Relay;
        let active = self.active_link().filter(is_usable)?;
        let rivals = self.links.iter().filter(|link| is_relay(link) != is_relay(active));
        let rival = rivals.filter(is_usable).max_by_key(|link| link.path)?;

        let contender = |link: &Link<W>| Contender {
            link: link.id,
            path: link.path,
            delivered: link.flow.delivered(),
            min_rtt: link.flow.min_rtt().unwrap_or_default(),
        };
        Some((contender(active), contender(rival)))
    }
}
