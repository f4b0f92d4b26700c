//! What a host passes on, between its display and its viewer.

use skybridge_base::{Service, Time, cbor};
use skybridge_desktop::*;

use crate::desktop::pair::Pair;
use crate::{assert_cut, assert_limit, capped};

fn resizable() -> Pair {
    let mut pair = Pair::sharing();
    let layout = DisplayLayout { resizable: true, ..DisplayLayout::default() };
    pair.tell_host(HostInput::Layout { layout });
    pair
}

fn wish(width: u16, height: u16) -> Arrangement {
    Arrangement { monitor: None, size: Some(ScreenSize { width, height }) }
}

/// What the display is told when the viewer asks for this.
fn arrange(pair: &mut Pair, arrangement: Arrangement) -> Option<Arrangement> {
    pair.tell_viewer(ViewerInput::Arrange { arrangement });
    pair.host_outputs.drain(..).find_map(|output| match output {
        HostOutput::Arrange { arrangement } => Some(arrangement),
        _ => None,
    })
}

#[test]
fn the_size_that_a_viewer_asks_for() {
    let wishes = [wish(321, 241), wish(320, 240), wish(319, 239)];
    let granted = capped(|| wishes.map(|wish| arrange(&mut resizable(), wish).unwrap()));
    assert_eq!(granted, [wish(321, 241), wish(320, 240), wish(320, 240)]);

    assert_limit(16_384, "beyond the limits", |width| {
        let mut pair = resizable();
        let message = [vec![10], cbor::encode(&wish(width as u16, 240))].concat();
        pair.host_link.incoming.push_back(message);
        pair.settle()
    });
}

#[test]
fn the_display_changes_four_times_a_second() {
    let changes_after = |millis| {
        let mut pair = resizable();
        arrange(&mut pair, wish(800, 600)).unwrap();
        pair.now = Time(millis);
        arrange(&mut pair, wish(640, 480)).is_some()
    };
    assert_eq!(capped(|| [250, 249].map(changes_after)), [true, false]);
}

#[test]
fn a_monitors_name() {
    let layout = |name| {
        let monitors = vec![Monitor { name, area: ScreenRect::default() }];
        DisplayLayout { monitors, ..DisplayLayout::default() }
    };
    // The viewer's own cut, of what a host should have cut.
    assert_cut(32, |name| {
        let mut pair = Pair::sharing();
        pair.viewer_link.incoming.push_back([vec![10], cbor::encode(&layout(name))].concat());
        pair.settle().unwrap();
        let Some(ViewerOutput::Layout { mut layout }) = pair.viewer_outputs.pop() else {
            panic!("no layout")
        };
        layout.monitors.remove(0).name
    });
    assert_cut(32, |name| {
        let mut pair = Pair::sharing();
        pair.host.handle(pair.now, HostInput::Layout { layout: layout(name) }).unwrap();
        pair.advance_host().unwrap();
        let sent = pair.host_link.outgoing.iter().find_map(|it| it.strip_prefix(&[10]));
        cbor::decode::<DisplayLayout>("layout", sent.unwrap()).unwrap().monitors.remove(0).name
    });
}

/// Had the host sent one beyond the limits, the viewer would have failed.
#[test]
fn a_cursor_that_a_host_sends() {
    let arrives = |[width, height, x, y]: [u16; 4]| {
        let (size, hotspot) = (ScreenSize { width, height }, ScreenPoint { x, y });
        let shape = CursorShape { size, hotspot, pixels: vec![0; size.whole().pixel_count() * 4] };
        let mut pair = Pair::sharing();
        pair.tell_host(HostInput::Cursor { shape });
        pair.viewer_outputs.iter().any(|output| matches!(output, ViewerOutput::Cursor { .. }))
    };
    let beyond = [[257, 256, 0, 0], [256, 257, 0, 0], [256, 256, 256, 0], [256, 256, 0, 256]];
    assert!(capped(|| arrives([256, 256, 255, 255])));
    assert_eq!(capped(|| beyond.map(arrives)), [false; 4]);
}
