//! One viewer's threads. Each is started only once the viewer may use it.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::task::{Context, Poll};

use skybridge_base::Result;
use skybridge_command::hosting::Desktop;
use skybridge_desktop::{ExchangeInput, ExchangeOutput, HostInput, HostOutput, InputAction};
use skybridge_endpoint::Input;
use tokio::sync::mpsc;

use crate::backend::Backend;
use crate::sound::Recorder;
use crate::threads::{CaptureChange, CaptureThread, ClipboardThread, InputThread};
use crate::vp8::VideoThread;

pub struct DesktopThreads {
    /// From the threads below. Dropped before them, so that none waits on it.
    reports: mpsc::Receiver<HostInput>,
    report_sender: mpsc::Sender<HostInput>,
    backend: Arc<dyn Backend>,
    shown_monitor: Arc<AtomicU32>,
    /// Present once the viewer has been let in.
    capture: Option<CaptureThread>,
    /// Present once anything has moved.
    video: Option<VideoThread>,
    /// Present while it has control.
    input: Option<InputThread>,
    clipboard: Option<ClipboardThread>,
    /// A clip came, and there is no clipboard to put it on.
    owes_refusal: bool,
    /// Present while it listens.
    recorder: Option<Recorder>,
}

impl DesktopThreads {
    pub fn new(backend: Arc<dyn Backend>) -> Self {
        let (report_sender, reports) = mpsc::channel(4);
        Self {
            reports,
            report_sender,
            backend,
            shown_monitor: Arc::default(),
            capture: None,
            video: None,
            input: None,
            clipboard: None,
            owes_refusal: false,
            recorder: None,
        }
    }

    fn reporter(&self) -> impl Fn(HostInput) + Send + use<> {
        let sender = self.report_sender.clone();
        // Sending fails only once the viewer has left.
        move |input| drop(sender.blocking_send(input))
    }

    fn perform(&mut self, action: InputAction) -> Result<()> {
        use InputAction::{Button, Key, Stroke};
        let Some(input) = &mut self.input else { return Ok(()) };
        if matches!(action, Stroke { .. } | Key { .. } | Button { .. }) {
            self.clipboard.iter_mut().for_each(ClipboardThread::expect_copy);
        }
        input.perform(action)
    }
}

impl Desktop for DesktopThreads {
    fn admit(&mut self, control: bool) -> Result<()> {
        let capture = match self.capture.take() {
            Some(capture) => capture,
            None => {
                let (backend, shown) = (self.backend.clone(), self.shown_monitor.clone());
                CaptureThread::start(move |it| backend.capture(it), shown, self.reporter())?
            }
        };
        self.capture.insert(capture).change(CaptureChange::FollowPointer(!control));
        if control != self.input.is_some() {
            let (backend, shown) = (self.backend.clone(), self.shown_monitor.clone());
            let start = || InputThread::start(move |it| backend.inject(it), shown);
            self.input = control.then(start).transpose()?;
        }
        Ok(())
    }

    fn open_clipboard(&mut self) -> Result<()> {
        let backend = self.backend.clone();
        self.clipboard = Some(ClipboardThread::start(move |it| backend.share_clipboard(it))?);
        Ok(())
    }

    fn handle(&mut self, output: HostOutput) -> Result<()> {
        match (output, &self.capture) {
            (HostOutput::WantFrame, Some(capture)) => capture.want_frame(),
            (HostOutput::Arrange { arrangement }, Some(capture)) => {
                capture.change(CaptureChange::Arrange(arrangement));
            }
            (HostOutput::Encode { job }, _) => {
                let report = self.reporter();
                self.video.get_or_insert_with(|| VideoThread::start(report)).encode(job);
            }
            (HostOutput::WantSound { on }, _) => {
                self.recorder = on.then(|| Recorder::start(self.reporter()));
            }
            (HostOutput::Perform { action }, _) => self.perform(action)?,
            (HostOutput::Halt, _) => self.input = None,
            _ => {}
        }
        Ok(())
    }

    fn handle_clipboard(&mut self, output: ExchangeOutput) {
        match (output, &self.clipboard) {
            (ExchangeOutput::Allowed { allowance }, Some(it)) => it.want_clips(allowance.clipboard),
            (ExchangeOutput::SetClipboard { clip }, Some(it)) => it.paste(clip, None),
            (ExchangeOutput::Paste { clip, terms }, Some(it)) => it.paste(clip, Some(terms)),
            (ExchangeOutput::SetClipboard { .. } | ExchangeOutput::Paste { .. }, None) => {
                self.owes_refusal = true;
            }
            _ => {}
        }
    }

    fn poll_input(&mut self, context: &mut Context) -> Poll<Input> {
        if let Poll::Ready(Some(input)) = self.reports.poll_recv(context) {
            return Poll::Ready(Input::Host { input });
        }
        let input = match &mut self.clipboard {
            Some(clipboard) => clipboard.poll_report(context),
            None if std::mem::take(&mut self.owes_refusal) => {
                Poll::Ready(ExchangeInput::ClipboardSet { succeeded: false })
            }
            None => Poll::Pending,
        };
        input.map(|input| Input::Exchange { input })
    }
}
