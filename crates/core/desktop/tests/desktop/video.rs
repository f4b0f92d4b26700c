//! The rules for video, with a stand-in codec whose pictures are one flat colour.

use std::collections::VecDeque;
use std::time::Duration;

use proptest::prelude::*;
use skybridge_base::{Service, Time};
use skybridge_desktop::*;

use crate::pair::{Image, Pair, SMEAR, seeded};

const FILM: ScreenRect = ScreenRect { x: 70, y: 50, width: 181, height: 133 };

/// The header of a VP8 frame, and then as many bytes as its quantiser calls for.
fn fake_frame(job: &VideoJob) -> Vec<u8> {
    let mut frame = vec![0x10 | u8::from(!job.is_key), 0, 0, 0x9d, 0x01, 0x2a];
    frame.extend([job.size.width, job.size.height].map(u16::to_le_bytes).as_flattened());
    frame.resize(600_000 / (usize::from(job.quantiser) + 6), 0);
    frame
}

struct Cinema {
    pair: Pair,
    image: Image,
    jobs: Vec<VideoJob>,
    encode: fn(&VideoJob) -> Option<Vec<u8>>,
}

impl Cinema {
    fn new(width: u16, height: u16) -> Self {
        let mut pair = Pair::joined(HostConfig::default(), true);
        pair.tell_host(HostInput::Admit { control: true, clipboard: false, files: false });
        let (image, encode) = (Image::new(width, height), |job: &_| Some(fake_frame(job)));
        let mut cinema = Self { pair, image, jobs: Vec::new(), encode };
        cinema.show();
        cinema
    }

    /// Captures 33 ms after the last time.
    fn show(&mut self) {
        self.wait(33);
        self.pair.show(&self.image);
        for output in std::mem::take(&mut self.pair.host_outputs) {
            if let HostOutput::Encode { job } = output {
                self.pair.tell_host(HostInput::Encoded { video: (self.encode)(&job) });
                self.jobs.push(job);
            }
        }
    }

    fn play(&mut self, area: ScreenRect, frames: u64) {
        for _ in 0..frames {
            self.image.scribble(area, self.pair.now.0);
            self.show();
        }
    }

    /// Wakes the host only when it has asked to be.
    fn wait(&mut self, millis: u64) {
        let end = self.pair.now + Duration::from_millis(millis);
        while let Some(due) = self.pair.host.deadline().filter(|due| *due <= end) {
            assert!(due > self.pair.now, "a deadline that has passed");
            self.pair.now = due;
            self.pair.settle().unwrap();
        }
        self.pair.now = end;
    }

    fn is_exact(&self, area: ScreenRect) -> bool {
        self.pair.canvas.read(area) == self.image.read(area)
    }

    fn smeared(&self) -> usize {
        self.pair.canvas.pixels.iter().filter(|pixel| **pixel == SMEAR).count()
    }
}

/// Lines of red glyphs with soft edges on black, which start at row `first` of an endless page.
fn write_text(image: &mut Image, area: ScreenRect, first: usize) {
    let pixel = |x: usize, y: usize| {
        let glyph = ((x / 8 + 1) * (y / 16 + 3) * 2_654_435_761) >> 9 & 63;
        let ink = ((glyph * 128 + x % 8 * 16 + y % 16 + 1).pow(2) * 2_246_822_519) >> 20 & 1023;
        [if y % 16 < 12 && ink < 512 { (ink / 2) as u8 } else { 0 }, 0, 0, 255]
    };
    let rows = first..first + usize::from(area.height);
    image.write(area, rows.flat_map(|y| area.columns().map(move |x| pixel(x, y))));
}

#[test]
fn a_film_goes_as_video_and_is_exact_soon_after_it_stops() {
    let mut cinema = Cinema::new(333, 217);
    cinema.play(FILM, 1);
    assert!(cinema.pair.canvas == cinema.image, "one picture is not motion");
    cinema.play(FILM, 20);
    assert_eq!(cinema.smeared(), FILM.pixel_count());
    let keys: Vec<_> = cinema.jobs.iter().map(|job| job.is_key).collect();
    assert_eq!(keys, [&[true][..], &[false; 19]].concat());

    cinema.wait(300);
    assert!(cinema.pair.canvas == cinema.image);
    assert_eq!(cinema.pair.host.deadline(), None);
}

#[test]
fn text_stays_exact_while_it_scrolls_or_turns_pages_even_beside_a_film() {
    let text = ScreenRect { x: 330, y: 10, width: 300, height: 340 };
    for (rows, has_film) in [(48, false), (1000, false), (48, true), (1000, true)] {
        let mut cinema = Cinema::new(640, 360);
        for step in 0..6 {
            write_text(&mut cinema.image, text, step * rows);
            if has_film {
                cinema.play(FILM, 1)
            } else {
                cinema.show()
            }
            assert!(cinema.is_exact(text), "step {step} of {rows} rows");
        }
        assert_eq!(cinema.jobs.is_empty(), !has_film);
    }
}

