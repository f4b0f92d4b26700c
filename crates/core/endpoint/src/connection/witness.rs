//! Paired devices sign each other's audit logs: after the start, at each rekey and at the close.
//! None of it holds up the service.

use std::collections::VecDeque;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use skybridge_audit::{Checkpoint, Head};
use skybridge_base::{Failure, Result, Streams, Time};
use skybridge_crypto::Rng;
use skybridge_crypto::provider::{Pending, RustCrypto};
use skybridge_handshake::{KeyKind, Keyring, PublicKeys, TrustRecord};

use super::control::{Control, RecallMessage, WitnessMessage};
use super::recall::Recall;
use crate::Output;
use crate::outbox::Outbox;

/// How long an orderly close waits for the last signatures.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);
/// Each signature is a line in our log, so a peer gets few at once and then one a minute.
const BURST: u32 = 4;
const REFILL: Duration = Duration::from_secs(60);

/// What signing and checking need.
pub struct Notary {
    pub keyring: Keyring,
    pub waker: Waker,
    pub rng: Rng,
    pub peer_keys: PublicKeys,
}

pub struct Witness {
    notary: Notary,
    keeps_log: bool,
    pub recall: Recall,
    consent: Consent,
    /// Heads that the platform has yet to give, each with whether it is the last.
    asked: VecDeque<bool>,
    unsigned: Vec<Head>,
    signing: VecDeque<Pending<'static, (Head, Time, Vec<u8>)>>,
    allowance_spent_to: Time,
    has_asked_last: bool,
    peer_has_sent_last: bool,
    close_by: Option<Time>,
}

/// A device that the user has yet to accept must leave no mark on our log or its record.
enum Consent {
    Paired,
    /// With what the peer has recalled meanwhile.
    Awaited(Option<RecallMessage>),
    Given,
}

impl Witness {
    pub fn new(notary: Notary, recall: Recall, keeps_log: bool) -> Self {
        Self {
            notary,
            keeps_log,
            recall,
            consent: Consent::Paired,
            asked: VecDeque::new(),
            unsigned: Vec::new(),
            signing: VecDeque::new(),
            allowance_spent_to: Time(0),
            has_asked_last: false,
            peer_has_sent_last: false,
            close_by: None,
        }
    }

    /// Starts a checkpoint of our own log.
    pub fn ask<W>(&mut self, is_last: bool, streams: &mut dyn Streams, outbox: &mut Outbox<W>) {
        if self.has_asked_last {
            return;
        }
        self.has_asked_last = is_last;
        self.asked.push_back(is_last);
        if self.keeps_log {
            outbox.push(Output::WantAuditHead);
        } else {
            self.head_given(None, streams);
        }
    }

    /// Starts with no checkpoint, for a peer that the user has yet to accept.
    pub fn pass(&mut self, streams: &mut dyn Streams) {
        self.consent = Consent::Awaited(None);
        self.asked.push_back(false);
        self.head_given(None, streams);
    }

    /// Only a device that was paired `earlier` can have signed anything, or had anything signed.
    pub fn confirm<W>(
        &mut self,
        now: Time,
        earlier: Option<&TrustRecord>,
        streams: &mut dyn Streams,
        outbox: &mut Outbox<W>,
    ) -> Result<()> {
        let Consent::Awaited(recalled) = &mut self.consent else { return Ok(()) };
        let recalled = recalled.take();
        self.consent = Consent::Given;
        let Some(earlier) = earlier else {
            self.recall.heed_nothing();
            return Ok(());
        };
        self.recall.remind(earlier, streams);
        recalled.map_or(Ok(()), |message| self.recalled(now, message, outbox))
    }

    pub fn head_given(&mut self, head: Option<Head>, streams: &mut dyn Streams) {
        if let Some(is_last) = self.asked.pop_front() {
            // A peer that signs nothing must not make this grow.
            self.unsigned.drain(..self.unsigned.len().saturating_sub(BURST as usize));
            self.unsigned.extend(head);
            let wants_ed25519 = self.notary.peer_keys.get(KeyKind::MlDsa65).is_none();
            let head = head.map(String::from);
            Control::Witness(WitnessMessage::Head { head, is_last, wants_ed25519 }).send(streams);
        }
    }

