use skybridge_base::FailureCode;
use skybridge_desktop::*;

use crate::input::{held, outcome, pointer, press, spell};
use crate::pair::Pair;

fn down(key: &str, code: &str, modifiers: &str) -> ViewerInput {
    ViewerInput::PhysicalKey { report: press(key, code, modifiers) }
}

fn up(key: &str, code: &str, modifiers: &str) -> ViewerInput {
    ViewerInput::PhysicalKey { report: KeyReport { down: false, ..press(key, code, modifiers) } }
}

#[test]
fn keys_go_by_position_and_only_the_host_repeats_them() {
    let german_z = || down("Z", "KeyY", "shift");
    let inputs = [
        down("Shift", "ShiftRight", "shift"),
        german_z(),
        german_z(),
        up("Z", "KeyY", "shift"),
        up("Shift", "ShiftRight", ""),
    ];
    assert_eq!(outcome(inputs), "+54 +21 -21 -54");
}

#[test]
fn alt_graph_on_windows_is_the_right_alt_alone() {
    let inputs = [
        down("Control", "ControlLeft", "ctrl"),
        down("AltGraph", "AltRight", "ctrl alt"),
        down("@", "KeyQ", "ctrl alt"),
    ];
    assert_eq!(outcome(inputs), "+29 -29 +100 +16");
}

#[test]
fn every_event_mends_the_modifiers() {
    assert_eq!(outcome([down("c", "KeyC", "ctrl"), pointer(1, 1, "")]), "+29 +46 -29 (1,7) +Left");
    assert_eq!(outcome([down("Control", "CapsLock", "ctrl")]), "+29");
    // macOS never reports that the C went up.
    let command_c = [down("c", "KeyC", "meta"), up("Meta", "MetaLeft", "")];
    assert_eq!(outcome(command_c), "+125 +46 -125 -46");
}

#[test]
fn no_key_stays_held_however_it_ends() {
    let endings: [fn(&mut Pair); 4] = [
        |pair| pair.tell_viewer(ViewerInput::Blur),
        |pair| pair.tell_viewer(ViewerInput::Text { text: String::new() }),
        |pair| pair.tell_host(HostInput::Admit { control: false, clipboard: false, files: false }),
        |pair| pair.tell_host(HostInput::End),
    ];
    for ending in endings {
        let mut pair = Pair::sharing();
        pair.tell_viewer(down("W", "KeyW", "shift"));
        ending(&mut pair);
        assert_eq!(spell(pair.actions()), "+42 +17 -17 -42");
    }
}

#[test]
fn the_host_presses_no_power_key_and_no_key_twice() {
    let mut pair = Pair::sharing();
    let messages = [[32, 116, 0], [32, 255, 255], [33, 30, 0], [32, 30, 0], [32, 30, 0]];
    pair.host_link.incoming.extend(messages.map(Vec::from));
    pair.settle().unwrap();
    assert_eq!(spell(pair.actions()), "+30");
    pair.host_link.incoming.push_back(vec![32, 30]);
    assert_eq!(pair.settle().unwrap_err().code, FailureCode::ProtocolViolation);
}

#[test]
fn a_chord_is_pressed_and_released_whole() {
    let chord = |key: &str, names| ViewerInput::Chord { key: key.into(), modifiers: held(names) };
    assert_eq!(outcome([chord("Delete", "ctrl alt")]), "+Control +Alt 0xffff -Control -Alt");
    assert_eq!(outcome([down("a", "KeyA", ""), chord("", "meta")]), "+30 -30 +Meta -Meta");
}

#[test]
fn relative_motion_loses_no_fraction() {
    let by = |x, buttons| ViewerInput::PointerBy { x, y: -0.5, buttons, modifiers: held("") };
    assert_eq!(outcome([by(0.75, 0), by(0.75, 0), by(2.5, 1)]), "by(1,-1) by(3,0) +Left");
}

fn locked(key: &str, code: &str, caps: bool, num: bool) -> ViewerInput {
    let locks = Some(Locks { caps, num });
    ViewerInput::PhysicalKey { report: KeyReport { locks, ..press(key, code, "") } }
}

#[test]
fn each_press_has_the_viewers_locks() {
    let a = || locked("A", "KeyA", true, true);
    assert_eq!(
        outcome([a(), a(), locked("1", "Numpad1", false, true)]),
        "+Caps+Num +30 -Caps+Num +79"
    );
    // A Mac says that Num Lock is off, and Windows that Shift is up.
    assert_eq!(outcome([locked("1", "Numpad1", false, false)]), "-Caps+Num +79");
    assert_eq!(outcome([locked("End", "Numpad1", false, true)]), "-Caps-Num +79");
    // A Persian keypad's digit and separator take two bytes each.
    assert_eq!(outcome([locked("۱", "Numpad1", false, true)]), "-Caps+Num +79");
    assert_eq!(outcome([locked("٫", "NumpadDecimal", false, true)]), "-Caps+Num +83");
}

#[test]
fn the_host_gets_its_locks_back_however_it_ends() {
    let endings: [fn(&mut Pair); 5] = [
        |pair| pair.tell_viewer(ViewerInput::Blur),
        |pair| pair.tell_viewer(ViewerInput::Text { text: String::new() }),
        |pair| pair.tell_host(HostInput::Admit { control: false, clipboard: false, files: false }),
        |pair| pair.tell_host(HostInput::Interrupted),
        |pair| pair.tell_host(HostInput::End),
    ];
    for ending in endings {
        let mut pair = Pair::sharing();
        pair.tell_viewer(locked("A", "KeyA", true, false));
        ending(&mut pair);
        assert_eq!(spell(pair.actions()), "+Caps-Num +30 -30 restore");
    }
}
