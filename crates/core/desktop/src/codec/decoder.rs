use std::{fmt, mem};

use skybridge_base::{Failure, Reader, Result};
use zstd::stream::raw::{self, DParameter, InBuffer, Operation, OutBuffer};

use super::video::{self, MAX_VIDEO_BYTES};
use super::{
    COPY_STEP, MAX_COVERAGE, MAX_PART, MAX_STEPS_PER_FRAME, MAX_WINDOW_LOG, PHOTOGRAPH_STEP,
    PIXELS_STEP, PaintStep, VIDEO_STEP, residual, zstd_failure,
};
use crate::wire::{read_point, read_rect};
use crate::{CursorShape, ScreenPoint, ScreenRect, ScreenSize};

/// Turns untrusted frames into drawing steps. It keeps no picture: the viewer's canvas is that.
pub struct Decoder {
    screen: ScreenSize,
    stream: raw::Decoder<'static>,
    /// One byte longer than a part may be, to notice one that is.
    expanded: Vec<u8>,
    steps: Vec<PaintStep>,
    video: Option<Video>,
    /// The area of the last key frame.
    video_area: Option<ScreenRect>,
    step_count: usize,
    pixels_covered: usize,
}

/// What has come of this frame's video.
struct Video {
    area: ScreenRect,
    parts: Vec<ScreenRect>,
    data: Vec<u8>,
}

impl Decoder {
    pub fn new() -> Result<Self> {
        let mut stream = raw::Decoder::new().map_err(zstd_failure)?;
        stream.set_parameter(DParameter::WindowLogMax(MAX_WINDOW_LOG)).map_err(zstd_failure)?;
        Ok(Self {
            screen: ScreenSize::default(),
            stream,
            expanded: vec![0; MAX_PART + 1],
            steps: Vec::new(),
            video: None,
            video_area: None,
            step_count: 0,
            pixels_covered: 0,
        })
    }

    pub fn resize(&mut self, screen: ScreenSize) -> Result<()> {
        if !screen.is_supported() {
            let ScreenSize { width, height } = screen;
            return Err(Failure::violation(format_args!("a screen of {width}×{height} pixels")));
        }
        if self.step_count > 0 || self.video.is_some() {
            return Err(Failure::violation("a new screen size in the middle of a frame"));
        }
        self.screen = screen;
        Ok(())
    }

    pub fn add_part(&mut self, compressed: &[u8]) -> Result<()> {
        let len = self.expand(compressed)?;
        let mut reader = Reader::new("frame", &self.expanded[..len]);
        while !reader.is_empty() {
            let kind = reader.u8()?;
            let area = on_screen(self.screen, read_rect(&mut reader)?)?;
            self.pixels_covered += area.pixel_count();
            self.step_count += 1;
            if self.step_count > MAX_STEPS_PER_FRAME
                || self.pixels_covered > MAX_COVERAGE * self.screen.pixel_count()
            {
                return Err(Failure::violation("a frame that draws too much"));
            }
            if kind == VIDEO_STEP {
                let video = self.video.as_mut().filter(|video| video.area.contains(area));
                let video = video.ok_or_else(|| Failure::violation("an area outside its video"))?;
                video.parts.push(area);
                continue;
            }
            self.steps.push(match kind {
                COPY_STEP => {
                    let from = read_point(&mut reader)?;
                    on_screen(self.screen, ScreenRect { x: from.x, y: from.y, ..area })?;
                    PaintStep::Copy { area, from }
                }
                PIXELS_STEP => {
                    let columns = reader.take(area.pixel_count() * 3)?;
                    PaintStep::Pixels { area, pixels: columns_to_rgba(columns, area) }
                }
                PHOTOGRAPH_STEP => {
                    let columns = residual::restore(reader.take(area.pixel_count() * 3)?);
                    PaintStep::Pixels { area, pixels: columns_to_rgba(&columns, area) }
                }
                _ => return Err(reader.malformed()),
            });
        }
        Ok(())
    }

    pub fn add_video(&mut self, area: ScreenRect, data: &[u8]) -> Result<()> {
        let area = on_screen(self.screen, area)?;
        let video = self.video.get_or_insert(Video { area, parts: Vec::new(), data: Vec::new() });
        if video.area != area {
            return Err(Failure::violation("two videos in one frame"));
        }
        if video.data.len() + data.len() > MAX_VIDEO_BYTES {
            return Err(Failure::violation("an oversized video frame"));
        }
        video.data.extend_from_slice(data);
        Ok(())
    }

    pub fn finish_frame(&mut self) -> Result<Vec<PaintStep>> {
        (self.step_count, self.pixels_covered) = (0, 0);
        if let Some(Video { area, parts, data }) = self.video.take() {
            let is_key = video::check_frame(&data, area)?;
            if self.video_area.replace(area) != Some(area) && !is_key {
                return Err(Failure::violation("a video that starts without a key frame"));
            }
            let scale = video::scale_of(area);
            self.steps.push(PaintStep::Video { area, scale, parts, is_key, data });
        }
        Ok(mem::take(&mut self.steps))
    }

    pub fn cursor(
        &mut self,
        size: ScreenSize,
        hotspot: ScreenPoint,
        compressed: &[u8],
    ) -> Result<CursorShape> {
        let len = self.expand(compressed)?;
        let shape = CursorShape { size, hotspot, pixels: self.expanded[..len].to_vec() };
        if shape.is_valid() { Ok(shape) } else { Err(Failure::violation("a malformed cursor")) }
    }

    fn expand(&mut self, compressed: &[u8]) -> Result<usize> {
        let mut input = InBuffer::around(compressed);
        let mut output = OutBuffer::around(self.expanded.as_mut_slice());
        while input.pos() < compressed.len() {
            self.stream
                .run(&mut input, &mut output)
                .map_err(|_| Failure::violation("an image that does not decompress"))?;
            if output.pos() > MAX_PART {
                return Err(Failure::violation("an image that expands beyond its limit"));
            }
        }
        Ok(output.pos())
    }
}

fn on_screen(screen: ScreenSize, area: ScreenRect) -> Result<ScreenRect> {
    if screen.holds(area) {
        Ok(area)
    } else {
        Err(Failure::violation("an area outside the screen"))
    }
}

fn columns_to_rgba(columns: &[u8], area: ScreenRect) -> Vec<u8> {
    let (triples, _) = columns.as_chunks::<3>();
    let mut rows = vec![[0; 4]; area.pixel_count()];
    for (offset, row) in rows.chunks_exact_mut(area.width.into()).enumerate() {
        let sources = triples[offset..].iter().step_by(area.height.into());
        for (pixel, &[red, green, blue]) in row.iter_mut().zip(sources) {
            *pixel = [red, green, blue, u8::MAX];
        }
    }
    rows.into_flattened()
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder").field("screen", &self.screen).finish_non_exhaustive()
    }
}
