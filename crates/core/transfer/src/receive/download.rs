//! An accepted transfer, from claiming the store to closing it.

use std::collections::VecDeque;

use skybridge_base::{Failure, Result, StreamId, Streams, Time};

use super::commit::{Change, Committer};
use super::disk::Disk;
use super::intake::{Context, Header, Intake};
use super::proofs::Prover;
use super::reserve::Reserve;
use super::staging::{self, MAX_NAMESAKES};
use super::survey::Survey;
use super::tree::{Fate, Tree};
use crate::tally::Tally;
use crate::wire::{self, Exception, FromReceiver, FromSender, Kind, Terms};
use crate::{Provenance, StoreReply, StoreStep, TransferProgress, limits};

const EXCEPTIONS_PER_PAGE: usize = 4096;
const REMARKS_PER_PAGE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// With the number of staging folders that turned out to be taken.
    Claiming(usize),
    /// A sequence takes its folders before any file.
    Preparing,
    Receiving,
    /// The last files and the links go into place.
    Placing,
    Sealing,
    Closing,
    Closed,
}

#[derive(Debug)]
pub struct Download {
    tree: Tree,
    terms: Terms,
    stage: Stage,
    prover: Prover,
    intake: Intake,
    committer: Committer,
    reserve: Reserve,
    provenance: Provenance,
    /// A block whose payload is the next message.
    header: Option<Header>,
    pub outbox: VecDeque<FromReceiver>,
}

impl Download {
    pub fn new(
        (tree, survey): (Tree, Survey),
        terms: Terms,
        reserve: Reserve,
        disk: &mut Disk,
        tally: &mut Tally,
    ) -> Self {
        let mut committer =
            Committer::new(survey.earlier.as_ref().map_or(0, |it| it.history.length()));
        for entry in tree.taken(Kind::Folder).chain(tree.taken(Kind::Link)) {
            match (tree.manifest[entry].kind, tree.fate(entry)) {
                (Kind::Folder, Fate::Create) => committer.push(Change::MakeFolder(entry)),
                (Kind::Folder, _) | (_, Fate::Keep) => tree.note_final_name(entry, tally),
                _ => {}
            }
        }
        let mut download = Self {
            terms: Terms { exact_sizes: !tree.is_folder_store(), ..terms },
            stage: Stage::Preparing,
            prover: Prover::new(&tree),
            intake: Intake::new(&tree),
            committer,
            reserve,
            provenance: survey.provenance,
            tree,
            header: None,
            outbox: VecDeque::new(),
        };
        match survey.earlier {
            Some(earlier) if earlier.is_labelled => download.accept(),
            Some(_) => download.begin(disk),
            None if download.tree.is_folder_store() => download.claim(0, disk),
            None => {}
        }
        download
    }

    pub fn handle(&mut self, reply: StoreReply, disk: &mut Disk, tally: &mut Tally) -> Result<()> {
        match (reply, self.stage) {
            (StoreReply::Written, _) => disk.written()?,
            (StoreReply::Space { space }, _) => self.reserve.learn(space)?,
            (StoreReply::Read { result }, _) => {
                let proofs = self.prover.answer(result, &self.tree)?;
                self.outbox.extend((!proofs.is_empty()).then_some(FromReceiver::Proofs(proofs)));
            }
            (StoreReply::Applied { undone }, Stage::Claiming(_)) if undone.is_empty() => {
                self.begin(disk);
            }
            (StoreReply::Applied { .. }, Stage::Claiming(taken)) if taken + 1 < MAX_NAMESAKES => {
                self.tree.staging = self.tree.staging.next();
                self.claim(taken + 1, disk);
            }
            (StoreReply::Applied { .. }, Stage::Claiming(_)) => {
                let what =
                    format!("The receiver has {MAX_NAMESAKES} unfinished transfers of these names");
                return Err(limits::exceeded(what, "Delete their .skybridge-partial folders"));
            }
            (StoreReply::Applied { .. }, Stage::Closing) => {
                let pages = tally.remarks.chunks(REMARKS_PER_PAGE);
                self.outbox.extend(pages.map(|page| FromReceiver::Remarks(page.to_vec())));
                self.stage = Stage::Closed;
            }
            (StoreReply::Applied { undone }, _) => {
                self.committer.applied(&undone, &mut self.tree, disk, tally)?
            }
            (StoreReply::Inspected { found }, _) => {
                self.committer.inspected(found, &self.tree, disk)?
            }
        }
        Ok(())
    }

    fn claim(&mut self, taken: usize, disk: &mut Disk) {
        disk.apply(vec![self.tree.staging.claim(true, &self.provenance)]);
        self.stage = Stage::Claiming(taken);
    }

    /// Labels the staging folder, before anything else is written in it.
    fn begin(&mut self, disk: &mut Disk) {
        disk.write_state(self.tree.staging.about(), 0, staging::write_about(&self.provenance));
        self.accept();
    }

