//! Decides, tile by tile, which changes go as video, and remembers what is left to make exact.

use std::collections::BTreeMap;
use std::time::Duration;

use skybridge_base::Time;

use super::picture::Picture;
use crate::ScreenRect;

const TILE: usize = 64;
/// A smaller change may be one glyph, which has too little background to be known for text.
const MIN_SIDE: u16 = 24;
/// Less than this is cheap to send exactly, whatever it shows.
const MIN_PIXELS: usize = TILE * TILE;
/// What has not changed for this long is still, and what changes sooner is in motion.
const STILLNESS: Duration = Duration::from_millis(250);
/// A photograph takes about this much without loss.
pub const EXACT_BYTES_PER_PIXEL: usize = 2;
/// A video may be mostly unused for this long before a key frame is spent on shrinking it.
const SLACK_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub struct Motion {
    /// What the viewer has only from video, by the row and column of its tile.
    inexact: BTreeMap<(usize, usize), Inexact>,
    last_moved_at: Option<Time>,
    video: Option<Video>,
}

#[derive(Debug)]
struct Inexact {
    area: ScreenRect,
    still_at: Time,
}

#[derive(Clone, Copy, Debug)]
struct Video {
    area: ScreenRect,
    well_used_at: Time,
}

/// What is known of a capture, besides its pixels.
#[derive(Clone, Copy, Debug)]
pub struct Occasion {
    pub now: Time,
    /// What a scroll has brought into view, which is new but not in motion.
    pub uncovered: Option<ScreenRect>,
    /// Sending more than this would keep the viewer waiting.
    pub affordable_bytes: usize,
}

impl Motion {
    /// Takes from `changes`, which each lie in one tile, those that should go as video. What it
    /// returns to draw also covers all that was inexact in their tiles.
    pub fn take_moving(
        &mut self,
        captured: &Picture,
        changes: &mut Vec<ScreenRect>,
        occasion: Occasion,
    ) -> Vec<ScreenRect> {
        let is_large = |area: &ScreenRect| area.width.min(area.height) >= MIN_SIDE;
        let is_seed = |area: &ScreenRect| is_large(area) && is_photographic(captured, *area);
        let seeds: Vec<_> = changes.iter().copied().filter(is_seed).collect();
        let pixels = pixels_in(&seeds);
        let Some(bounds) = around(&seeds).filter(|_| self.calls_for_video(&seeds, occasion)) else {
            return Vec::new();
        };

        // The plain parts of one film go with it. Text between two films does not.
        let is_one_film = pixels * 2 >= bounds.pixel_count();
        let with_edges = widened(bounds, MIN_SIDE.into());
        let is_moving = |area: &mut ScreenRect| {
            (is_one_film && bounds.contains(*area))
                || (with_edges.contains(*area) && is_photographic(captured, *area))
        };
        let still_at = occasion.now + STILLNESS;
        let mark = |area: ScreenRect| {
            let tile = (usize::from(area.y) / TILE, usize::from(area.x) / TILE);
            let area = self.inexact.get(&tile).map_or(area, |old| old.area.union(area));
            self.inexact.insert(tile, Inexact { area, still_at });
            area
        };
        changes.extract_if(.., is_moving).map(mark).collect()
    }

    fn calls_for_video(&mut self, seeds: &[ScreenRect], occasion: Occasion) -> bool {
        let Occasion { now, uncovered, affordable_bytes } = occasion;
        let has_moved =
            |area: &&ScreenRect| uncovered.and_then(|it| it.intersection(**area)).is_none();
        let keeps_moving = pixels_in(seeds.iter().filter(has_moved)) >= MIN_PIXELS
            && self.last_moved_at.replace(now).is_some_and(|then| now.since(then) < STILLNESS);
        keeps_moving || pixels_in(seeds) > MIN_PIXELS.max(affordable_bytes / EXACT_BYTES_PER_PIXEL)
    }

    /// The area of a video that holds `needed`, and whether it is a new one. It changes seldom,
    /// since that takes a key frame.
    pub fn place_video(
        &mut self,
        now: Time,
        needed: ScreenRect,
        screen: ScreenRect,
    ) -> (ScreenRect, bool) {
        let needed = whole_tiles(needed).intersection(screen).unwrap_or(needed);
        let old = self.video.filter(|video| now.since(video.well_used_at) < SLACK_TIME);
        let area = old.map_or(needed, |old| old.area.union(needed));
        let is_well_used = needed.pixel_count() * 2 >= area.pixel_count();
        let well_used_at = old.filter(|_| !is_well_used).map_or(now, |old| old.well_used_at);
        let previous = self.video.replace(Video { area, well_used_at });
        (area, previous.is_none_or(|previous| previous.area != area))
    }

