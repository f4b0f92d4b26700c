//! Measures a link by its pings, and from that bounds the bulk data in flight on it.
//!
//! The transport below has congestion control but buffers whatever it is given. Anything queued
//! there delays a key press, and is stranded if the link turns out slow. So the window is what
//! the link delivers in one round trip and a short allowance.

use std::collections::VecDeque;
use std::time::Duration;

use skybridge_base::Time;

use super::tail_probe::Expected;
use crate::Path;
use crate::stream::MAX_CREDIT;

const KIB: u64 = 1024;
/// Under the relay's cap on unacknowledged bytes, even with data that is sent again.
const MAX_WINDOW: u64 = 5 * 1024 * KIB;
/// Beyond the window, for the streams that it does not hold back.
const MAX_EXCESS: u64 = 10 * 1024 * KIB;
/// A shorter rate sample would measure bunched pongs, not the link.
const SHORTEST_SAMPLE: Duration = Duration::from_millis(20);
/// Beside a desktop, every error in the rate becomes a queue, so it is measured for longer.
const SHORTEST_INTERACTIVE_SAMPLE: Duration = Duration::from_millis(120);
const RATE_SAMPLES: usize = 10;
/// After this long, the least round trip may be from another route.
const MIN_RTT_LIFE: Duration = Duration::from_secs(10);
const MAX_PROBES: usize = 512;
/// Bytes a second. A link that has had little to carry shows a rate far below its own.
const ASSUMED_RATE: u64 = 128 * KIB;

/// Whether anyone is waiting on what shares the link with bulk data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Company {
    None,
    Interactive,
}

#[derive(Debug)]
pub struct Flow {
    path: Path,
    sent: u64,
    delivered: u64,
    delivered_at: Time,
    /// Until then, a pong may be queued behind what the peer is sending.
    peer_busy_until: Time,
    probes: VecDeque<Probe>,
    probed_to: u64,
    min_rtt: Option<(Duration, Time)>,
    sample_start: Option<(Time, u64)>,
    /// Bytes a second, newest last.
    rates: VecDeque<u64>,
}

#[derive(Debug)]
struct Probe {
    stamp: u64,
    at: Time,
    sent: u64,
    met_no_queue: bool,
}

impl Flow {
    pub fn new(path: Path) -> Self {
        Self {
            path,
            sent: 0,
            delivered: 0,
            delivered_at: Time(0),
            peer_busy_until: Time(0),
            probes: VecDeque::new(),
            probed_to: 0,
            min_rtt: None,
            sample_start: None,
            rates: VecDeque::new(),
        }
    }

    /// How much is known to have arrived, and since when.
    pub fn delivered(&self) -> (u64, Time) {
        (self.delivered, self.delivered_at)
    }

    pub fn min_rtt(&self) -> Option<Duration> {
        self.min_rtt.map(|(rtt, _)| rtt)
    }

    pub fn has_room(&self, company: Company) -> bool {
        self.sent - self.delivered < self.window(company)
    }

    /// No honest peer lets this much pile up, whatever it acknowledges on the streams.
    pub fn is_flooded(&self) -> bool {
        self.sent - self.delivered > self.max_window() + MAX_EXCESS
    }

    /// Long records are cheap on a fast link. On a slow one they would hold up progress and
    /// everything behind them.
    pub fn record_len(&self, company: Company) -> usize {
        let span = Duration::from_millis(if company == Company::None { 25 } else { 4 });
        self.delivers_in(span).min(self.window(company) / 4) as usize
    }

    pub fn record_sent(&mut self, len: usize) {
        self.sent += len as u64;
    }

    /// A long record is seldom the last, and the next may take as long as a full one.
    pub fn record_heard(&mut self, now: Time, len: usize) {
        if len as u64 >= 8 * KIB {
            self.peer_busy_until = now + Duration::from_millis(16 * KIB * 1000 / ASSUMED_RATE);
        }
    }

    /// Often enough to keep the window turning, and to hear from a slow link within a second.
    pub fn wants_probe(&self, company: Company) -> bool {
        let spacing = match company {
            Company::None => self.delivers_in(Duration::from_millis(100)).max(32 * KIB),
            // The window has no slack for an acknowledgement that comes late.
            Company::Interactive => self.delivers_in(Duration::from_millis(4)).max(8 * KIB),
        };
        self.sent - self.probed_to >= spacing.min(self.window(company) / 4)
    }

