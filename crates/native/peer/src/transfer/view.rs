//! What a transfer prints, on either side.

use serde_json::json;
use skybridge_base::Result;
use skybridge_endpoint::{ConnectionEvent, Path};
use skybridge_transfer::{NoticeKind, Offer, OfferKind};
use skybridge_transfer::{TransferNotice, TransferProgress, TransferSummary};

use super::progress::Progress;
use super::{clipboard, units};
use crate::cli::Reporter;

const MOST_NOTICES_OF_A_KIND: u32 = 50;

pub struct TransferView {
    pub reporter: Reporter,
    pub peer_name: String,
    /// The other side shows the same one.
    pub fingerprint: String,
    /// Turned off while the payload itself is typed or shown on the terminal.
    pub shows_bar: bool,
    copies_link: bool,
    path: Path,
    progress: Option<Progress>,
    /// By [`NoticeKind`].
    notices: [u32; 3],
}

impl TransferView {
    pub fn new(reporter: &Reporter, copies_link: bool) -> Self {
        Self {
            reporter: reporter.clone(),
            peer_name: "the other side".into(),
            fingerprint: String::new(),
            shows_bar: true,
            copies_link: copies_link && reporter.is_terminal(),
            path: Path::Relay,
            progress: None,
            notices: [0; 3],
        }
    }

    pub fn on_event(&mut self, event: ConnectionEvent) {
        match event {
            ConnectionEvent::Connected { info } => {
                (self.peer_name, self.path) = (info.peer_name, info.path);
                self.fingerprint = info.fingerprint;
            }
            ConnectionEvent::Path { path } => self.path = path,
            ConnectionEvent::Code { link, .. } if self.copies_link => {
                let reporter = self.reporter.clone();
                tokio::task::spawn_local(async move {
                    if clipboard::copy(&link).await {
                        reporter.status("The link is on the clipboard.");
                    }
                });
            }
            _ => {}
        }
    }

    pub fn fingerprint_line(&self) -> String {
        format!("Fingerprint: {}. The other side shows the same one.", self.fingerprint)
    }

    pub fn on_progress(&mut self, progress: TransferProgress) {
        let reporter = &self.reporter;
        reporter.event("progress", progress);
        if !self.shows_bar {
            return;
        }
        let shown = self.progress.get_or_insert_with(|| Progress::new(reporter, progress.total));
        shown.show(progress, self.path, reporter);
    }

    pub fn on_notice(&mut self, notice: &TransferNotice) {
        self.reporter.event("notice", notice);
        let TransferNotice { kind, path, detail } = notice;
        let (name, line) = match kind {
            NoticeKind::Renamed => ("renamed", format!("Renamed: {path} -> {detail}")),
            NoticeKind::Skipped => ("skipped", format!("Skipped: {path} ({detail})")),
            NoticeKind::LeftOut => ("left out", format!("Left out: {path} ({detail})")),
        };
        let seen = &mut self.notices[*kind as usize];
        // Whatever was left out is named, however much that is.
        if *seen < MOST_NOTICES_OF_A_KIND || *kind == NoticeKind::LeftOut {
            self.reporter.status(&line);
        } else if *seen == MOST_NOTICES_OF_A_KIND {
            self.reporter.status(&format!("More names are {name}; --json lists them."));
        }
        *seen += 1;
    }

    /// Fails if anything was left out. `sentence` is given what arrived, as in "2 files (5 kB)".
    pub fn finish(
        &mut self,
        summary: TransferSummary,
        sentence: impl FnOnce(&str) -> String,
    ) -> Result<()> {
        self.progress = None;
        let mut fields = json!(summary);
        if let Some(fields) = fields.as_object_mut() {
            fields.remove("failure");
            fields.insert("path".into(), json!(self.path));
        }
        self.reporter.event(if summary.failure.is_some() { "incomplete" } else { "done" }, fields);

        let mut what = units::bytes(summary.bytes);
        if summary.files > 0 || summary.bytes == 0 {
            what = format!("{} ({what})", units::count(summary.files, "file"));
        }
        let mut line = sentence(&what);
        let reused = summary.bytes.saturating_sub(summary.transferred_bytes);
        if reused > 0 {
            line += &format!(" {} was already there.", units::bytes(reused));
        }
        if summary.skipped > 0 {
            line += &format!(" Skipped {}.", units::count(summary.skipped, "name"));
        }
        self.reporter.status(&line);
        summary.failure.map_or(Ok(()), Err)
    }
}

pub fn describe_offer(offer: &Offer) -> String {
    match (offer.kind, offer.bytes.map(units::bytes)) {
        (OfferKind::Stream, _) | (_, None) => "a stream of unknown length".into(),
        (OfferKind::Text, Some(size)) => format!("a text ({size})"),
        (OfferKind::Files, Some(size)) => {
            let counts = [(offer.files, "file"), (offer.folders, "folder"), (offer.links, "link")];
            let present = counts.into_iter().filter(|(number, _)| *number > 0);
            let parts: Vec<_> = present.map(|(number, noun)| units::count(number, noun)).collect();
            format!("{} ({size})", parts.join(", "))
        }
    }
}
