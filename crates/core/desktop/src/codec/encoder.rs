use std::fmt;

use skybridge_base::{Failure, FailureCode, Result, Time};

use super::motion::{self, EXACT_BYTES_PER_PIXEL, Motion, Occasion};
use super::picture::Picture;
use super::writer::Writer;
use super::{VideoJob, scroll, video};
use crate::{CursorShape, ScreenPatch, ScreenRect, ScreenSize};

/// Making a picture exact goes in frames of this many pixels.
const REFINEMENT_PIXELS: (usize, usize) = (4096, 256 * 1024);

/// Given with a capture, some of which may then go as video.
#[derive(Clone, Copy, Debug)]
pub struct VideoTerms {
    pub now: Time,
    pub quantiser: u8,
    /// A larger frame would keep the viewer waiting.
    pub affordable_bytes: usize,
}

#[derive(Debug)]
pub enum Encoded {
    /// Its messages, of which there are none if no pixel changed.
    Frame(Vec<Vec<u8>>),
    /// The frame stays open for [`Encoder::add_video`], until [`Encoder::finish_frame`].
    NeedsVideo(VideoJob),
}

struct AwaitedVideo {
    area: ScreenRect,
    parts: Vec<ScreenRect>,
    is_key: bool,
}

/// Keeps a copy of what the viewer has, and describes each capture as changes to it.
pub struct Encoder {
    /// What the viewer has, or will have once all that `motion` lists has been made exact.
    shown: Picture,
    motion: Motion,
    awaited: Option<AwaitedVideo>,
    writer: Writer,
}

impl Encoder {
    pub fn new() -> Result<Self> {
        let writer = Writer::new()?;
        Ok(Self { shown: Picture::default(), motion: Motion::default(), awaited: None, writer })
    }

    pub fn screen(&self) -> ScreenSize {
        ScreenSize { width: self.shown.area.width, height: self.shown.area.height }
    }

    pub fn encode(&mut self, patch: &ScreenPatch, terms: Option<VideoTerms>) -> Result<Encoded> {
        self.check(patch)?;
        let captured = Picture::from_patch(patch);
        if patch.screen != self.screen() {
            (self.shown, self.motion) = (Picture::unknown(patch.area), Motion::default());
            self.writer.size(patch.screen);
        }
        let Some(changed) = self.shown.changed_bounds(&captured, patch.area) else {
            return Ok(Encoded::Frame(Vec::new()));
        };
        let uncovered = self.scroll(&captured, changed);
        let Some(VideoTerms { now, quantiser, affordable_bytes }) = terms else {
            let runs = self.shown.changed_runs(&captured, changed);
            self.write_changes(&captured, &runs)?;
            return self.finish_frame().map(Encoded::Frame);
        };

        let mut changes = motion::changes_by_tile(&self.shown, &captured, changed);
        let occasion = Occasion { now, uncovered, affordable_bytes };
        let parts = motion::joined(&self.motion.take_moving(&captured, &mut changes, occasion));
        let runs = match motion::around(&changes) {
            // Whole lines of text compress best, but must not take in the video between them.
            Some(rest) if self.motion.is_exact_in(rest) => {
                if uncovered.is_none() && !parts.is_empty() {
                    self.scroll(&captured, rest);
                }
                self.shown.changed_runs(&captured, rest)
            }
            _ => motion::joined(&changes),
        };
        self.write_changes(&captured, &runs)?;
        let Some(needed) = motion::around(&parts) else {
            return self.finish_frame().map(Encoded::Frame);
        };

        for part in parts.iter().filter_map(|part| part.intersection(captured.area)) {
            self.shown.paste(&captured, part);
        }
        let (area, is_key) = self.motion.place_video(now, needed, self.shown.area);
        self.awaited = Some(AwaitedVideo { area, parts, is_key });
        let (size, planes) = (video::coded_size(area), video::to_i420(&self.shown, area));
        Ok(Encoded::NeedsVideo(VideoJob { size, is_key, quantiser, planes }))
    }

    /// False, and nothing is added, if `frame` is not what the job asked for.
    pub fn add_video(&mut self, frame: &[u8]) -> bool {
        let Some(AwaitedVideo { area, parts, is_key }) = self.awaited.take() else { return false };
        if !video::check_frame(frame, area).is_ok_and(|stands_alone| stands_alone || !is_key) {
            return false;
        }
        self.writer.video(area, parts, frame);
        true
    }

    pub fn stop_video(&mut self) {
        self.motion.stop();
    }

    /// When there may next be something to [`Encoder::refine`].
    pub fn next_still(&self) -> Option<Time> {
        self.motion.next_still()
    }

    /// A frame of about `bytes` that makes exact some of what was still at `time`.
    pub fn refine(&mut self, time: Time, bytes: usize) -> Result<Vec<Vec<u8>>> {
        let (fewest, most) = REFINEMENT_PIXELS;
        let still =
            self.motion.take_still(time, (bytes / EXACT_BYTES_PER_PIXEL).clamp(fewest, most));
        motion::joined(&still)
            .into_iter()
            .try_for_each(|area| self.writer.photograph(&self.shown, area))?;
        self.finish_frame()
    }

    /// The whole of the latest picture as one frame, or nothing before the first.
    pub fn encode_again(&mut self) -> Result<Vec<Vec<u8>>> {
        if self.shown.area.pixel_count() == 0 {
            return Ok(Vec::new());
        }
        self.motion = Motion::default();
        self.writer.pixels(&self.shown, self.shown.area)?;
        self.finish_frame()
    }

    pub fn finish_frame(&mut self) -> Result<Vec<Vec<u8>>> {
        self.writer.finish_frame()
    }

    pub fn encode_cursor(&mut self, shape: &CursorShape) -> Result<Vec<u8>> {
        self.writer.cursor(shape)
    }

    fn check(&self, patch: &ScreenPatch) -> Result<()> {
        if !patch.screen.is_supported() {
            let ScreenSize { width, height } = patch.screen;
            let message = format!(
                "A screen of {width}×{height} pixels cannot be shared. Lower its resolution to 8K or less."
            );
            return Err(Failure::new(FailureCode::LimitExceeded, message));
        }
        let is_sound = patch.screen.holds(patch.area)
            && patch.pixels.len() == patch.area.pixel_count() * 4
            && (patch.screen == self.screen() || patch.area == patch.screen.whole());
        if !is_sound {
            return Err(Failure::new(FailureCode::Internal, "A capture does not fit its screen."));
        }
        Ok(())
    }

    /// Sends a copy if one helps, and gives the rows that it uncovers. None may move what is
    /// inexact, which would then be forgotten.
    fn scroll(&mut self, captured: &Picture, changed: ScreenRect) -> Option<ScreenRect> {
        if !self.motion.is_exact_in(changed) {
            return None;
        }
        let scroll = scroll::detect(&self.shown, captured, changed)?;
        self.shown.copy_rows(scroll.area, scroll.from_y);
        self.writer.copy(scroll.area, scroll.from_y);
        Some(scroll.uncovered())
    }

    fn write_changes(&mut self, captured: &Picture, areas: &[ScreenRect]) -> Result<()> {
        areas.iter().try_for_each(|&area| {
            self.shown.paste(captured, area);
            self.writer.pixels(&self.shown, area)
        })
    }
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encoder").field("screen", &self.screen()).finish_non_exhaustive()
    }
}
