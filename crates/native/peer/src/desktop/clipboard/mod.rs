//! This machine's clipboard. It waits on other programs, so it has a thread of its own.

mod wayland;
mod x11;

use std::io::{Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_desktop::{Clip, CopyCounts, ExchangeInput, PasteTerms, Selection};
use tokio::sync::mpsc;

/// A program copies only some time after the key or click that tells it to. A paste that comes
/// sooner waits this long, to see whether it has.
const COPY_TIME: Duration = Duration::from_millis(300);
const TEXT_TYPE: &str = "text/plain;charset=utf-8";
const PNG_TYPE: &str = "image/png";

/// Whose clipboard is shared.
#[derive(Clone)]
pub enum ClipboardPlace {
    X11(super::x11::Display),
    /// By the name of its socket.
    Wayland(String),
}

/// A display's selections.
trait Selections: Send {
    /// Readable when there may be something to [`Self::serve`].
    fn descriptor(&self) -> BorrowedFd<'_>;

    /// Answers the programs that paste, and reports what others have copied up to now.
    fn serve(&mut self, news: &mut News) -> Result<()>;

    /// Returns once another program could paste the clip, or has copied something newer.
    fn set(&mut self, selection: Selection, clip: &Arc<Clip>, news: &mut News) -> Result<()>;

    /// Whether either still holds a clip of the viewer's.
    fn holds_clip(&self) -> bool;
}

/// Reports what is copied from now on. What the clipboard held before stays private.
pub struct Clipboard {
    pastes: std::sync::mpsc::Sender<Paste>,
    /// A byte for each paste wakes the thread.
    bell: UnixStream,
    wants_clips: Arc<AtomicBool>,
    copy_due_by: Instant,
    news: mpsc::Receiver<ExchangeInput>,
}

struct Paste {
    clip: Arc<Clip>,
    /// Without them, both selections are set.
    terms: Option<PasteTerms>,
    not_before: Instant,
}

/// Where the thread reports. Nobody listens once the viewer has left.
struct News {
    sender: mpsc::Sender<ExchangeInput>,
    wants_clips: Arc<AtomicBool>,
    counts: CopyCounts,
}

impl News {
    fn tell(&self, input: ExchangeInput) {
        let _ = self.sender.blocking_send(input);
    }

    /// Returns whether to read what was copied.
    fn count_copy(&mut self, selection: Selection) -> bool {
        self.counts.count(selection);
        self.tell(ExchangeInput::Counted { counts: self.counts });
        selection == Selection::Clipboard
            && self.wants_clips.load(Ordering::Relaxed)
            && !self.sender.is_closed()
    }

    fn emptied(&self, selection: Selection) {
        if selection == Selection::Clipboard {
            self.tell(ExchangeInput::Cleared);
        }
    }
}

impl Clipboard {
    pub fn open(place: &ClipboardPlace) -> Result<Self> {
        let selections: Box<dyn Selections> = match place {
            ClipboardPlace::X11(display) => Box::new(x11::X11Selections::open(display)?),
            ClipboardPlace::Wayland(socket) => {
                Box::new(super::wayland::DataControl::connect(socket)?)
            }
        };
        let (bell, rung) = UnixStream::pair().map_err(wait_failure)?;
        let ((pastes, waiting), (sender, news)) = (std::sync::mpsc::channel(), mpsc::channel(1));
        let wants_clips = Arc::new(AtomicBool::new(false));
        let report = News { sender, wants_clips: wants_clips.clone(), counts: Default::default() };
        // The capture reports a display that has gone.
        thread::spawn(move || drop(run(selections, rung, &waiting, report)));
        Ok(Self { pastes, bell, wants_clips, copy_due_by: Instant::now(), news })
    }

    /// Until then, copies are counted and not read.
    pub fn want_clips(&self, wants_clips: bool) {
        self.wants_clips.store(wants_clips, Ordering::Relaxed);
    }

    /// The viewer has pressed something, which may make a program copy.
    pub fn expect_copy(&mut self) {
        self.copy_due_by = Instant::now() + COPY_TIME;
    }

    /// [`ExchangeInput::ClipboardSet`] follows once another program could paste the newest clip.
    pub fn set(&self, clip: Clip, terms: Option<PasteTerms>) {
        let _ = self.pastes.send(Paste { clip: clip.into(), terms, not_before: self.copy_due_by });
        let _ = (&self.bell).write_all(&[0]);
    }

    /// Cancel-safe. `None` once the display has gone.
    pub async fn news(&mut self) -> Option<ExchangeInput> {
        self.news.recv().await
    }
}

/// `rung` closes when the viewer leaves.
fn run(
    mut selections: Box<dyn Selections>,
    mut rung: UnixStream,
    pastes: &std::sync::mpsc::Receiver<Paste>,
    mut news: News,
) -> Result<()> {
    let mut has_viewer = true;
    loop {
        selections.serve(&mut news)?;
        // A selection is emptied when its owner ends, so the viewer's clip outlasts the viewer.
        if !has_viewer && !selections.holds_clip() {
            return Ok(());
        }
        let display = PollFd::from_borrowed_fd(selections.descriptor(), PollFlags::IN);
        let mut sources = [display, PollFd::new(&rung, PollFlags::IN)];
        let watched = &mut sources[..1 + usize::from(has_viewer)];
        retry_on_intr(|| poll(watched, None)).map_err(wait_failure)?;
        if !sources[1].revents().is_empty() {
            match rung.read_exact(&mut [0]).ok().and_then(|()| pastes.recv().ok()) {
                Some(paste) => paste.make(selections.as_mut(), &mut news)?,
                None => has_viewer = false,
            }
        }
    }
}

impl Paste {
    fn make(self, selections: &mut dyn Selections, news: &mut News) -> Result<()> {
        // In short steps, as a program may still be fetching the last clip.
        while Instant::now() < self.not_before {
            selections.serve(news)?;
            thread::sleep(Duration::from_millis(5));
        }
        for selection in Selection::ALL {
            selections.serve(news)?;
            if self.terms.is_none_or(|terms| terms.replaces(selection, news.counts)) {
                selections.set(selection, &self.clip, news)?;
            }
        }
        news.tell(ExchangeInput::ClipboardSet { succeeded: true });
        Ok(())
    }
}

fn wait_failure(error: impl Into<io::Error>) -> Failure {
    let message = format!("Could not wait for the clipboard: {}.", error.into());
    Failure::new(FailureCode::Internal, message)
}

/// What a program handed over, which may have been cut short just past the limit.
#[derive(Clone, Copy, Debug)]
enum Format {
    Utf8,
    Latin1,
    Png,
}

impl Format {
    fn copied(self, bytes: Vec<u8>) -> ExchangeInput {
        let clip = match self {
            Self::Utf8 => Clip::Text { text: String::from_utf8_lossy(&bytes).into() },
            Self::Latin1 => Clip::Text { text: bytes.into_iter().map(char::from).collect() },
            Self::Png => Clip::Png { bytes },
        };
        ExchangeInput::Copied { clip }
    }
}
