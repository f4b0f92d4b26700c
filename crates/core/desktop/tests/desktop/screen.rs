use std::time::Duration;

use proptest::prelude::*;
use skybridge_base::Service;
use skybridge_desktop::*;

use crate::pair::{Image, Pair, seeded};

#[derive(Clone, Debug)]
enum Change {
    Scribble(ScreenRect, u64),
    Fill(ScreenRect, [u8; 3]),
    Scroll(ScreenRect, i8),
    Resize(u16, u16),
}

fn change() -> impl Strategy<Value = Change> {
    let area = (0..40u16, 0..40u16, 1..120u16, 1..120u16)
        .prop_map(|(x, y, width, height)| ScreenRect { x, y, width, height });
    prop_oneof![
        3 => (area.clone(), any::<u64>()).prop_map(|(area, seed)| Change::Scribble(area, seed)),
        2 => (area.clone(), any::<[u8; 3]>()).prop_map(|(area, rgb)| Change::Fill(area, rgb)),
        4 => (area, -20..20i8).prop_map(|(area, rows)| Change::Scroll(area, rows)),
        1 => (1..130u16, 1..130u16).prop_map(|(width, height)| Change::Resize(width, height)),
    ]
}

/// Returns the area that may have changed.
fn apply(image: &mut Image, change: &Change) -> Option<ScreenRect> {
    let area = match *change {
        Change::Scribble(area, _) | Change::Fill(area, _) | Change::Scroll(area, _) => {
            area.intersection(image.size.whole())?
        }
        Change::Resize(width, height) => ScreenSize { width, height }.whole(),
    };
    match *change {
        Change::Scribble(_, seed) => image.scribble(area, seed),
        Change::Fill(_, [r, g, b]) => image.write(area, std::iter::repeat([r, g, b, 255])),
        Change::Scroll(_, rows) => {
            let mut pixels = image.read(area);
            let rows = i32::from(rows).rem_euclid(area.height.into());
            pixels.rotate_left(rows as usize * usize::from(area.width));
            image.write(area, pixels);
        }
        Change::Resize(width, height) => *image = Image::new(width, height),
    }
    Some(area)
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_sequence_of_frames_arrives_exactly(changes in prop::collection::vec(change(), 1..16)) {
        let mut pair = Pair::sharing();
        let mut image = Image::new(100, 80);
        for change in &changes {
            if let Some(area) = apply(&mut image, change) {
                pair.tell_host(image.capture(area));
                prop_assert!(pair.canvas == image, "after {change:?}");
            }
        }
    }
}

#[test]
fn noise_larger_than_a_message_arrives_in_parts() {
    for (width, height) in [(1365, 767), (16_384, 23), (1, 16_384)] {
        let mut pair = Pair::sharing();
        let mut image = Image::new(width, height);
        image.scribble(image.size.whole(), 1);
        pair.show(&image);
        assert!(pair.canvas == image, "{width}×{height}");
    }
}

#[test]
fn a_window_that_scrolls_beside_a_scroll_bar_costs_only_its_new_rows() {
    let window = ScreenRect { x: 50, y: 40, width: 400, height: 300 };
    let scroll_bar = ScreenRect { x: 450, width: 2, ..window };
    for rows in [3, -3] {
        let mut pair = Pair::sharing();
        let mut image = Image::new(640, 400);
        image.scribble(image.size.whole(), 1);
        pair.show(&image);

        apply(&mut image, &Change::Scroll(window, rows));
        image.scribble(scroll_bar, 2);
        let cost = pair.show(&image);

        assert!(pair.canvas == image);
        let new_pixels = 3 * 402 + scroll_bar.pixel_count();
        assert!(cost < new_pixels * 3 + 100, "{cost} bytes");
    }
}

#[test]
fn a_glyph_seen_before_costs_a_few_bytes_and_an_idle_screen_none() {
    let mut pair = Pair::sharing();
    let mut image = Image::new(100, 80);
    let costs = [0, 10].map(|x| {
        image.scribble(ScreenRect { x, y: 5, width: 9, height: 18 }, 1);
        pair.show(&image)
    });
    assert!(costs[0] > 9 * 18 * 3 && costs[1] < 40, "{costs:?}");
    assert_eq!(pair.show(&image), 0);
    assert_eq!(pair.host.deadline(), None);
}

#[test]
fn a_refresh_restores_a_lost_canvas() {
    let mut pair = Pair::sharing();
    let mut image = Image::new(100, 80);
    image.scribble(image.size.whole(), 1);
    pair.show(&image);
    pair.canvas = Image::new(100, 80);
    pair.tell_viewer(ViewerInput::Refresh);
    assert!(pair.canvas == image);
}

/// How many frames the host takes while the viewer is silent, after it has measured the link.
fn frames_in_flight(round_trip: Duration, changed: ScreenRect) -> u64 {
    let mut pair = Pair::sharing();
    let mut image = Image::new(400, 400);
    pair.host.handle(pair.now, image.capture(image.size.whole())).unwrap();
    pair.now = pair.now + round_trip;
    pair.settle().unwrap();

    let mut frames = 0;
    while pair.host_outputs.drain(..).any(|output| output == HostOutput::WantFrame) {
        frames += 1;
        image.scribble(changed, frames);
        pair.host.handle(pair.now, image.capture(changed)).unwrap();
        pair.advance_host().unwrap();
    }
    frames
}

#[test]
fn the_window_grows_with_the_round_trip_but_not_for_heavy_frames() {
    let light = ScreenRect { x: 0, y: 0, width: 8, height: 8 };
    let heavy = ScreenRect { width: 400, height: 400, ..light };
    assert_eq!(frames_in_flight(Duration::from_millis(1), light), 2);
    assert_eq!(frames_in_flight(Duration::from_millis(100), light), 8);
    assert_eq!(frames_in_flight(Duration::from_secs(20), light), 16);
    assert_eq!(frames_in_flight(Duration::from_millis(100), heavy), 1);
}

#[test]
fn only_the_latest_cursor_follows_a_stall() {
    let shape = |grey| CursorShape {
        size: ScreenSize { width: 2, height: 3 },
        hotspot: ScreenPoint { x: 1, y: 2 },
        pixels: vec![grey; 24],
    };
    let mut pair = Pair::sharing();
    pair.viewer_outputs.clear();
    pair.host_link.is_full = true;
    pair.tell_host(HostInput::Cursor { shape: shape(1) });
    pair.tell_host(HostInput::Cursor { shape: shape(2) });
    pair.host_link.is_full = false;
    pair.settle().unwrap();
    assert_eq!(pair.viewer_outputs, [ViewerOutput::Cursor { shape: shape(2) }]);
}

#[test]
fn a_cursor_seen_before_costs_a_few_bytes() {
    let mut image = Image::new(32, 32);
    image.scribble(image.size.whole(), 1);
    let pixels = image.pixels.into_flattened();
    let shape = CursorShape { size: image.size, hotspot: ScreenPoint::default(), pixels };
    let mut pair = Pair::sharing();
    pair.tell_host(HostInput::Cursor { shape: shape.clone() });
    let before = pair.screen_bytes;
    pair.tell_host(HostInput::Cursor { shape });
    assert!((1..40).contains(&(pair.screen_bytes - before)));
}
