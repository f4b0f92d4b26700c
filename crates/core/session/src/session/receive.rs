//! From records to streams.

use skybridge_base::{Failure, FailureCode, Result, Time};

use super::Session;
use crate::closing::{Phase, peer_failure};
use crate::frame::Frame;
use crate::{Event, JobResult, LinkId, Wire};

impl<W: Wire> Session<W> {
    /// Takes one message from a link.
    pub fn accept(&mut self, now: Time, link: LinkId, bytes: W) {
        self.now = now;
        let Some(index) = self.link_index(link) else { return };
        match self.links[index].receive(bytes, &self.roots, &mut self.outbox) {
            Ok(()) => self.read_opened(index),
            Err(cause) => self.distrust_link(index, cause),
        }
    }

    /// Takes the result of a [`crate::Job`].
    pub fn complete(&mut self, now: Time, result: JobResult<W>) {
        self.now = now;
        let (JobResult::Sealed { link, .. } | JobResult::Opened { link, .. }) = result;
        let Some(index) = self.link_index(link) else { return };
        if let Some(records) = self.links[index].records() {
            records.complete(result, &mut self.outbox);
            self.read_opened(index);
        }
    }

    fn read_opened(&mut self, index: usize) {
        while let Some(records) = self.links[index].records()
            && let Some(opened) = records.next_plaintext()
        {
            let plaintext = match opened {
                Ok(plaintext) => plaintext,
                Err(cause) => return self.distrust_link(index, cause),
            };
            self.roots.peer_uses(records.inbound_epoch());
            self.links[index].proven = true;
            self.links[index].health.heard(self.now);
            self.links[index].flow.record_heard(self.now, plaintext.len());
            self.last_heard = self.now;
            if let Err(violation) = self.read_frames(index, &plaintext) {
                return self.fail(violation, true);
            }
        }
    }

    fn read_frames(&mut self, index: usize, plaintext: &[u8]) -> Result<()> {
        let (now, company) = (self.now, self.company());
        for frame in Frame::parse_all(plaintext)? {
            match frame {
                Frame::Close { code, message } => self.peer_closed(code, message),
                _ if !self.phase.carries_streams() => {}
                Frame::Segment(segment) => {
                    self.stream(segment.stream).receive.accept(now, segment)?;
                }
                Frame::Ack(ack) => self.stream(ack.stream).send.acknowledge(ack)?,
                Frame::Ping(stamp) => self.links[index].pong_owed = Some(stamp),
                Frame::Pong(stamp) => self.links[index].answered(now, stamp, company),
                Frame::Claim(number) => self.follow_claim(index, number),
                // It did its work on being opened.
                Frame::NewEpoch(_) => {}
            }
        }
        Ok(())
    }

    fn peer_closed(&mut self, code: &str, message: &str) {
        if let Phase::Closing { awaits_peer, .. } = &mut self.phase {
            *awaits_peer = false;
        } else if self.phase.carries_streams() {
            self.outbox.push(match code {
                "" => Event::PeerFinished,
                _ => Event::Failed(peer_failure(code, message)),
            });
            self.send_close(None, false);
        }
    }

    /// A bad record ends its link. If the peer was reachable by no other, it ends the session.
    fn distrust_link(&mut self, index: usize, cause: Failure) {
        let (id, proven) = (self.links[index].id, self.links[index].proven);
        if proven && !self.links.iter().any(|other| other.id != id && other.proven) {
            self.fail(cause, false);
        } else {
            // Anyone can send junk to a link that is still joining, so that shows nothing.
            let stranger = || Failure::new(FailureCode::PathUnavailable, "Someone else answered.");
            let cause = if proven { cause } else { stranger() };
            self.remove_link(self.now, id);
            self.outbox.push(Event::LinkLost { link: id, cause });
        }
    }
}
