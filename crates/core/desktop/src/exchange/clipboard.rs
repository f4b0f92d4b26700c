//! One side of the shared clipboard. Only the latest clip matters, so nothing here queues.

use std::collections::VecDeque;
use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Result, StreamId, Streams, Time};

use super::wire::{ClipKind, ClipMessage, Message};
use super::{Clip, CopyCounts, ExchangeOutput, MAX_CLIP_BYTES, PasteTerms, Selection};

const PART_BYTES: usize = 15 * 1024;
const PNG_START: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
/// Whoever pastes a picture decodes it, and a small file can describe a huge one.
const MAX_PNG_PIXELS: u64 = 1 << 26;
/// A clipboard manager takes a new clip over within this time. Later, a user has copied it again.
const ECHO_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub struct Clipboard {
    is_allowed: bool,
    /// A viewer that waits for control is told too, to know whose copy is newer when it gets it.
    pub shares_counts: bool,
    /// On the host.
    counts: CopyCounts,
    told_counts: CopyCounts,
    /// What the peer's clipboard is known to hold. Sending that would be an echo.
    peer_has: Option<Clip>,
    /// How long a host goes on believing that.
    echo_until: Option<Time>,
    serial: u32,
    outgoing: Option<Outgoing>,
    awaits_answer: bool,
    incoming: Option<Incoming>,
    /// For the clip that starts next.
    heard_terms: Option<PasteTerms>,
    /// The serial and terms of a clip that this side's clipboard is being given.
    setting: Option<(u32, Option<PasteTerms>)>,
    owed_answer: Option<ClipMessage<'static>>,
    owed_notice: Option<ClipMessage<'static>>,
    outputs: VecDeque<ExchangeOutput>,
}

#[derive(Debug)]
struct Outgoing {
    clip: Clip,
    /// Until they have been sent.
    terms: Option<PasteTerms>,
    /// `None` until it has been announced.
    sent: Option<usize>,
}

struct Incoming {
    serial: u32,
    terms: Option<PasteTerms>,
    kind: ClipKind,
    missing: usize,
    /// `None` for a clip that is not allowed, which is counted and never kept.
    bytes: Option<Vec<u8>>,
}

impl std::fmt::Debug for Incoming {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} clip that lacks {} bytes", self.kind, self.missing)
    }
}

impl Clipboard {
    pub fn poll(&mut self) -> Option<ExchangeOutput> {
        self.outputs.pop_front()
    }

    pub fn is_setting(&self) -> bool {
        self.setting.is_some()
    }

    pub fn allow(&mut self, is_allowed: bool) {
        self.is_allowed = is_allowed;
        if is_allowed {
            return;
        }
        self.peer_has = None;
        if let Some(incoming) = &mut self.incoming {
            incoming.bytes = None;
        }
        if self.awaits_answer {
            self.settle(Some(not_allowed()));
        }
    }

    /// A viewer hears of every change on the host, so it remembers what it sent. A host cannot
    /// tell what its viewer has copied since.
    pub fn copied(&mut self, now: Time, clip: Clip, is_viewer: bool) {
        if !is_viewer && self.echo_until.is_some_and(|until| now >= until) {
            self.peer_has = None;
        }
        if !self.is_allowed {
            self.settle(Some(not_allowed()));
        } else if let Err(failure) = check(&clip) {
            self.owed_notice = (!is_viewer).then_some(ClipMessage::Withheld);
            self.settle(Some(failure));
        } else if self.peer_has.as_ref() != Some(&clip) {
            self.peer_has = is_viewer.then(|| clip.clone());
            self.send(clip, None);
        } else if !self.awaits_answer {
            self.settle(None);
        }
    }

    pub fn pasted(&mut self, clip: Clip, terms: PasteTerms) {
        self.peer_has = None;
        match if self.is_allowed { check(&clip) } else { Err(not_allowed()) } {
            Ok(()) => self.send(clip, Some(terms)),
            Err(failure) => self.settle(Some(failure)),
        }
    }

    pub fn counted(&mut self, counts: CopyCounts) {
        if std::mem::replace(&mut self.counts, counts).clipboard != counts.clipboard {
            self.drop_outdated();
        }
    }

    fn send(&mut self, clip: Clip, terms: Option<PasteTerms>) {
        self.serial = self.serial.wrapping_add(1);
        self.outgoing = Some(Outgoing { clip, terms, sent: None });
        self.awaits_answer = true;
    }

    /// What has yet to be said of the host's last clip must not arrive after word of a later one.
    fn drop_outdated(&mut self) {
        (self.outgoing, self.owed_notice, self.awaits_answer) = (None, None, false);
    }

    pub fn cleared(&mut self) {
        self.owed_notice = self.is_allowed.then_some(ClipMessage::Cleared);
    }

    pub fn set(&mut self, now: Time, is_set: bool) {
        self.echo_until = Some(now + ECHO_TIME);
        self.answer(is_set);
    }

    fn answer(&mut self, is_set: bool) {
        let Some((serial, terms)) = self.setting.take() else { return };
        self.owed_answer = Some(ClipMessage::Answer { serial, is_set });
        match terms.map(|terms| is_set && terms.replaces(Selection::Clipboard, self.counts)) {
            Some(true) => self.drop_outdated(),
            Some(false) => self.peer_has = None,
            None => {}
        }
    }

