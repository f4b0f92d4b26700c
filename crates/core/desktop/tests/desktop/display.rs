use skybridge_base::Service;
use skybridge_desktop::*;

use crate::pair::{Image, Pair};

const SIZE: ScreenSize = ScreenSize { width: 1001, height: 700 };

fn layout(shown: Option<u8>) -> DisplayLayout {
    let area = |x, y| ScreenRect { x, y, width: 100, height: 80 };
    let monitor = |name: &str, area| Monitor { name: name.into(), area };
    let monitors = vec![monitor("left\x1b", area(0, 0)), monitor("right", area(100, 30))];
    DisplayLayout { monitors, shown, resizable: true }
}

/// What the display is asked for, once any delay has passed.
fn asked(pair: &mut Pair) -> Vec<Arrangement> {
    pair.now = pair.host.deadline().unwrap_or(pair.now);
    pair.settle().unwrap();
    let arrangement_of = |output| match output {
        HostOutput::Arrange { arrangement } => Some(arrangement),
        _ => None,
    };
    pair.host_outputs.drain(..).filter_map(arrangement_of).collect()
}

fn ask(pair: &mut Pair, monitor: Option<u8>, size: Option<ScreenSize>) {
    pair.tell_viewer(ViewerInput::Arrange { arrangement: Arrangement { monitor, size } });
}

#[test]
fn the_display_keeps_a_viewers_size_only_while_that_viewer_has_control() {
    let mut pair = Pair::sharing();
    ask(&mut pair, None, Some(SIZE));
    assert_eq!(asked(&mut pair), [], "a display that offers nothing");
    pair.tell_host(HostInput::Layout { layout: layout(None) });
    assert_eq!(asked(&mut pair), [Arrangement { monitor: None, size: Some(SIZE) }]);

    pair.tell_host(HostInput::Admit { control: false, clipboard: false, files: false });
    assert_eq!(asked(&mut pair), [Arrangement::default()]);
    ask(&mut pair, Some(1), Some(SIZE));
    assert_eq!(asked(&mut pair), [Arrangement { monitor: Some(1), size: None }]);
}

#[test]
fn a_burst_of_requests_reaches_the_display_as_its_first_and_last() {
    let mut pair = Pair::sharing();
    pair.tell_host(HostInput::Layout { layout: layout(None) });
    for width in (1..=1001).rev().step_by(10) {
        ask(&mut pair, Some(2), Some(ScreenSize { width, ..SIZE }));
    }
    let expected = [SIZE, ScreenSize { width: 320, ..SIZE }];
    assert_eq!(
        asked(&mut pair),
        expected.map(|size| Arrangement { monitor: None, size: Some(size) })
    );
}

#[test]
fn the_pointer_stays_on_the_monitor_that_is_shown() {
    let mut pair = Pair::sharing();
    pair.tell_host(HostInput::Layout { layout: layout(Some(1)) });
    let Some(ViewerOutput::Layout { layout }) = pair.viewer_outputs.last() else { panic!() };
    assert_eq!(layout.monitors[0].name, "left\\u{1b}");

    for ((x, y), expected) in [((0, 0), (100, 30)), ((500, 500), (199, 109))] {
        let (position, modifiers) = (ScreenPoint { x, y }, HeldModifiers::default());
        pair.tell_viewer(ViewerInput::Pointer { position, buttons: 0, modifiers });
        let position = ScreenPoint { x: expected.0, y: expected.1 };
        assert_eq!(pair.actions(), [InputAction::Move { position }]);
    }
}

#[test]
fn statistics_count_frames_and_bytes_and_time_a_round_trip() {
    let mut pair = Pair::sharing();
    pair.show(&Image::new(50, 50));
    pair.viewer.handle(pair.now, ViewerInput::Measure).unwrap();
    pair.now.0 += 35;
    pair.settle().unwrap();
    let bytes = pair.screen_bytes as u64;
    let statistics = ScreenStatistics { round_trip_ms: 35, frames: 2, video_frames: 0, bytes };
    assert_eq!(pair.viewer_outputs.last(), Some(&ViewerOutput::Statistics { statistics }));
}
