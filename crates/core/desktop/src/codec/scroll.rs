//! Finds vertical scrolling by matching hashes of rows. A wrong guess costs only bytes, because
//! the encoder compares pixels again after the copy.

use std::collections::{BTreeMap, HashMap};

use super::picture::Picture;
use crate::ScreenRect;

/// Rows are hashed in strips, so that a scroll bar or a fixed margin spoils only its own.
const STRIPS: usize = 4;
/// Smaller changes, such as a typed character, are not worth the search.
const MIN_SIDE: u16 = 32;

type RowHashes = [u64; STRIPS];

#[derive(Clone, Copy, Debug)]
pub struct Scroll {
    pub area: ScreenRect,
    pub from_y: u16,
}

impl Scroll {
    /// The rows that it brings into view.
    pub fn uncovered(self) -> ScreenRect {
        let (rows, from) = (self.area.rows(), usize::from(self.from_y));
        let rows = if from > rows.start { rows.end..from + rows.len() } else { from..rows.start };
        ScreenRect::spanning(self.area.columns(), rows)
    }
}

/// The copy within `changed` that brings `old` closest to `new`, if any helps.
pub fn detect(old: &Picture, new: &Picture, changed: ScreenRect) -> Option<Scroll> {
    if changed.width.min(changed.height) < MIN_SIDE {
        return None;
    }
    let (old, new) = (hash_rows(old, changed), hash_rows(new, changed));
    let shift = likeliest_shift(&old, &new)?;

    // For each row: how many more of its strips are right if it is copied.
    let gains: Vec<isize> = (0..new.len())
        .map(|row| match row.checked_add_signed(shift).and_then(|source| old.get(source)) {
            Some(source) => matches(source, &new[row]) - matches(&old[row], &new[row]),
            None => 0,
        })
        .collect();
    let first = gains.iter().position(|gain| *gain > 0)?;
    let last = gains.iter().rposition(|gain| *gain > 0)?;
    if gains[first..=last].iter().sum::<isize>() <= 0 {
        return None;
    }

    let top = usize::from(changed.y);
    let area = ScreenRect::spanning(changed.columns(), top + first..top + last + 1);
    let from_y = (top + first).checked_add_signed(shift)?.try_into().ok()?;
    Some(Scroll { area, from_y })
}

/// Every changed strip votes for the distance to where it was. Strips that recur, such as blank
/// ones, could have come from anywhere and do not vote.
fn likeliest_shift(old: &[RowHashes], new: &[RowHashes]) -> Option<isize> {
    let mut votes = BTreeMap::<isize, usize>::new();
    for strip in 0..STRIPS {
        let mut sole_rows = HashMap::with_capacity(old.len());
        for (row, hashes) in old.iter().enumerate() {
            sole_rows.entry(hashes[strip]).and_modify(|sole| *sole = None).or_insert(Some(row));
        }
        for (row, hashes) in new.iter().enumerate() {
            if let Some(&Some(source)) = sole_rows.get(&hashes[strip])
                && source != row
            {
                *votes.entry(source.cast_signed() - row.cast_signed()).or_default() += 1;
            }
        }
    }
    votes.into_iter().max_by_key(|(_, count)| *count).map(|(shift, _)| shift)
}

fn matches(a: &RowHashes, b: &RowHashes) -> isize {
    a.iter().zip(b).map(|(a, b)| isize::from(a == b)).sum()
}

fn hash_rows(picture: &Picture, area: ScreenRect) -> Vec<RowHashes> {
    let strip_width = usize::from(area.width).div_ceil(STRIPS);
    let hash_row = |y| {
        let mut strips = picture.row(y, area.columns()).chunks(strip_width);
        std::array::from_fn(|_| strips.next().map_or(0, hash))
    };
    area.rows().map(hash_row).collect()
}

fn hash(pixels: &[u32]) -> u64 {
    let mix =
        |state: u64, word: u64| (state.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (pairs, rest) = pixels.as_chunks::<2>();
    let words = pairs.iter().map(|&[low, high]| u64::from(low) | u64::from(high) << 32);
    words.chain(rest.iter().map(|&pixel| pixel.into())).fold(1, mix)
}