    pub fn is_exact_in(&self, area: ScreenRect) -> bool {
        self.inexact.values().all(|inexact| inexact.area.intersection(area).is_none())
    }

    /// When something inexact will count as still, unless it changes first.
    pub fn next_still(&self) -> Option<Time> {
        self.inexact.values().map(|inexact| inexact.still_at).min()
    }

    /// About `max_pixels` of what was still at `time`. The caller sends it exactly.
    pub fn take_still(&mut self, time: Time, max_pixels: usize) -> Vec<ScreenRect> {
        let mut pixels = 0;
        let is_due = |_: &(usize, usize), inexact: &mut Inexact| {
            let is_due = inexact.still_at <= time && pixels < max_pixels;
            pixels += if is_due { inexact.area.pixel_count() } else { 0 };
            is_due
        };
        let still = self.inexact.extract_if(.., is_due).map(|(_, inexact)| inexact.area).collect();
        // A browser may close an idle decoder, so the next video starts afresh.
        self.video.take_if(|_| self.inexact.is_empty());
        still
    }

    /// The video has ended, so nothing is worth waiting for. Another starts with a key frame.
    pub fn stop(&mut self) {
        self.video = None;
        self.inexact.values_mut().for_each(|inexact| inexact.still_at = Time(0));
    }
}

/// The smallest rectangle around what differs in each tile of `area`, row by row.
pub fn changes_by_tile(old: &Picture, new: &Picture, area: ScreenRect) -> Vec<ScreenRect> {
    let tiles = whole_tiles(area);
    let row = |y| {
        let tile = move |x| ScreenRect::spanning(x..x + TILE, y..y + TILE);
        tiles.columns().step_by(TILE).map(tile)
    };
    let changed = |tile: ScreenRect| old.changed_bounds(new, tile.intersection(area)?);
    tiles.rows().step_by(TILE).flat_map(row).filter_map(changed).collect()
}

/// Makes one rectangle of each run that lines up, across and then down.
pub fn joined(areas: &[ScreenRect]) -> Vec<ScreenRect> {
    let is_beside = |left: &ScreenRect, right: &ScreenRect| {
        left.rows() == right.rows() && left.columns().end == right.columns().start
    };
    let is_above = |upper: &ScreenRect, lower: &ScreenRect| {
        upper.columns() == lower.columns() && upper.rows().end == lower.rows().start
    };
    let rows: Vec<_> = areas.chunk_by(is_beside).filter_map(around).collect();
    rows.chunk_by(is_above).filter_map(around).collect()
}

fn pixels_in<'a>(areas: impl IntoIterator<Item = &'a ScreenRect>) -> usize {
    areas.into_iter().map(|area| area.pixel_count()).sum()
}

pub fn around(areas: &[ScreenRect]) -> Option<ScreenRect> {
    areas.iter().copied().reduce(ScreenRect::union)
}

/// Text and drawings are mostly a background and one other colour, and compress well. Counting
/// colours in a sample costs far less than compressing to find out.
fn is_photographic(picture: &Picture, area: ScreenRect) -> bool {
    const SAMPLES: usize = 64;
    let mut colours: [u32; SAMPLES] = std::array::from_fn(|index| {
        // An odd stride visits every column, in an order unrelated to the rows.
        let x = (index * 27 % SAMPLES) * usize::from(area.width) / SAMPLES;
        let y = index * usize::from(area.height) / SAMPLES;
        picture.row(usize::from(area.y) + y, area.columns())[x]
    });
    colours.sort_unstable();
    let counts = colours.chunk_by(|a, b| a == b).map(<[u32]>::len);
    let (first, second) = counts.fold((0, 0), |(first, second): (usize, usize), count| {
        (first.max(count), second.max(count.min(first)))
    });
    first + second < SAMPLES * 3 / 8
}

fn whole_tiles(area: ScreenRect) -> ScreenRect {
    let outwards =
        |span: std::ops::Range<usize>| span.start / TILE * TILE..span.end.next_multiple_of(TILE);
    ScreenRect::spanning(outwards(area.columns()), outwards(area.rows()))
}

fn widened(area: ScreenRect, margin: usize) -> ScreenRect {
    let wider = |span: std::ops::Range<usize>| span.start.saturating_sub(margin)..span.end + margin;
    ScreenRect::spanning(wider(area.columns()), wider(area.rows()))
}