    /// Returns whether the message brought something to deal with, and not just more bytes.
    pub fn hear(&mut self, message: ClipMessage) -> Result<bool> {
        match message {
            ClipMessage::Start { serial, kind, length } => {
                let (terms, bytes) = (self.heard_terms.take(), self.is_allowed.then(Vec::new));
                self.incoming = Some(Incoming { serial, terms, kind, missing: length, bytes });
            }
            ClipMessage::Part(part) => {
                let incoming = self.incoming.as_mut().filter(|clip| part.len() <= clip.missing);
                let incoming = incoming
                    .ok_or_else(|| Failure::violation("more of a clipboard than was announced"))?;
                incoming.missing -= part.len();
                incoming.bytes.iter_mut().for_each(|bytes| bytes.extend_from_slice(part));
            }
            ClipMessage::Answer { serial, is_set } => {
                if self.awaits_answer && serial == self.serial {
                    self.settle((!is_set).then(not_taken));
                }
            }
            ClipMessage::Terms(terms) => self.heard_terms = Some(terms),
            // Dragging over text can cause more of these than a rest after each would let through.
            ClipMessage::Counts(counts) => {
                self.outputs.pop_back_if(|last| matches!(last, ExchangeOutput::HostCopied { .. }));
                self.outputs.push_back(ExchangeOutput::HostCopied { counts });
            }
            ClipMessage::Cleared => {
                self.peer_has = None;
                self.outputs.push_back(ExchangeOutput::HostCleared);
                return Ok(true);
            }
            ClipMessage::Withheld => {
                self.outputs.push_back(ExchangeOutput::ClipWithheld);
                return Ok(true);
            }
        }
        let Some(whole) = self.incoming.take_if(|clip| clip.missing == 0) else { return Ok(false) };
        self.setting = Some((whole.serial, whole.terms));
        match whole.bytes {
            Some(bytes) => {
                let clip = parse(whole.kind, bytes)?;
                (self.peer_has, self.echo_until) = (Some(clip.clone()), None);
                self.outputs.push_back(match whole.terms {
                    Some(terms) => ExchangeOutput::Paste { clip, terms },
                    None => ExchangeOutput::SetClipboard { clip },
                });
            }
            None => self.answer(false),
        }
        Ok(true)
    }

    pub fn speak(&mut self, streams: &mut dyn Streams) {
        while streams.room(StreamId::DesktopExchange) > 0
            && let Some(message) = self.next_message()
        {
            streams.send(StreamId::DesktopExchange, message);
        }
    }

    fn next_message(&mut self) -> Option<Vec<u8>> {
        if self.shares_counts && self.told_counts != self.counts {
            self.told_counts = self.counts;
            return Some(Message::Clip(ClipMessage::Counts(self.counts)).encode());
        }
        if let Some(answer) = self.owed_answer.take() {
            return Some(Message::Clip(answer).encode());
        }
        let Some(Outgoing { clip, terms, sent }) = &mut self.outgoing else {
            return self.owed_notice.take().map(|notice| Message::Clip(notice).encode());
        };
        if let Some(terms) = terms.take() {
            return Some(Message::Clip(ClipMessage::Terms(terms)).encode());
        }
        let bytes = clip.as_bytes();
        let end = sent.map_or(0, |sent| bytes.len().min(sent + PART_BYTES));
        let message = Message::Clip(match sent.replace(end) {
            Some(start) => ClipMessage::Part(&bytes[start..end]),
            None => {
                ClipMessage::Start { serial: self.serial, kind: kind_of(clip), length: bytes.len() }
            }
        })
        .encode();
        if end == bytes.len() {
            self.outgoing = None;
        }
        Some(message)
    }

    fn settle(&mut self, failure: Option<Failure>) {
        if failure.is_some() {
            self.peer_has = None;
        }
        (self.outgoing, self.awaits_answer) = (None, false);
        self.outputs.push_back(ExchangeOutput::ClipSettled { failure });
    }
}

fn kind_of(clip: &Clip) -> ClipKind {
    match clip {
        Clip::Text { .. } => ClipKind::Text,
        Clip::Png { .. } => ClipKind::Png,
    }
}

fn parse(kind: ClipKind, bytes: Vec<u8>) -> Result<Clip> {
    let clip = match kind {
        ClipKind::Text => String::from_utf8(bytes).ok().map(|text| Clip::Text { text }),
        ClipKind::Png => is_modest_png(&bytes).then_some(Clip::Png { bytes }),
    };
    clip.ok_or_else(|| Failure::violation("a clipboard that is neither UTF-8 nor a modest PNG"))
}

fn check(clip: &Clip) -> Result<()> {
    let message = match clip {
        _ if clip.as_bytes().len() > MAX_CLIP_BYTES => {
            "The clipboard holds over 16 MiB, so it was not shared. Send it as a file."
        }
        Clip::Png { bytes } if !is_modest_png(bytes) => {
            "The clipboard's picture is not a PNG of at most 64 megapixels, so it was not shared."
        }
        _ => return Ok(()),
    };
    Err(Failure::new(FailureCode::LimitExceeded, message))
}

fn is_modest_png(bytes: &[u8]) -> bool {
    let Some([width, height, ..]) = bytes.strip_prefix(PNG_START).map(|rest| rest.as_chunks().0)
    else {
        return false;
    };
    let side = |bytes: &[u8; 4]| u64::from(u32::from_be_bytes(*bytes));
    side(width) * side(height) <= MAX_PNG_PIXELS
}

fn not_allowed() -> Failure {
    Failure::new(FailureCode::NotAllowed, "The host does not share its clipboard with this viewer.")
}

fn not_taken() -> Failure {
    Failure::new(FailureCode::Declined, "The other side's clipboard could not be set.")
}
