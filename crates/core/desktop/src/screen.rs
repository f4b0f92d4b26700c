//! Sizes, areas and images, with the limits that both ends hold them to.

use std::fmt;
use std::ops::Range;

use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};

/// The longest side that browsers allow a canvas.
const MAX_SIDE: u16 = 16_384;
/// Enough for an 8K display.
const MAX_PIXELS: usize = 1 << 25;
const MAX_CURSOR_SIDE: u16 = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct ScreenSize {
    #[n(0)]
    pub width: u16,
    #[n(1)]
    pub height: u16,
}

impl ScreenSize {
    pub fn is_supported(self) -> bool {
        self.width.max(self.height) <= MAX_SIDE && (1..=MAX_PIXELS).contains(&self.pixel_count())
    }

    pub fn whole(self) -> ScreenRect {
        ScreenRect { x: 0, y: 0, width: self.width, height: self.height }
    }

    pub(crate) fn pixel_count(self) -> usize {
        self.whole().pixel_count()
    }

    /// Whether `area` has any pixels, and all of them are on this screen.
    pub(crate) fn holds(self, area: ScreenRect) -> bool {
        area.pixel_count() > 0
            && area.columns().end <= self.width.into()
            && area.rows().end <= self.height.into()
    }

    pub(crate) fn clamp(self, point: ScreenPoint) -> ScreenPoint {
        ScreenPoint {
            x: point.x.min(self.width.saturating_sub(1)),
            y: point.y.min(self.height.saturating_sub(1)),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct ScreenPoint {
    pub x: u16,
    pub y: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct ScreenRect {
    #[n(0)]
    pub x: u16,
    #[n(1)]
    pub y: u16,
    #[n(2)]
    pub width: u16,
    #[n(3)]
    pub height: u16,
}

impl ScreenRect {
    /// Both ranges lie within a screen, so they fit the fields.
    pub(crate) fn spanning(columns: Range<usize>, rows: Range<usize>) -> Self {
        Self {
            x: columns.start as u16,
            y: rows.start as u16,
            width: columns.len() as u16,
            height: rows.len() as u16,
        }
    }

    pub fn columns(self) -> Range<usize> {
        self.x.into()..usize::from(self.x) + usize::from(self.width)
    }

    pub fn rows(self) -> Range<usize> {
        self.y.into()..usize::from(self.y) + usize::from(self.height)
    }

    pub fn pixel_count(self) -> usize {
        usize::from(self.width) * usize::from(self.height)
    }

    /// The smallest rectangle around both.
    pub fn union(self, other: Self) -> Self {
        let around = |a: Range<usize>, b: Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        Self::spanning(around(self.columns(), other.columns()), around(self.rows(), other.rows()))
    }

    pub fn contains(self, other: Self) -> bool {
        self.intersection(other) == Some(other)
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let shared = |a: Range<usize>, b: Range<usize>| a.start.max(b.start)..a.end.min(b.end);
        let columns = shared(self.columns(), other.columns());
        let area = Self::spanning(columns, shared(self.rows(), other.rows()));
        (area.pixel_count() > 0).then_some(area)
    }
}

/// The order of a captured pixel's four bytes. The last is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum PixelOrder {
    Bgrx,
    Rgbx,
}

/// A capture of the part of the screen that may have changed. The first one, and the first after
/// a change of size, covers the whole screen.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct ScreenPatch {
    pub screen: ScreenSize,
    pub area: ScreenRect,
    pub order: PixelOrder,
    /// The rows of `area`, with no padding.
    #[serde(with = "serde_bytes")]
    #[cfg_attr(feature = "typescript", tsify(type = "Uint8Array"))]
    pub pixels: Vec<u8>,
}

impl fmt::Debug for ScreenPatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScreenPatch").field("area", &self.area).finish_non_exhaustive()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct CursorShape {
    pub size: ScreenSize,
    pub hotspot: ScreenPoint,
    /// Rows of RGBA, not premultiplied.
    #[serde(with = "serde_bytes")]
    #[cfg_attr(feature = "typescript", tsify(type = "Uint8Array"))]
    pub pixels: Vec<u8>,
}

impl CursorShape {
    pub(crate) fn is_valid(&self) -> bool {
        self.size.width.max(self.size.height) <= MAX_CURSOR_SIDE
            && self.hotspot.x < self.size.width
            && self.hotspot.y < self.size.height
            && self.pixels.len() == self.size.pixel_count() * 4
    }
}