    pub fn receive<W>(
        &mut self,
        now: Time,
        message: WitnessMessage,
        streams: &mut dyn Streams,
        outbox: &mut Outbox<W>,
    ) -> Result<()> {
        let parse = |head: String| head.parse().map_err(|_| Failure::violation("a malformed head"));
        match message {
            WitnessMessage::Head { head, is_last, wants_ed25519 } => {
                // While pairing, only the last head is surely later than the one remembered.
                let is_due = match self.consent {
                    Consent::Paired => true,
                    Consent::Awaited(_) => return Ok(()),
                    Consent::Given => is_last,
                };
                if let Some(head) = head.filter(|_| is_due) {
                    let kind = if wants_ed25519 { KeyKind::Ed25519 } else { KeyKind::MlDsa65 };
                    let head = parse(head)?;
                    if self.sign(now, head, kind) {
                        self.recall.signing(now, head, is_last, outbox);
                    }
                }
                if is_last {
                    self.peer_has_sent_last = true;
                    self.ask(true, streams, outbox);
                }
            }
            WitnessMessage::Signature { head, time, signature } => {
                // A signature on a head that we never had would make a sound log look forged.
                let head = parse(head)?;
                let Some(index) = self.unsigned.iter().position(|ours| *ours == head) else {
                    return Ok(());
                };
                self.unsigned.drain(..=index);
                let key = self.notary.peer_keys.strongest_signing_key().unwrap_or_default();
                let checkpoint = Checkpoint::new(head, Time(time), key, signature);
                let checkpoint =
                    checkpoint.ok_or_else(|| Failure::violation("a bad checkpoint"))?;
                outbox.push(Output::AuditCheckpoint { json: checkpoint.to_json() });
            }
        }
        Ok(())
    }

    pub fn recalled<W>(
        &mut self,
        now: Time,
        message: RecallMessage,
        outbox: &mut Outbox<W>,
    ) -> Result<()> {
        let is_for_our_log = matches!(message, RecallMessage::Signed(_));
        if is_for_our_log && !self.keeps_log {
            return Ok(());
        }
        if let Consent::Awaited(held) = &mut self.consent {
            *held = Some(message);
            return Ok(());
        }
        self.recall.receive(now, message, outbox)
    }

    /// Sends the next signature if it is ready, and returns the head that it is on.
    pub fn poll_signed(&mut self, streams: &mut dyn Streams) -> Result<Option<Head>> {
        let context = &mut Context::from_waker(&self.notary.waker);
        let Some(Poll::Ready(signed)) =
            self.signing.front_mut().map(|it| it.as_mut().poll(context))
        else {
            return Ok(None);
        };
        self.signing.pop_front();
        let (head, Time(time), signature) = signed?;
        let head_text = head.into();
        Control::Witness(WitnessMessage::Signature { head: head_text, time, signature })
            .send(streams);
        Ok(Some(head))
    }

    /// Whether a session whose service has finished may close now.
    pub fn lets_close(&mut self, now: Time) -> bool {
        let is_idle = self.asked.is_empty() && self.unsigned.is_empty() && self.signing.is_empty();
        let close_by = *self.close_by.get_or_insert(now + CLOSE_TIMEOUT);
        (is_idle && self.recall.is_idle() && self.peer_has_sent_last) || now >= close_by
    }

    pub fn deadline(&self) -> Option<Time> {
        self.close_by
    }

    /// False if the peer has had its allowance.
    fn sign(&mut self, now: Time, head: Head, kind: KeyKind) -> bool {
        let spent_to = self.allowance_spent_to.max(now) + REFILL;
        if spent_to > now + REFILL * BURST {
            return false;
        }
        self.allowance_spent_to = spent_to;
        let (keyring, coins) = (self.notary.keyring.clone(), self.notary.rng.secret());
        self.signing.push_back(Box::pin(async move {
            // The handshake has mostly left its own handle in the keyring.
            let key = keyring.signing_key(&RustCrypto, kind).await?;
            Ok((head, now, key.sign(&Checkpoint::message(head, now), &coins).await?))
        }));
        true
    }
}