#[test]
fn a_photograph_that_scrolls_is_copied() {
    let mut cinema = Cinema::new(256, 256);
    cinema.play(cinema.image.size.whole(), 1);
    cinema.wait(300);
    cinema.jobs.clear();
    for step in 0..5 {
        cinema.image.pixels.rotate_left(256 * 32);
        cinema.image.scribble(ScreenRect { x: 0, y: 224, width: 256, height: 32 }, 900 + step);
        cinema.show();
        assert!(cinema.pair.canvas == cinema.image);
    }
    assert_eq!(cinema.jobs, []);
}

#[test]
fn a_film_that_stops_is_made_exact_while_another_plays() {
    let other = ScreenRect { x: 450, y: 200, ..FILM };
    let mut cinema = Cinema::new(640, 360);
    for step in 0..3 {
        cinema.image.scribble(other, step);
        cinema.play(FILM, 1);
    }
    assert_eq!(cinema.smeared(), FILM.pixel_count() * 2);
    cinema.play(FILM, 10);
    assert_eq!(cinema.smeared(), FILM.pixel_count());
    assert!(cinema.is_exact(other));
}

#[test]
fn odd_sizes_are_padded_and_huge_ones_shrunk() {
    for (screen, coded) in [((365, 167), (366, 168)), ((4099, 69), (2050, 36))] {
        let mut cinema = Cinema::new(screen.0, screen.1);
        let whole = cinema.image.size.whole();
        for seed in 0..2 {
            cinema.image.scribble(whole, seed);
            let last_row = ScreenRect { y: whole.height - 1, height: 1, ..whole };
            let last_column = ScreenRect { x: whole.width - 1, width: 1, ..whole };
            cinema.image.write(last_row, std::iter::repeat([255, 0, 0, 255]));
            cinema.image.write(last_column, std::iter::repeat([255, 0, 0, 255]));
            cinema.show();
        }
        let VideoJob { size, planes, .. } = cinema.jobs.last().unwrap();
        assert_eq!((size.width, size.height), coded);
        let (width, pixels) = (usize::from(size.width), size.whole().pixel_count());
        // Red is 82, 90, 240 in BT.601.
        let corners = [width - 1, pixels - width, pixels - 1, pixels * 5 / 4 - 1, planes.len() - 1];
        assert_eq!(corners.map(|index| planes[index]), [82, 82, 82, 90, 240]);
    }
}

#[test]
fn a_failure_at_either_end_leaves_a_lossless_picture() {
    type Encode = fn(&VideoJob) -> Option<Vec<u8>>;
    let faults: [Encode; 2] = [|_| None, |_| Some(vec![0; 20])];
    for fault in faults.map(Some).into_iter().chain([None]) {
        let mut cinema = Cinema::new(333, 217);
        cinema.play(FILM, 3);
        match fault {
            Some(fault) => cinema.encode = fault,
            None => cinema.pair.tell_viewer(ViewerInput::VideoFailed),
        }
        cinema.play(FILM, 1);
        assert!(cinema.pair.canvas == cinema.image);
        cinema.jobs.clear();
        cinema.play(FILM, 3);
        assert!(cinema.pair.canvas == cinema.image && cinema.jobs.is_empty());
    }
}

#[test]
fn video_starts_afresh_after_a_frame_is_lost_at_either_end() {
    let losses: [fn(&mut Cinema); 2] = [
        |cinema| cinema.encode = |_| None,
        |cinema| cinema.pair.tell_viewer(ViewerInput::VideoDropped),
    ];
    for lose in losses {
        let mut cinema = Cinema::new(333, 217);
        cinema.play(FILM, 3);
        lose(&mut cinema);
        cinema.play(FILM, 1);
        assert!(cinema.pair.canvas == cinema.image);
        cinema.encode = |job| Some(fake_frame(job));
        cinema.jobs.clear();
        cinema.play(FILM, 12);
        assert_eq!(cinema.smeared(), FILM.pixel_count());
        assert!(cinema.jobs[0].is_key && !cinema.jobs[1].is_key);
    }
}

#[test]
fn a_broken_encoder_is_tried_ever_less_often_and_a_missing_decoder_never() {
    let area = ScreenRect { x: 0, y: 0, width: 64, height: 64 };
    let mut cinema = Cinema::new(64, 64);
    cinema.encode = |_| None;
    cinema.play(area, 300);
    assert_eq!(cinema.jobs.len(), 6);

    let mut cinema = Cinema::new(64, 64);
    cinema.pair.tell_viewer(ViewerInput::VideoFailed);
    cinema.play(area, 300);
    assert!(cinema.jobs.is_empty());
}

