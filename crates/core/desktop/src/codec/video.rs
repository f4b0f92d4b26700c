//! What goes into a VP8 encoder, and what must be true of its output. The codec itself is the
//! platform's: libvpx, or WebCodecs.

use std::fmt;

use serde::Serialize;
use skybridge_base::{Failure, Reader, Result};

use super::picture::Picture;
use crate::{ScreenRect, ScreenSize};

const MAX_SIDE: u16 = 4096;
/// Enough for a 4K display.
const MAX_PIXELS: usize = 1 << 23;
pub const MAX_VIDEO_BYTES: usize = 8 * 1024 * 1024;
/// RFC 6386, section 9.1.
const START_CODE: [u8; 3] = [0x9d, 0x01, 0x2a];

/// One picture to encode as one VP8 frame, following on from the last job.
#[derive(Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct VideoJob {
    /// Both sides are even. It changes only with a key frame.
    pub size: ScreenSize,
    pub is_key: bool,
    /// From 0, the finest, to 63.
    pub quantiser: u8,
    /// I420 with no padding: BT.601, limited range.
    #[serde(with = "serde_bytes")]
    #[cfg_attr(feature = "typescript", tsify(type = "Uint8Array"))]
    pub planes: Vec<u8>,
}

impl fmt::Debug for VideoJob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VideoJob").field("size", &self.size).finish_non_exhaustive()
    }
}

/// How many pixels of `area`, each way, one pixel of its video stands for.
pub fn scale_of(area: ScreenRect) -> u8 {
    let fits = |scale: &u8| {
        let size = shrunk(area, *scale);
        size.width.max(size.height) <= MAX_SIDE && size.pixel_count() <= MAX_PIXELS
    };
    [1, 2].into_iter().find(fits).unwrap_or(4)
}

pub fn coded_size(area: ScreenRect) -> ScreenSize {
    shrunk(area, scale_of(area))
}

fn shrunk(area: ScreenRect, scale: u8) -> ScreenSize {
    let side = |length: u16| length.div_ceil(scale.into()).next_multiple_of(2);
    ScreenSize { width: side(area.width), height: side(area.height) }
}

/// Whether `frame` is a key frame. It must yield a picture, and one of the size that `area` calls
/// for, so that a decoder allocates no more than that.
pub fn check_frame(frame: &[u8], area: ScreenRect) -> Result<bool> {
    let mut reader = Reader::new("video frame", frame);
    let [tag, ..] = reader.array::<3>()?;
    let (is_key, is_shown) = (tag & 1 == 0, tag & 0x10 != 0);
    if !is_shown || frame.len() > MAX_VIDEO_BYTES || (is_key && reader.array()? != START_CODE) {
        return Err(reader.malformed());
    }
    if is_key && (ScreenSize { width: reader.u16()?, height: reader.u16()? }) != coded_size(area) {
        return Err(Failure::violation("a video of another size than its area"));
    }
    Ok(is_key)
}

pub fn to_i420(picture: &Picture, area: ScreenRect) -> Vec<u8> {
    let (size, scale) = (coded_size(area), usize::from(scale_of(area)));
    let (width, pixels) = (usize::from(size.width), size.pixel_count());
    let mut planes = vec![0; pixels * 3 / 2];
    let (luma, chroma) = planes.split_at_mut(pixels);
    let (blue, red) = chroma.split_at_mut(pixels / 4);
    let chroma_rows = blue.chunks_exact_mut(width / 2).zip(red.chunks_exact_mut(width / 2));

    let (mut upper, mut lower) = (vec![0; width], vec![0; width]);
    for (pair, (luma, (blue, red))) in luma.chunks_exact_mut(width * 2).zip(chroma_rows).enumerate()
    {
        read_row(picture, area, scale, pair * 2, &mut upper);
        read_row(picture, area, scale, pair * 2 + 1, &mut lower);
        let (upper_luma, lower_luma) = luma.split_at_mut(width);
        write_luma(&upper, upper_luma);
        write_luma(&lower, lower_luma);
        write_chroma(&upper, &lower, blue, red);
    }
    planes
}

/// One row of the video. Padding repeats the last row and column, so it cannot tint them.
fn read_row(picture: &Picture, area: ScreenRect, scale: usize, y: usize, output: &mut [u32]) {
    let source = |offset: usize| {
        let y = (area.rows().start + y * scale + offset).min(area.rows().end - 1);
        picture.row(y, area.columns())
    };
    let last = usize::from(area.width) - 1;
    if scale == 1 {
        let row = source(0);
        output[..=last].copy_from_slice(row);
        output[last..].fill(row[last]);
        return;
    }
    let rows: Vec<_> = (0..scale).map(source).collect();
    for (x, pixel) in output.iter_mut().enumerate() {
        let columns = x * scale..(x + 1) * scale;
        let block = rows.iter().flat_map(|row| columns.clone().map(|x| row[x.min(last)]));
        let [red, green, blue] = channel_sums(block).map(|sum| sum / (scale * scale) as u32);
        *pixel = red | green << 8 | blue << 16;
    }
}

/// Red and blue are added at once, each in a half of one word.
fn channel_sums(pixels: impl IntoIterator<Item = u32>) -> [u32; 3] {
    let add = |(outer, green), pixel: u32| (outer + (pixel & 0xff_00ff), green + (pixel & 0xff00));
    let (outer, green): (u32, u32) = pixels.into_iter().fold((0, 0), add);
    [outer & 0xffff, green >> 8, outer >> 16]
}

fn write_luma(pixels: &[u32], luma: &mut [u8]) {
    for (luma, pixel) in luma.iter_mut().zip(pixels) {
        let channel = |shift: u32| (pixel >> shift & 0xff) as u16;
        *luma = ((66 * channel(0) + 129 * channel(8) + 25 * channel(16) + 0x1080) >> 8) as u8;
    }
}

fn write_chroma(upper: &[u32], lower: &[u32], blue: &mut [u8], red: &mut [u8]) {
    let blocks = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
    for ((blue, red), (upper, lower)) in blue.iter_mut().zip(red).zip(blocks) {
        let [r, g, b] = channel_sums([upper[0], upper[1], lower[0], lower[1]]);
        *blue = ((0x2_0200 + 112 * b - 38 * r - 74 * g) >> 10) as u8;
        *red = ((0x2_0200 + 112 * r - 94 * g - 18 * b) >> 10) as u8;
    }
}
