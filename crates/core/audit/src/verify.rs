//! Finds the first place where the log is not what was written.

use serde::Serialize;
use skybridge_base::{Result, Time, text};

use crate::entry::{self, AuditEntry, Line};
use crate::log::CURRENT;
use crate::{Checkpoint, Files, Head, Log};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditVerdict {
    /// How many entries were found sound.
    pub entries: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tampering: Option<Tampering>,
    /// Lines that a crash cut short, each as `file line N`. They are no sign of tampering.
    pub torn: Vec<String>,
    /// The latest checkpoint. Nothing vouches for what follows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witnessed: Option<Witnessed>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tampering {
    pub kind: TamperingKind,
    /// The first entry that is affected, or may be.
    pub seq: u64,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum TamperingKind {
    Edited,
    Removed,
    Reordered,
    /// The chain is whole, but is not the one that a checkpoint names.
    Rewritten,
    Truncated,
    BadCheckpoint,
    /// A paired device has recalled signing an entry that the log did not have.
    Disputed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Witnessed {
    pub seq: u64,
    pub device_id: String,
    pub time: Time,
}

impl<F: Files> Log<F> {
    /// `expected` are heads known from elsewhere, such as the peer's own log.
    pub fn verify(&self, expected: &[Head]) -> Result<AuditVerdict> {
        let mut walk = Walk { anchors: expected.into(), ..Walk::default() };
        let (mut bad_checkpoint, mut newer) = (None, None);
        for name in self.checkpoint_files()? {
            let json = self.read(&name)?;
            match Checkpoint::from_json(&json) {
                Some(checkpoint) => walk.expect(&checkpoint),
                None if entry::is_newer(&json) => newer = Some(entry::newer(&name)),
                None => bad_checkpoint = Some(name),
            }
        }

        for name in self.segments_from(0)? {
            let bytes = self.read(&name)?;
            for (number, line, is_ended) in entry::lines(&bytes) {
                let place = || format!("{name} line {number}");
                match Line::parse(line) {
                    Line::Entry { entry, head, is_intact } => {
                        walk.entry(&entry, head, is_intact, place)
                    }
                    Line::Newer => {
                        newer = Some(entry::newer(&name));
                        walk.unreadable.push(place());
                    }
                    Line::Unreadable if !is_ended && name == CURRENT => walk.ends_torn(place()),
                    Line::Unreadable => walk.unreadable.push(place()),
                }
            }
            if name == CURRENT && entry::ends_cut_short(&bytes) {
                walk.verdict.torn.append(&mut walk.unreadable);
            }
        }
        // No version writes after a later one, so only the log's end can honestly be newer.
        match newer.filter(|_| walk.verdict.tampering.is_none()) {
            Some(failure) => Err(failure),
            None => Ok(walk.finish(bad_checkpoint)),
        }
    }
}

#[derive(Default)]
struct Walk {
    verdict: AuditVerdict,
    head: Head,
    anchors: Vec<Head>,
    /// The last entry that a checkpoint has confirmed.
    anchored_to: u64,
    /// Lines since the last entry, which the next may declare torn.
    unreadable: Vec<String>,
    /// The first `logRewritten` entry. Any other finding says more.
    dispute: Option<Tampering>,
}

impl Walk {
    fn expect(&mut self, checkpoint: &Checkpoint) {
        let seq = checkpoint.head.seq;
        self.anchors.push(checkpoint.head);
        if self.verdict.witnessed.as_ref().is_none_or(|latest| latest.seq < seq) {
            let (device_id, time) = (checkpoint.signer(), checkpoint.time);
            self.verdict.witnessed = Some(Witnessed { seq, device_id, time });
        }
    }

    fn ends_torn(&mut self, place: String) {
        self.verdict.torn.append(&mut self.unreadable);
        self.verdict.torn.push(place);
    }

    fn entry(
        &mut self,
        entry: &AuditEntry,
        head: Head,
        is_intact: bool,
        place: impl Fn() -> String,
    ) {
        use TamperingKind::*;
        if let Some(found) = &mut self.verdict.tampering {
            if found.kind == Removed && found.seq == head.seq && is_intact {
                *found = out_of_order(head.seq, &place());
            }
            return;
        }
        let (seq, follows) = (self.head.seq + 1, entry.prev == hex::encode(self.head.hash));
        if entry.kind == "logRecovered" && is_intact && follows {
            self.verdict.torn.append(&mut self.unreadable);
        }

        if let Some(place) = self.unreadable.first() {
            self.found(Edited, seq, format!("Entry {seq} cannot be read ({place})."));
        } else if !is_intact {
            self.found(Edited, seq, format!("Entry {seq} was edited ({}).", place()));
        } else if head.seq > seq {
            let message = format!("Entry {seq} was removed: {} holds entry {}.", place(), head.seq);
            self.found(Removed, seq, message);
        } else if head.seq < seq {
            self.verdict.tampering = Some(out_of_order(head.seq, &place()));
        } else if !follows {
            let edited = self.head.seq.max(1);
            let message =
                format!("Entry {edited} was edited: {} does not follow from it.", place());
            self.found(Edited, edited, message);
        } else if self.anchors.iter().any(|anchor| anchor.seq == seq && *anchor != head) {
            let first = self.anchored_to + 1;
            let message = format!(
                "Entries {first} to {seq} are not those that were signed: one or more were \
                 changed, and the chain was computed afresh."
            );
            self.found(Rewritten, first, message);
        } else {
            self.anchored_to = if self.anchors.contains(&head) { seq } else { self.anchored_to };
            (self.head, self.verdict.entries) = (head, seq);
            if entry.kind == "logRewritten" {
                self.dispute.get_or_insert_with(|| disputed(entry));
            }
        }
    }

    fn finish(mut self, bad_checkpoint: Option<String>) -> AuditVerdict {
        let next = self.head.seq + 1;
        if let Some(place) = self.unreadable.first() {
            self.found(
                TamperingKind::Edited,
                next,
                format!("Entry {next} cannot be read ({place})."),
            );
        }
        let signed = self.anchors.iter().map(|anchor| anchor.seq).max().unwrap_or_default();
        if signed >= next {
            let message = format!(
                "The log was truncated: entry {next} and those after it are missing, though it \
                 was signed up to entry {signed}."
            );
            self.found(TamperingKind::Truncated, next, message);
        }
        if let Some(name) = bad_checkpoint {
            let message = format!("The checkpoint {name} is damaged or forged.");
            self.found(TamperingKind::BadCheckpoint, self.anchored_to + 1, message);
        }
        self.verdict.tampering = self.verdict.tampering.or(self.dispute);
        self.verdict
    }

    fn found(&mut self, kind: TamperingKind, seq: u64, message: String) {
        self.verdict.tampering.get_or_insert(Tampering { kind, seq, message });
    }
}

fn disputed(entry: &AuditEntry) -> Tampering {
    let [device, head] = [&entry.device_id, &entry.detail]
        .map(|field| text::excerpt(field.as_deref().unwrap_or("unknown"), 100));
    let message = format!(
        "The log was emptied, rewritten or restored before entry {}: device {device} says that it \
         signed {head}, which the log did not have then.",
        entry.seq
    );
    Tampering { kind: TamperingKind::Disputed, seq: 1, message }
}

fn out_of_order(seq: u64, place: &str) -> Tampering {
    let message = format!("Entry {seq} was reordered: it stands at {place}.");
    Tampering { kind: TamperingKind::Reordered, seq, message }
}