    fn accept(&mut self) {
        let tree = &self.tree;
        let exception = |entry| {
            let held = tree.held.get(&entry).map(|held| held.length);
            let is_unwanted = tree.manifest[entry].has_contents() && tree.fate(entry) == Fate::Pass;
            (is_unwanted || held.is_some()).then_some(Exception { entry, held })
        };
        let exceptions: Vec<_> = (0..tree.manifest.len()).filter_map(exception).collect();
        for page in exceptions.chunks(EXCEPTIONS_PER_PAGE) {
            self.outbox.push_back(FromReceiver::Exceptions(page.to_vec()));
        }
        self.outbox.push_back(FromReceiver::Accept(self.terms));
        self.stage = Stage::Receiving;
    }

    pub fn advance(
        &mut self,
        now: Time,
        streams: &mut dyn Streams,
        disk: &mut Disk,
        tally: &mut Tally,
    ) -> Result<()> {
        if let Stage::Claiming(_) = self.stage {
            return Ok(());
        }
        loop {
            // Leaving the stream unread is what slows the sender to the pace of the disk.
            while self.is_ready_for_more(disk) {
                let Some(message) = streams.receive(StreamId::TransferData) else { break };
                self.hear(message, disk, tally)?;
            }
            self.prover.ask(&self.tree, disk);
            let was_behind = self.committer.is_behind();
            self.committer.advance(now, self.stage != Stage::Receiving, &self.tree, disk);
            let has_caught_up = was_behind && !self.committer.is_behind();
            if !has_caught_up && !self.next_stage(disk) {
                return Ok(());
            }
        }
    }

    fn is_ready_for_more(&mut self, disk: &mut Disk) -> bool {
        self.stage == Stage::Receiving
            && !disk.is_behind()
            && !self.committer.is_behind()
            && self.header.as_ref().is_none_or(|it| self.reserve.admits(it.length as u64, disk))
    }

    fn next_stage(&mut self, disk: &mut Disk) -> bool {
        if !self.committer.is_idle() || !self.prover.is_idle() || !disk.has_written(disk.ticket()) {
            return false;
        }
        match self.stage {
            Stage::Preparing => self.accept(),
            Stage::Placing if self.tree.is_folder_store() => {
                let folders = self.tree.taken(Kind::Folder).map(Some).chain([None]);
                folders.for_each(|folder| self.committer.push(Change::Seal(folder)));
                self.stage = Stage::Sealing;
            }
            Stage::Placing | Stage::Sealing => {
                disk.apply(vec![StoreStep::Close]);
                self.stage = Stage::Closing;
            }
            _ => return false,
        }
        true
    }

    fn hear(&mut self, message: Vec<u8>, disk: &mut Disk, tally: &mut Tally) -> Result<()> {
        let (header, payload) = match self.header.take() {
            Some(header) => (header, message),
            None => match wire::decode(&message)? {
                Some(FromSender::Block { segments, zstd }) => {
                    (Header::new(segments, zstd)?, Vec::new())
                }
                Some(FromSender::End) => return self.end(),
                Some(FromSender::Targets(targets)) => {
                    let manifest = &mut self.tree.manifest;
                    return targets
                        .into_iter()
                        .try_for_each(|(link, to)| manifest.reveal_target(link, to));
                }
                Some(_) => return Err(Failure::violation("a second offer")),
                None => return Ok(()),
            },
        };
        let (tree, prover, committer) = (&mut self.tree, &mut self.prover, &mut self.committer);
        if header.length > 0 && payload.is_empty() {
            self.header = Some(header);
            return Ok(());
        }
        self.reserve.spend(header.length as u64);
        self.intake.take(header, payload, &mut Context { tree, prover, committer, disk, tally })
    }

    /// Links come last, so that no file of this transfer can be written through one.
    fn end(&mut self) -> Result<()> {
        self.intake.end()?;
        for link in self.tree.taken(Kind::Link).filter(|&link| self.tree.fate(link) != Fate::Keep) {
            self.committer.push(Change::MakeLink(link));
        }
        self.stage = Stage::Placing;
        Ok(())
    }

    /// `None` until the sender has been told to begin.
    pub fn progress(&self, disk: &Disk) -> Option<TransferProgress> {
        (!matches!(self.stage, Stage::Claiming(_) | Stage::Preparing)).then(|| TransferProgress {
            bytes: disk.payload_written + self.intake.reused_bytes,
            total: self.intake.total,
            transferred_bytes: disk.payload_written,
            checked_bytes: self.prover.checked_bytes,
            check_total: self.prover.check_total,
        })
    }

    pub fn is_closed(&self) -> bool {
        self.stage == Stage::Closed && self.outbox.is_empty()
    }

    pub fn deadline(&self) -> Option<Time> {
        self.committer.deadline()
    }
}
