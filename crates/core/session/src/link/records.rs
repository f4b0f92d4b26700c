//! Seals and opens the records of one link, here or through the platform.

use skybridge_base::{Failure, FailureCode, Result};

use super::in_order::InOrder;
use crate::event::Outbox;
use crate::frame::Frame;
use crate::keys::{Cipher, Roots};
use crate::{Direction, Event, Job, JobResult, LinkId, MAX_RECORD, Padding, TAG_LEN, Wire};

/// Shorter records cost less to handle here than to hand to the platform.
const HOST_THRESHOLD: usize = 1024;
/// Records that may wait for the platform. A peer that keeps to its credit stays far below.
const MAX_UNOPENED: usize = 16 * 1024;

pub struct Records<W> {
    link: LinkId,
    salt: [u8; 32],
    padding: Padding,
    outbound: Cipher,
    inbound: Cipher,
    sealed: InOrder<W>,
    opened: InOrder<Result<Vec<u8>>>,
}

impl<W: Wire> Records<W> {
    pub fn new(
        link: LinkId,
        salt: [u8; 32],
        padding: Padding,
        roots: &Roots,
        (our_epoch, their_epoch): (u32, u32),
    ) -> Result<Self> {
        Ok(Self {
            link,
            salt,
            padding,
            outbound: roots.outbound_cipher(our_epoch, &salt)?,
            inbound: roots.inbound_cipher(their_epoch, &salt)?,
            sealed: InOrder::new(),
            opened: InOrder::new(),
        })
    }

    pub fn is_flushed(&self) -> bool {
        self.sealed.len() == 0
    }

    /// Moves the outbound direction to the newest root. The announcement goes in a short record
    /// of its own, which the peer opens on arrival, in time to key the record behind it.
    pub fn follow_epoch(&mut self, roots: &Roots, outbox: &mut Outbox<W>) -> Result<()> {
        let epoch = roots.sending_epoch();
        if self.outbound.epoch() < epoch {
            let mut record = Vec::new();
            Frame::NewEpoch(epoch).encode(&mut record);
            self.seal(record, outbox);
            self.outbound = roots.outbound_cipher(epoch, &self.salt)?;
        }
        Ok(())
    }

    pub fn seal(&mut self, mut plaintext: Vec<u8>, outbox: &mut Outbox<W>) {
        self.padding.apply(&mut plaintext);
        let link = self.link;
        if plaintext.len() + TAG_LEN < HOST_THRESHOLD || !self.outbound.runs_on_host() {
            self.sealed.push_done(W::from_vec(self.outbound.seal(&plaintext)));
            self.transmit_sealed(outbox);
        } else {
            let (id, nonce) = (outbox.next_job_id(), self.outbound.spend_nonce());
            if let Some(key) = self.outbound.key_for_host() {
                outbox.push(Event::Job(Job::SetKey { link, direction: Direction::Outbound, key }));
            }
            self.sealed.expect(id);
            outbox.push(Event::Job(Job::Seal { link, id, nonce, plaintext }));
        }
    }

    pub fn open(&mut self, record: W, roots: &Roots, outbox: &mut Outbox<W>) -> Result<()> {
        let link = self.link;
        if record.byte_len() > MAX_RECORD || self.opened.len() >= MAX_UNOPENED {
            return Err(altered());
        }
        if record.byte_len() < HOST_THRESHOLD || !self.inbound.runs_on_host() {
            let plaintext = self.inbound.open(&record.into_vec()).ok_or_else(altered);
            if let Some(epoch) = plaintext.as_deref().ok().and_then(announced_epoch) {
                self.adopt_epoch(epoch, roots)?;
            }
            self.opened.push_done(plaintext);
        } else {
            let (id, nonce) = (outbox.next_job_id(), self.inbound.spend_nonce());
            if let Some(key) = self.inbound.key_for_host() {
                outbox.push(Event::Job(Job::SetKey { link, direction: Direction::Inbound, key }));
            }
            self.opened.expect(id);
            outbox.push(Event::Job(Job::Open { link, id, nonce, record }));
        }
        Ok(())
    }

    pub fn complete(&mut self, result: JobResult<W>, outbox: &mut Outbox<W>) {
        match result {
            JobResult::Sealed { id, record, .. } => {
                self.sealed.complete(id, record);
                self.transmit_sealed(outbox);
            }
            JobResult::Opened { id, plaintext, .. } => {
                self.opened.complete(id, plaintext.ok_or_else(altered));
            }
        }
    }

    pub fn next_plaintext(&mut self) -> Option<Result<Vec<u8>>> {
        self.opened.pop()
    }

    fn adopt_epoch(&mut self, epoch: u32, roots: &Roots) -> Result<()> {
        // Going back would restart a counter under a key that has been used.
        if epoch <= self.inbound.epoch() {
            return Err(Failure::violation("a return to old keys"));
        }
        self.inbound = roots.inbound_cipher(epoch, &self.salt)?;
        Ok(())
    }

    pub fn inbound_epoch(&self) -> u32 {
        self.inbound.epoch()
    }

    fn transmit_sealed(&mut self, outbox: &mut Outbox<W>) {
        while let Some(bytes) = self.sealed.pop() {
            outbox.push(Event::Transmit { link: self.link, bytes });
        }
    }
}

fn announced_epoch(plaintext: &[u8]) -> Option<u32> {
    match Frame::parse_all(plaintext).ok()?.as_slice() {
        [Frame::NewEpoch(epoch)] => Some(*epoch),
        _ => None,
    }
}

fn altered() -> Failure {
    Failure::new(
        FailureCode::RecordAltered,
        "A record was altered on the way and failed its integrity check; none of it was used. \
         Try again, and use another relay or network if it happens again.",
    )
}