#[test]
fn ten_minutes_away_are_not_taken_for_a_slow_link() {
    let mut cinema = Cinema::new(333, 217);
    let Cinema { pair, image, .. } = &mut cinema;
    image.scribble(FILM, 1);
    pair.host.handle(pair.now, image.capture(FILM)).unwrap();
    pair.advance_host().unwrap();
    pair.viewer.handle(pair.now, ViewerInput::Measure).unwrap();
    pair.now = pair.now + Duration::from_secs(600);
    pair.tell_host(HostInput::Interrupted);
    assert!(!pair.viewer_outputs.iter().any(|it| matches!(it, ViewerOutput::Statistics { .. })));

    cinema.play(FILM, 1);
    assert!(cinema.pair.canvas == cinema.image, "one picture is not motion");
    cinema.play(FILM, 5);
    assert!(cinema.jobs.iter().all(|job| job.quantiser < 10));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn whatever_moved_ends_up_exact(
        steps in prop::collection::vec((0..150u16, 0..90u16, 0..4usize, 0..200u64), 1..12),
    ) {
        let mut cinema = Cinema::new(260, 190);
        for (x, y, kind, pause) in steps {
            let area = ScreenRect { x, y, width: 110, height: 100 };
            match kind {
                0 => write_text(&mut cinema.image, area, 0),
                1 => cinema.image.pixels.rotate_left(260 * usize::from(y)),
                _ => cinema.play(area, 2),
            }
            cinema.show();
            cinema.wait(pause);
        }
        cinema.wait(1000);
        prop_assert!(cinema.pair.canvas == cinema.image);
    }
}

/// Plays a film at 30 fps over a link of this rate, whose round trip has risen to 80 ms. Gives the
/// last quantiser, and for the last two seconds, the frames drawn and the longest wait in a queue.
fn play_over(bytes_per_ms: usize) -> (u8, usize, u64) {
    let Cinema { mut pair, mut image, .. } = Cinema::new(128, 128);
    let (mut down, mut up) = (VecDeque::new(), VecDeque::new());
    let (start, mut free_at, mut captured_at) = (pair.now.0, 0u64, 0);
    let (mut wants_frame, mut quantiser, mut frames, mut longest_wait) = (true, 0, 0, 0);
    for now in start..start + 7000 {
        let is_measured = now >= start + 5000;
        pair.now = Time(now);
        while let Some((_, message)) = up.pop_front_if(|(at, _)| *at <= now) {
            pair.host_link.incoming.push_back(message);
        }
        if wants_frame && now >= captured_at + 33 {
            (wants_frame, captured_at) = (false, now);
            image.scribble(image.size.whole(), now);
            pair.host.handle(pair.now, image.capture(image.size.whole())).unwrap();
        }
        pair.advance_host().unwrap();
        for output in std::mem::take(&mut pair.host_outputs) {
            wants_frame |= output == HostOutput::WantFrame;
            if let HostOutput::Encode { job } = output {
                quantiser = job.quantiser;
                let video = Some(fake_frame(&job));
                pair.host.handle(pair.now, HostInput::Encoded { video }).unwrap();
                longest_wait =
                    longest_wait.max(free_at.saturating_sub(now) * u64::from(is_measured));
            }
        }
        for message in pair.host_link.outgoing.drain(..) {
            free_at = free_at.max(now) + (message.len() / bytes_per_ms) as u64;
            down.push_back((free_at + 40, message));
        }

        while let Some((_, message)) = down.pop_front_if(|(at, _)| *at <= now) {
            pair.viewer_link.incoming.push_back(message);
        }
        pair.viewer.advance(pair.now, &mut pair.viewer_link).unwrap();
        frames += usize::from(pair.draw().unwrap() && is_measured);
        up.extend(pair.viewer_link.outgoing.drain(..).map(|message| (now + 40, message)));
    }
    (quantiser, frames, longest_wait)
}

#[test]
fn a_slow_link_lowers_the_quality_and_then_the_frame_rate_and_builds_no_queue() {
    let [fast, middling, slow] = [5000, 500, 60].map(play_over);
    let outcomes = format!("{fast:?} {middling:?} {slow:?}");
    assert!(fast.0 < middling.0 && middling.0 < slow.0 && slow.0 == 63, "{outcomes}");
    assert!(fast.1 >= 58 && middling.1 >= 44 && (7..15).contains(&slow.1), "{outcomes}");
    assert!([fast, middling, slow].iter().all(|outcome| outcome.2 < 100), "{outcomes}");
}
