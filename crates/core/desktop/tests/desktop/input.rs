use skybridge_base::Service;
use skybridge_desktop::*;

use crate::pair::Pair;

pub fn held(names: &str) -> HeldModifiers {
    HeldModifiers {
        shift: names.contains("shift"),
        control: names.contains("ctrl"),
        alt: names.contains("alt"),
        meta: names.contains("meta"),
        alt_graph: names.contains("graph"),
    }
}

pub fn press(key: &str, code: &str, modifiers: &str) -> KeyReport {
    let (key, code) = (key.into(), code.into());
    KeyReport { down: true, key, code, modifiers: held(modifiers), ..KeyReport::default() }
}

fn keys(reports: impl IntoIterator<Item = KeyReport>) -> Vec<ViewerInput> {
    reports.into_iter().map(|report| ViewerInput::Key { report }).collect()
}

pub fn pointer(x: u16, buttons: u8, modifiers: &str) -> ViewerInput {
    ViewerInput::Pointer { position: ScreenPoint { x, y: 7 }, buttons, modifiers: held(modifiers) }
}

/// The host's actions in short: `+Shift` and `-Shift` for down and up.
pub fn spell(actions: Vec<InputAction>) -> String {
    let sign = |down| if down { '+' } else { '-' };
    let words = actions.into_iter().map(|action| match action {
        InputAction::Modifier { modifier, down } => format!("{}{modifier:?}", sign(down)),
        InputAction::Button { button, down } => format!("{}{button:?}", sign(down)),
        InputAction::Move { position } => format!("({},{})", position.x, position.y),
        InputAction::Key { code, down } => format!("{}{code}", sign(down)),
        InputAction::Locks { locks: Some(Locks { caps, num }) } => {
            format!("{}Caps{}Num", sign(caps), sign(num))
        }
        InputAction::Locks { locks: None } => "restore".into(),
        InputAction::MoveBy { x, y } => format!("by({x},{y})"),
        InputAction::Wheel { x, y } => format!("wheel({x},{y})"),
        InputAction::Stroke { keysym } => {
            keysym::to_char(keysym).map_or(format!("{keysym:#x}"), String::from)
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

pub fn outcome(inputs: impl IntoIterator<Item = ViewerInput>) -> String {
    let mut pair = Pair::sharing();
    inputs.into_iter().for_each(|input| pair.tell_viewer(input));
    spell(pair.actions())
}

#[test]
fn characters_follow_the_viewers_layout() {
    let german =
        [press("z", "KeyY", ""), press("/", "Digit7", "shift"), press("z", "KeyY", "ctrl")];
    assert_eq!(outcome(keys(german)), "z +Shift / -Shift +Control z");
}

#[test]
fn a_key_may_type_several_characters_but_never_its_name() {
    let lam_alef = |modifiers| press("\u{644}\u{627}", "KeyB", modifiers);
    let reports = [lam_alef(""), press("AudioVolumeUp", "", ""), lam_alef("ctrl")];
    assert_eq!(outcome(keys(reports)), "\u{644} \u{627} +Control");
}

#[test]
fn shortcuts_survive_other_scripts_and_caps_lock() {
    let reports = [press("с", "KeyC", "ctrl"), press("Z", "KeyZ", "ctrl"), press("с", "KeyC", "")];
    assert_eq!(outcome(keys(reports)), "+Control c z -Control с");
}

#[test]
fn alt_graph_on_windows_is_not_ctrl_alt() {
    let chord = |gap, key, code| {
        let right_alt = KeyReport { time_stamp: gap, ..press("Alt", "AltRight", "ctrl alt") };
        keys([press("Control", "ControlLeft", "ctrl"), right_alt, press(key, code, "ctrl alt")])
    };
    assert_eq!(outcome(chord(0.0, "@", "KeyQ")), "+Control -Control @");
    assert_eq!(outcome(chord(40.0, "t", "KeyT")), "+Control +Alt t");
    assert_eq!(outcome(keys([press("@", "KeyQ", "ctrl alt graph")])), "@");
}

#[test]
fn only_committed_text_comes_out_of_a_composition() {
    let composing = |key| KeyReport { is_composing: true, ..press(key, key, "") };
    let mut inputs = keys([press("Dead", "Equal", "shift"), composing("e"), composing("Enter")]);
    inputs.push(ViewerInput::Text { text: "é한\x1b\r\n".into() });
    assert_eq!(outcome(inputs), "+Shift -Shift é 한 0xff0d");
}

#[test]
fn a_release_types_nothing() {
    let release = KeyReport { down: false, ..press("a", "KeyA", "") };
    assert_eq!(outcome(keys([press("a", "KeyA", ""), release])), "a");
}

#[test]
fn a_click_mends_modifiers_whose_release_was_lost() {
    let mut inputs = keys([press("Meta", "MetaLeft", "meta shift")]);
    inputs.push(pointer(500, 1, ""));
    assert_eq!(outcome(inputs), "+Shift +Meta -Shift -Meta (99,7) +Left");
}

#[test]
fn nothing_stays_held_however_control_ends() {
    let endings: [fn(&mut Pair); 4] = [
        |pair| pair.tell_viewer(ViewerInput::Blur),
        |pair| pair.tell_host(HostInput::Admit { control: false, clipboard: false, files: false }),
        |pair| pair.tell_host(HostInput::End),
        |pair| pair.host.peer_finished().unwrap(),
    ];
    for ending in endings {
        let mut pair = Pair::sharing();
        pair.tell_viewer(pointer(5, 2, "alt"));
        ending(&mut pair);
        pair.settle().unwrap();
        assert_eq!(spell(pair.actions()), "+Alt (5,7) +Right -Right -Alt");
    }
}

#[test]
fn a_press_that_crosses_a_brief_loss_of_control_is_not_left_held() {
    let mut pair = Pair::sharing();
    pair.viewer.handle(pair.now, pointer(5, 1, "alt")).unwrap();
    pair.viewer.advance(pair.now, &mut pair.viewer_link).unwrap();
    for control in [false, true] {
        let input = HostInput::Admit { control, clipboard: false, files: false };
        pair.host.handle(pair.now, input).unwrap();
    }
    pair.settle().unwrap();
    pair.tell_viewer(pointer(6, 0, ""));
    assert_eq!(spell(pair.actions()), "(6,7)");
}

#[test]
fn a_stalled_link_keeps_clicks_and_merges_moves() {
    let mut pair = Pair::sharing();
    pair.viewer_link.is_full = true;
    for (x, buttons) in [(1, 0), (2, 1), (3, 1), (4, 1), (5, 0)] {
        pair.tell_viewer(pointer(x, buttons, ""));
    }
    pair.viewer_link.is_full = false;
    pair.settle().unwrap();
    assert_eq!(spell(pair.actions()), "(2,7) +Left (5,7) -Left");
}

#[test]
fn the_wheel_goes_equally_far_in_small_and_large_steps() {
    let turn = |x, y, unit| ViewerInput::Wheel { x, y, unit, modifiers: held("") };
    assert_eq!(outcome([turn(0.0, 120.0, WheelUnit::Pixel)]), "wheel(0,1)");
    assert_eq!(outcome(vec![turn(0.0, 1.0, WheelUnit::Pixel); 120]), "wheel(0,1)");
    assert_eq!(outcome(vec![turn(0.0, 0.25, WheelUnit::Pixel); 479]), "");
    assert_eq!(outcome(vec![turn(0.0, 0.25, WheelUnit::Pixel); 480]), "wheel(0,1)");
    let after_nonsense = [turn(f64::NAN, 0.0, WheelUnit::Line), turn(-6.0, 0.0, WheelUnit::Line)];
    assert_eq!(outcome(after_nonsense), "wheel(-2,0)");
}

#[test]
fn a_long_text_is_paced_and_arrives_whole() {
    let mut pair = Pair::sharing();
    pair.tell_viewer(ViewerInput::Text { text: "x".repeat(1000) });
    assert!(pair.actions().len() <= 200);
    let mut periods = 0;
    while let Some(deadline) = pair.host.deadline() {
        pair.now = deadline;
        pair.settle().unwrap();
        periods += 1;
    }
    assert_eq!((periods, pair.host_link.incoming.len()), (5, 0));
}
