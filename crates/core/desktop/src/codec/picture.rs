use std::ops::Range;

use crate::{PixelOrder, ScreenPatch, ScreenRect};

const TALLEST_TEXT: u16 = 32;

/// The pixels of one area, addressed in screen coordinates. Each is red, green, blue and zero,
/// from the lowest byte up.
#[derive(Default)]
pub struct Picture {
    pub area: ScreenRect,
    pixels: Vec<u32>,
}

impl Picture {
    pub fn from_patch(patch: &ScreenPatch) -> Self {
        let captured = patch.pixels.as_chunks::<4>().0.iter().copied();
        let pixels = match patch.order {
            PixelOrder::Bgrx => captured.map(|bytes| u32::from_be_bytes(bytes) >> 8).collect(),
            PixelOrder::Rgbx => {
                captured.map(|bytes| u32::from_le_bytes(bytes) & 0xff_ffff).collect()
            }
        };
        Self { area: patch.area, pixels }
    }

    /// One that differs from any capture in every pixel.
    pub fn unknown(area: ScreenRect) -> Self {
        Self { area, pixels: vec![u32::MAX; area.pixel_count()] }
    }

    pub fn row(&self, y: usize, columns: Range<usize>) -> &[u32] {
        &self.pixels[self.span(y, columns)]
    }

    fn span(&self, y: usize, columns: Range<usize>) -> Range<usize> {
        let row_start = (y - usize::from(self.area.y)) * usize::from(self.area.width);
        let start = row_start + columns.start - usize::from(self.area.x);
        start..start + columns.len()
    }

    /// Rectangles around the rows of `area` in which `other` differs. A line of text comes out as
    /// one, so that its glyphs stay whole, and a scroll bar apart from the lines that it touches.
    pub fn changed_runs(&self, other: &Picture, area: ScreenRect) -> Vec<ScreenRect> {
        let rows: Vec<_> = self.changed_rows(other, area).collect();
        let blocks = join_adjacent(&rows, |upper, lower| upper.columns() == lower.columns());
        join_adjacent(&blocks, |upper, lower| upper.height.max(lower.height) <= TALLEST_TEXT)
    }

    pub fn changed_bounds(&self, other: &Picture, area: ScreenRect) -> Option<ScreenRect> {
        let mut rows = self.changed_rows(other, area);
        let mut bounds = rows.next()?;
        // Rows in between can only widen it, which in a moving picture is seldom left to do.
        bounds = rows.next_back().map_or(bounds, |last| bounds.union(last));
        while bounds.width < area.width
            && let Some(row) = rows.next()
        {
            bounds = bounds.union(row);
        }
        Some(bounds)
    }

    fn changed_rows(
        &self,
        other: &Picture,
        area: ScreenRect,
    ) -> impl DoubleEndedIterator<Item = ScreenRect> {
        let left = usize::from(area.x);
        area.rows().filter_map(move |y| {
            let span = differing_span(self.row(y, area.columns()), other.row(y, area.columns()))?;
            Some(ScreenRect::spanning(left + span.start..left + span.end, y..y + 1))
        })
    }

    pub fn paste(&mut self, other: &Picture, area: ScreenRect) {
        for y in area.rows() {
            let span = self.span(y, area.columns());
            self.pixels[span].copy_from_slice(other.row(y, area.columns()));
        }
    }

    /// Fills `area` from the same columns of the rows that start at `from_y`.
    pub fn copy_rows(&mut self, area: ScreenRect, from_y: u16) {
        let height = usize::from(area.height);
        for step in 0..height {
            // Where the two overlap, read each row before it is overwritten.
            let offset = if from_y > area.y { step } else { height - 1 - step };
            let source = self.span(usize::from(from_y) + offset, area.columns());
            let target = self.span(usize::from(area.y) + offset, area.columns());
            self.pixels.copy_within(source, target.start);
        }
    }

    /// Appends `area` as RGB, one column after another.
    pub fn write_columns(&self, area: ScreenRect, output: &mut Vec<u8>) {
        let start = output.len();
        output.resize(start + area.pixel_count() * 3, 0);
        let (triples, _) = output[start..].as_chunks_mut::<3>();
        for (offset, y) in area.rows().enumerate() {
            let slots = triples[offset..].iter_mut().step_by(area.height.into());
            for (slot, pixel) in slots.zip(self.row(y, area.columns())) {
                let [red, green, blue, _] = pixel.to_le_bytes();
                *slot = [red, green, blue];
            }
        }
    }
}

fn join_adjacent(
    areas: &[ScreenRect],
    belong_together: impl Fn(ScreenRect, ScreenRect) -> bool,
) -> Vec<ScreenRect> {
    areas
        .chunk_by(|&upper, &lower| {
            upper.rows().end == lower.rows().start && belong_together(upper, lower)
        })
        .filter_map(|group| group.iter().copied().reduce(ScreenRect::union))
        .collect()
}

fn differing_span(old: &[u32], new: &[u32]) -> Option<Range<usize>> {
    // Most rows are equal, and comparing slices whole is far quicker than searching them.
    if old == new {
        return None;
    }
    let differs = |(old, new): (&u32, &u32)| old != new;
    let first = old.iter().zip(new).position(differs)?;
    let last = old.iter().zip(new).rposition(differs)?;
    Some(first..last + 1)
}
