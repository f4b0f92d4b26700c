//! Lays steps out, compresses them and cuts them into messages.

use std::io::Write;
use std::mem;

use skybridge_base::Result;

use super::picture::Picture;
use super::{
    COPY_STEP, MAX_PART, PHOTOGRAPH_STEP, PIXELS_STEP, VIDEO_STEP, residual, zstd_failure,
};
use crate::wire::{HostMessage, words};
use crate::{CursorShape, ScreenRect, ScreenSize};

const LEVEL: i32 = 1;
/// A kind and a rectangle.
const STEP_HEADER: usize = 9;

type Stream = zstd::stream::write::Encoder<'static, Vec<u8>>;

pub struct Writer {
    stream: Stream,
    /// Steps that are yet to be compressed.
    part: Vec<u8>,
    video_parts: Vec<ScreenRect>,
    messages: Vec<Vec<u8>>,
}

impl Writer {
    pub fn new() -> Result<Self> {
        let stream = Stream::new(Vec::new(), LEVEL).map_err(zstd_failure)?;
        Ok(Self { stream, part: Vec::new(), video_parts: Vec::new(), messages: Vec::new() })
    }

    pub fn size(&mut self, screen: ScreenSize) {
        self.messages.push(HostMessage::Size(screen).encode());
    }

    /// Comes before any other step of its frame.
    pub fn copy(&mut self, area: ScreenRect, from_y: u16) {
        self.begin_step(COPY_STEP, area);
        self.part.extend(words(&[area.x, from_y]));
    }

    pub fn pixels(&mut self, picture: &Picture, area: ScreenRect) -> Result<()> {
        self.bands(PIXELS_STEP, picture, area)
    }

    /// As exact as [`Self::pixels`], and smaller for anything but text and drawings.
    pub fn photograph(&mut self, picture: &Picture, area: ScreenRect) -> Result<()> {
        self.bands(PHOTOGRAPH_STEP, picture, area)
    }

    /// Cuts `area` into bands that each fit a part.
    fn bands(&mut self, kind: u8, picture: &Picture, area: ScreenRect) -> Result<()> {
        let band_height = (MAX_PART - STEP_HEADER) / (usize::from(area.width) * 3);
        for top in area.rows().step_by(band_height) {
            let bottom = area.rows().end.min(top + band_height);
            let band = ScreenRect::spanning(area.columns(), top..bottom);
            self.make_room(STEP_HEADER + band.pixel_count() * 3)?;
            self.begin_step(kind, band);
            let start = self.part.len();
            picture.write_columns(band, &mut self.part);
            if kind == PHOTOGRAPH_STEP {
                residual::subtract(&mut self.part[start..]);
            }
        }
        Ok(())
    }

    /// VP8 is compressed already, so it stays out of the stream.
    pub fn video(&mut self, area: ScreenRect, parts: Vec<ScreenRect>, frame: &[u8]) {
        let pieces = frame.chunks(MAX_PART).map(|data| HostMessage::Video { area, data }.encode());
        self.messages.extend(pieces);
        self.video_parts = parts;
    }

    pub fn finish_frame(&mut self) -> Result<Vec<Vec<u8>>> {
        for area in mem::take(&mut self.video_parts) {
            self.make_room(STEP_HEADER)?;
            self.begin_step(VIDEO_STEP, area);
        }
        self.compress_part(true)?;
        Ok(mem::take(&mut self.messages))
    }

    /// Terminals swap cursors at every key. In the shared stream a repeat costs a few bytes.
    pub fn cursor(&mut self, shape: &CursorShape) -> Result<Vec<u8>> {
        let compressed = &compress(&mut self.stream, &shape.pixels)?;
        Ok(HostMessage::Cursor { size: shape.size, hotspot: shape.hotspot, compressed }.encode())
    }

    fn make_room(&mut self, len: usize) -> Result<()> {
        if self.part.len() + len > MAX_PART { self.compress_part(false) } else { Ok(()) }
    }

    fn begin_step(&mut self, kind: u8, area: ScreenRect) {
        self.part.push(kind);
        self.part.extend(words(&[area.x, area.y, area.width, area.height]));
    }

    fn compress_part(&mut self, is_last: bool) -> Result<()> {
        let compressed = &compress(&mut self.stream, &self.part)?;
        self.messages.push(HostMessage::FramePart { compressed, is_last }.encode());
        self.part.clear();
        Ok(())
    }
}

fn compress(stream: &mut Stream, bytes: &[u8]) -> Result<Vec<u8>> {
    stream.write_all(bytes).and_then(|()| stream.flush()).map_err(zstd_failure)?;
    Ok(mem::take(stream.get_mut()))
}