    /// Notes a ping that follows everything sent so far. `stamp` must be unguessable, so that a
    /// peer cannot answer what it has not read.
    pub fn probe(&mut self, now: Time, stamp: u64) {
        // The newest gives way, as the oldest is the next to be answered.
        self.probes.truncate(MAX_PROBES - 1);
        self.probed_to = self.sent;
        let met_no_queue =
            self.sent - self.delivered <= self.least_window(Company::Interactive) * 2;
        self.probes.push_back(Probe { stamp, at: now, sent: self.sent, met_no_queue });
    }

    pub fn expected_answer(&self) -> Expected {
        let (probe, rtt) = (self.probes.front()?, self.min_rtt()?);
        let sending = (probe.sent - self.delivered) * 1000 / self.rate().max(ASSUMED_RATE);
        let its_turn = self.delivered_at.max(self.peer_busy_until).max(probe.at + rtt);
        Some((its_turn + Duration::from_millis(sending), rtt))
    }

    /// A pong answers its own ping and all before it.
    pub fn answered(&mut self, now: Time, stamp: u64, company: Company) {
        let Some(index) = self.probes.iter().position(|probe| probe.stamp == stamp) else { return };
        let Some(probe) = self.probes.drain(..=index).next_back() else { return };
        (self.delivered, self.delivered_at) = (probe.sent, now);

        let rtt = now.since(probe.at);
        let supersedes = |(least, since): (Duration, Time)| {
            rtt <= least || (probe.met_no_queue && now.since(since) >= MIN_RTT_LIFE)
        };
        if self.min_rtt.is_none_or(supersedes) {
            self.min_rtt = Some((rtt, now));
        }
        self.sample_rate(now, company);
    }

    fn sample_rate(&mut self, now: Time, company: Company) {
        let (since, delivered) = *self.sample_start.get_or_insert((now, self.delivered));
        let (span, bytes) = (now.since(since), self.delivered - delivered);
        let shortest = match company {
            Company::None => SHORTEST_SAMPLE,
            Company::Interactive => SHORTEST_INTERACTIVE_SAMPLE,
        };
        if span < self.min_rtt().unwrap_or_default().max(shortest) {
            return;
        }
        self.sample_start = Some((now, self.delivered));
        // With next to nothing sent, the sample says nothing about the link.
        if bytes >= 8 * KIB {
            if self.rates.len() == RATE_SAMPLES {
                self.rates.pop_front();
            }
            self.rates.push_back(bytes * 1000 / span.as_millis() as u64);
        }
    }

    fn rate(&self) -> u64 {
        self.rates.iter().max().copied().unwrap_or_default()
    }

    fn delivers_in(&self, span: Duration) -> u64 {
        self.rate().saturating_mul(span.as_millis() as u64) / 1000
    }

    fn window(&self, company: Company) -> u64 {
        let rtt = self.min_rtt().unwrap_or_default();
        let allowance = match company {
            Company::Interactive => Duration::from_millis(9),
            Company::None => rtt.saturating_mul(2).max(Duration::from_millis(100)),
        };
        self.delivers_in(rtt + allowance).clamp(self.least_window(company), self.max_window())
    }

    fn max_window(&self) -> u64 {
        if self.path == Path::Tcp { MAX_CREDIT } else { MAX_WINDOW }
    }

    fn least_window(&self, company: Company) -> u64 {
        match (company, self.path) {
            (Company::Interactive, _) => 32 * KIB,
            // TCP starts slowly by itself, so there is no call to do that twice.
            (Company::None, Path::Relay | Path::Tcp) if self.rates.is_empty() => 1024 * KIB,
            (Company::None, _) => 256 * KIB,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pong_that_repeats_a_stamp_opens_the_window() {
        let mut flow = Flow::new(Path::Relay);
        flow.record_sent(16 << 20);
        flow.probe(Time(0), 77);
        for guess in [0, 76, 78, u64::MAX] {
            flow.answered(Time(1), guess, Company::None);
        }
        assert!(flow.is_flooded() && !flow.has_room(Company::None));
        flow.answered(Time(1), 77, Company::None);
        assert!(!flow.is_flooded() && flow.has_room(Company::None));
    }
}
