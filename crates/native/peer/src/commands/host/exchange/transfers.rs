//! The disk work and the reports of one transfer beside a desktop.

use std::path::{Path, PathBuf};

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_transfer::{Acceptance, OfferKind, ReceiverInput, ReceiverOutput, SenderOutput};

use crate::files::{DiskSource, SourceThread, StoreThreads, errors};
use crate::transfer::{TransferView, show_offer};

/// Something that the viewer has fetched.
pub struct Sending {
    pub number: u32,
    pub source: SourceThread,
    view: TransferView,
}

impl Sending {
    pub fn new(number: u32, paths: &[PathBuf], view: TransferView) -> Result<Self> {
        // The cause names a path on this machine, which the viewer has no need of.
        let source = DiskSource::new(paths).map_err(|failure| {
            view.reporter.warn(&failure.message);
            Failure::new(FailureCode::FileNotFound, "What was offered can no longer be read.")
        })?;
        Ok(Self { number, source: SourceThread::start(Box::new(source)), view })
    }

    pub fn obey(&mut self, output: SenderOutput) {
        match output {
            SenderOutput::List { folder, follow_links } => self.source.list(folder, follow_links),
            SenderOutput::Read { ranges } => self.source.read(ranges),
            SenderOutput::Fetch { path, limit } => self.source.fetch(path, limit),
            SenderOutput::Notice { notice } => self.view.on_notice(&notice),
            SenderOutput::Progress { progress } => self.view.on_progress(progress),
            SenderOutput::Done { summary } => {
                let name = self.view.peer_name.clone();
                // Whatever was left out has had its notice.
                let _ = self.view.finish(summary, |what| format!("\"{name}\" fetched {what}."));
            }
            SenderOutput::Ready { .. } | SenderOutput::Offered | SenderOutput::Accepted => {}
        }
    }
}

/// Something that the viewer has dropped on the screen.
pub struct Receiving {
    pub number: u32,
    pub store: StoreThreads,
    folder: PathBuf,
    view: TransferView,
}

impl Receiving {
    pub fn new(number: u32, folder: &Path, view: TransferView) -> Self {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
        Self { number, store: StoreThreads::None, folder, view }
    }

    /// Returns the answer, if there is one at once. Nobody is asked, so nothing is overwritten and
    /// no top-level name that begins with a dot is saved.
    pub fn obey(&mut self, output: ReceiverOutput) -> Result<Option<ReceiverInput>> {
        match output {
            ReceiverOutput::Offer { offer, .. } if offer.kind == OfferKind::Files => {
                show_offer(&offer, false, &self.view);
                let traits;
                (self.store, traits) = StoreThreads::folder(&self.folder)?;
                return Ok(Some(ReceiverInput::Open { traits }));
            }
            ReceiverOutput::Offer { .. } | ReceiverOutput::Text { .. } => {
                return Ok(Some(ReceiverInput::Decline));
            }
            ReceiverOutput::Plan { .. } => {
                return Ok(Some(ReceiverInput::Accept { acceptance: Acceptance::default() }));
            }
            ReceiverOutput::Store { request } => self.store.request(request),
            ReceiverOutput::Notice { notice } => self.view.on_notice(&notice),
            ReceiverOutput::Progress { progress } => self.view.on_progress(progress),
            ReceiverOutput::Done { summary } => {
                let folder = errors::shown(&self.folder);
                let _ = self.view.finish(summary, |what| format!("Saved {what} in {folder}."));
            }
        }
        Ok(None)
    }
}
