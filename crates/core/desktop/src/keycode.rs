//! In physical mode keys travel as Linux evdev codes, which name where a key is and not what it
//! means.

/// Runs of consecutive codes, by the names that `KeyboardEvent.code` gives them. Power and sleep
/// keys are left out.
const RUNS: [(u16, &str); 9] = [
    (
        1,
        "Escape Digit1 Digit2 Digit3 Digit4 Digit5 Digit6 Digit7 Digit8 Digit9 Digit0 Minus Equal \
         Backspace Tab KeyQ KeyW KeyE KeyR KeyT KeyY KeyU KeyI KeyO KeyP BracketLeft BracketRight \
         Enter ControlLeft KeyA KeyS KeyD KeyF KeyG KeyH KeyJ KeyK KeyL Semicolon Quote Backquote \
         ShiftLeft Backslash KeyZ KeyX KeyC KeyV KeyB KeyN KeyM Comma Period Slash ShiftRight \
         NumpadMultiply AltLeft Space CapsLock F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 NumLock ScrollLock \
         Numpad7 Numpad8 Numpad9 NumpadSubtract Numpad4 Numpad5 Numpad6 NumpadAdd Numpad1 Numpad2 \
         Numpad3 Numpad0 NumpadDecimal",
    ),
    (85, "Lang5 IntlBackslash F11 F12 IntlRo Lang3 Lang4 Convert KanaMode NonConvert"),
    (96, "NumpadEnter ControlRight NumpadDivide PrintScreen AltRight"),
    (102, "Home ArrowUp PageUp ArrowLeft ArrowRight End ArrowDown PageDown Insert Delete"),
    (113, "AudioVolumeMute AudioVolumeDown AudioVolumeUp"),
    (117, "NumpadEqual"),
    (119, "Pause"),
    (121, "NumpadComma Lang1 Lang2 IntlYen MetaLeft MetaRight ContextMenu"),
    (183, "F13 F14 F15 F16 F17 F18 F19 F20 F21 F22 F23 F24"),
];

/// The left and right key of each [`crate::Modifier`].
pub const MODIFIERS: [[u16; 2]; 4] = [[42, 54], [29, 97], [56, 100], [125, 126]];

fn keys() -> impl Iterator<Item = (u16, &'static str)> {
    RUNS.into_iter().flat_map(|(first, names)| (first..).zip(names.split(' ')))
}

pub fn from_name(name: &str) -> Option<u16> {
    keys().find(|(_, known)| *known == name).map(|(code, _)| code)
}

pub fn is_allowed(code: u16) -> bool {
    keys().any(|(known, _)| known == code)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last key of each run, since a slip anywhere in a run would move it.
    #[test]
    fn matches_the_kernels_table() {
        let names = ["NumpadDecimal", "NonConvert", "AltRight", "Delete", "ContextMenu", "F24"];
        assert_eq!(names.map(from_name), [83, 94, 100, 111, 127, 194].map(Some));
        let (power, sleep) = (116, 142);
        assert!(![0, power, sleep, u16::MAX].into_iter().any(is_allowed));
    }
}
