//! The screen codec. A frame is a list of steps, each a copy within the screen or a rectangle
//! of new pixels, and all frames share one zstd stream. Pixels are laid out column by column,
//! which makes a glyph one contiguous string that zstd finds again wherever it recurs.
//! Photographic areas in motion go as VP8 instead, and as pixels once they are still.

mod decoder;
mod encoder;
mod motion;
mod picture;
mod residual;
mod scroll;
mod video;
mod writer;

use serde::Serialize;
use skybridge_base::{Failure, FailureCode};

pub use decoder::Decoder;
pub use encoder::{Encoded, Encoder, VideoTerms};
pub use video::VideoJob;

use crate::{ScreenPoint, ScreenRect};

const COPY_STEP: u8 = 0;
const PIXELS_STEP: u8 = 1;
const VIDEO_STEP: u8 = 2;
const PHOTOGRAPH_STEP: u8 = 3;

/// The most that one message expands to. Even noise of this size fits a message.
const MAX_PART: usize = 512 * 1024;
const MAX_STEPS_PER_FRAME: usize = 16_384;
/// How many times over one frame's steps may cover the screen.
const MAX_COVERAGE: usize = 2;
/// 8 MiB.
const MAX_WINDOW_LOG: u32 = 23;

/// One thing to draw. Areas always lie within the screen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum PaintStep {
    /// Fill `area` with what was at `from` before this step. The two may overlap.
    Copy { area: ScreenRect, from: ScreenPoint },
    Pixels {
        area: ScreenRect,
        /// Rows of opaque RGBA.
        #[serde(with = "serde_bytes")]
        #[cfg_attr(feature = "typescript", tsify(type = "Uint8Array"))]
        pixels: Vec<u8>,
    },
    /// Decode one VP8 frame, lay it at the corner of `area`, enlarged `scale` times, and draw only
    /// what falls within `parts`. It is the last step of its frame.
    Video {
        area: ScreenRect,
        scale: u8,
        parts: Vec<ScreenRect>,
        is_key: bool,
        #[serde(with = "serde_bytes")]
        #[cfg_attr(feature = "typescript", tsify(type = "Uint8Array"))]
        data: Vec<u8>,
    },
}

fn zstd_failure(error: std::io::Error) -> Failure {
    Failure::new(FailureCode::Internal, format!("The screen codec failed: {error}."))
}
