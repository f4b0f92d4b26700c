//! The picture that one viewer gets: when to capture, and how good a video to make of it.

use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Result, Time};

use super::HostOutput;
use super::pacing::FrameWindow;
use super::video_pause::VideoPause;
use crate::codec::{Encoded, Encoder, VideoTerms};
use crate::wire::HostMessage;
use crate::{CursorShape, ScreenPatch, ScreenSize};

const FINEST_QUANTISER: u8 = 5;
const COARSEST_QUANTISER: u8 = 63;
/// A picture that would take the link longer than this goes as video first.
const LONGEST_EXACT_FRAME: Duration = Duration::from_millis(100);
/// Making a picture exact holds the link for about this long at a time.
const REFINEMENT_SLICE: Duration = Duration::from_millis(30);
/// A display that has changed answers a request for a frame within this long.
const CAPTURE_TIME: Duration = Duration::from_millis(80);

#[derive(Debug)]
pub struct Feed {
    encoder: Encoder,
    window: FrameWindow,
    activity: Activity,
    captured_at: Time,
    /// Whether the viewer has a video decoder that may work.
    takes_video: bool,
    pause: VideoPause,
    quantiser: u8,
    owes_refresh: bool,
    owes_pong: bool,
    /// Only the latest is worth sending.
    cursor: Option<CursorShape>,
    /// When a still area is next due, if there is room to send it.
    refine_at: Option<Time>,
    pub messages: Vec<Vec<u8>>,
    pub outputs: Vec<HostOutput>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Activity {
    Idle,
    Capturing { since: Time },
    Encoding { is_key: bool },
}

impl Feed {
    pub fn new(takes_video: bool) -> Result<Self> {
        Ok(Self {
            encoder: Encoder::new()?,
            window: FrameWindow::default(),
            activity: Activity::Idle,
            captured_at: Time(0),
            takes_video,
            pause: VideoPause::default(),
            quantiser: FINEST_QUANTISER,
            owes_refresh: false,
            owes_pong: false,
            cursor: None,
            refine_at: None,
            messages: Vec::new(),
            outputs: Vec::new(),
        })
    }

    pub fn screen(&self) -> ScreenSize {
        self.encoder.screen()
    }

    pub fn set_cursor(&mut self, shape: CursorShape) {
        self.cursor = Some(shape);
    }

    pub fn captured(&mut self, now: Time, patch: &ScreenPatch) -> Result<()> {
        if matches!(self.activity, Activity::Encoding { .. }) {
            return Err(Failure::new(FailureCode::Internal, "A capture came unasked."));
        }
        let affordable_bytes = self.window.carries_in(LONGEST_EXACT_FRAME);
        let terms = VideoTerms { now, quantiser: self.quantiser, affordable_bytes };
        let terms = (self.takes_video && self.pause.is_over(now)).then_some(terms);
        self.captured_at = now;
        match self.encoder.encode(patch, terms)? {
            Encoded::Frame(frame) => {
                self.activity = Activity::Idle;
                self.send(now, frame);
            }
            Encoded::NeedsVideo(job) => {
                self.activity = Activity::Encoding { is_key: job.is_key };
                self.outputs.push(HostOutput::Encode { job });
            }
        }
        Ok(())
    }

    /// With no `video`, or a faulty one, video pauses and then starts afresh.
    pub fn encoded(&mut self, now: Time, video: Option<&[u8]>) -> Result<()> {
        let Activity::Encoding { is_key } = self.activity else { return Ok(()) };
        self.activity = Activity::Idle;
        match video.filter(|video| self.encoder.add_video(video)) {
            // A key frame is several times the size of those that follow.
            Some(video) => self.follow_link(video.len() / if is_key { 4 } else { 1 }),
            None => {
                self.encoder.stop_video();
                self.pause.begin(now);
            }
        }
        let frame = self.encoder.finish_frame()?;
        self.send(now, frame);
        Ok(())
    }

    /// Aims at frames that the link carries 25 to 40 times a second. Where even the coarsest are
    /// too large for that, the window lowers the frame rate.
    fn follow_link(&mut self, bytes: usize) {
        let takes_over = |millis| bytes > self.window.carries_in(Duration::from_millis(millis));
        let step = [(80, 8), (40, 2), (25, 0)].into_iter().find(|(millis, _)| takes_over(*millis));
        let moved = self.quantiser.saturating_add_signed(step.map_or(-1, |(_, step)| step));
        self.quantiser = moved.clamp(FINEST_QUANTISER, COARSEST_QUANTISER);
    }

    pub fn stop_video(&mut self) {
        self.takes_video = false;
        self.encoder.stop_video();
    }

    pub fn retry_video(&mut self, now: Time) {
        self.takes_video = true;
        self.pause.begin(now);
    }

    pub fn interrupted(&mut self) {
        self.window.interrupt();
    }

    pub fn drawn(&mut self, now: Time, drawing: Duration) -> Result<()> {
        self.window.drawn(now, drawing)
    }

    pub fn refresh(&mut self) {
        self.owes_refresh = true;
    }

    pub fn pinged(&mut self) {
        self.owes_pong = true;
    }

    pub fn ponged(&mut self, now: Time) {
        self.window.ponged(now);
    }

    /// Queues whatever was waiting for room on the screen stream.
    pub fn advance(&mut self, now: Time, has_room: bool) -> Result<()> {
        self.refine_at = None;
        if has_room && std::mem::take(&mut self.owes_pong) {
            self.messages.push(HostMessage::Pong.encode());
        }
        // Nothing may enter the compressed stream in the middle of a frame.
        if !has_room || matches!(self.activity, Activity::Encoding { .. }) {
            return Ok(());
        }
        if let Some(shape) = self.cursor.take() {
            self.messages.push(self.encoder.encode_cursor(&shape)?);
        }
        if self.window.is_open() && std::mem::take(&mut self.owes_refresh) {
            let frame = self.encoder.encode_again()?;
            self.send(now, frame);
        }
        if self.window.is_open() && self.activity == Activity::Idle {
            self.activity = Activity::Capturing { since: now };
            self.outputs.push(HostOutput::WantFrame);
            if self.window.ping(now) {
                self.messages.push(HostMessage::Ping.encode());
            }
        }
        self.refine(now)
    }

    /// Sends exactly what video has left still. Waiting for a slow link is not stillness: only a
    /// capture shows that, or a display that has had time to make one.
    fn refine(&mut self, now: Time) -> Result<()> {
        let Activity::Capturing { since } = self.activity else { return Ok(()) };
        let quiet_from = since + CAPTURE_TIME;
        let seen_at = if now >= quiet_from { now } else { self.captured_at };
        while self.window.is_open()
            && let Some(still_at) = self.encoder.next_still()
        {
            if still_at > seen_at {
                self.refine_at = Some(still_at.max(quiet_from));
                break;
            }
            let frame = self.encoder.refine(seen_at, self.window.carries_in(REFINEMENT_SLICE))?;
            self.send(now, frame);
        }
        Ok(())
    }

    pub fn deadline(&self) -> Option<Time> {
        self.refine_at
    }

    /// Counts a frame as in flight, unless it is empty.
    fn send(&mut self, now: Time, frame: Vec<Vec<u8>>) {
        if !frame.is_empty() {
            self.window.sent(now, frame.iter().map(Vec::len).sum());
            self.messages.extend(frame);
        }
    }
}
