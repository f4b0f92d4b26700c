//! Keys travel as X keysyms, which name what a key means and not where it is. X11 and Wayland
//! both use them.

use std::ops::RangeInclusive;

const UNICODE_OFFSET: u32 = 0x0100_0000;
const TAB: u32 = 0xff09;
const ENTER: u32 = 0xff0d;
/// F1 to F24.
const FUNCTION_KEYS: RangeInclusive<u32> = 0xffbe..=0xffd5;

/// By the names that `KeyboardEvent.key` gives them.
const NAMED_KEYS: [(&str, u32); 18] = [
    ("Backspace", 0xff08),
    ("Tab", TAB),
    ("Enter", ENTER),
    ("Pause", 0xff13),
    ("ScrollLock", 0xff14),
    ("Escape", 0xff1b),
    ("Home", 0xff50),
    ("ArrowLeft", 0xff51),
    ("ArrowUp", 0xff52),
    ("ArrowRight", 0xff53),
    ("ArrowDown", 0xff54),
    ("PageUp", 0xff55),
    ("PageDown", 0xff56),
    ("End", 0xff57),
    ("PrintScreen", 0xff61),
    ("Insert", 0xff63),
    ("ContextMenu", 0xff67),
    ("Delete", 0xffff),
];

pub fn from_char(character: char) -> Option<u32> {
    match character {
        '\t' => Some(TAB),
        '\n' => Some(ENTER),
        _ if character.is_control() => None,
        ..='\u{ff}' => Some(character.into()),
        _ => Some(UNICODE_OFFSET + u32::from(character)),
    }
}

/// The character that `keysym` types, unless it is a key such as Enter or F1.
pub fn to_char(keysym: u32) -> Option<char> {
    let character = char::from_u32(keysym.checked_sub(UNICODE_OFFSET).unwrap_or(keysym))?;
    (from_char(character) == Some(keysym)).then_some(character)
}

pub(crate) fn from_name(name: &str) -> Option<u32> {
    if let Some(number) = name.strip_prefix('F').and_then(|digits| digits.parse::<u8>().ok()) {
        let keysym = FUNCTION_KEYS.start() - 1 + u32::from(number);
        return FUNCTION_KEYS.contains(&keysym).then_some(keysym);
    }
    NAMED_KEYS.iter().find(|(known, _)| *known == name).map(|(_, keysym)| *keysym)
}

/// Other keysyms can lock modifiers, switch consoles or end the display server.
pub(crate) fn is_allowed(keysym: u32) -> bool {
    to_char(keysym).is_some()
        || FUNCTION_KEYS.contains(&keysym)
        || NAMED_KEYS.iter().any(|(_, named)| *named == keysym)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_x_keysym_table() {
        assert_eq!(from_char('é'), Some(0xe9));
        assert_eq!(from_char('日'), Some(0x0100_65e5));
        assert_eq!(from_name("F12"), Some(0xffc9));
        assert_eq!([from_name("F0"), from_name("F25"), from_char('\x1b')], [None; 3]);
        assert_eq!([to_char(0x0100_65e5), to_char(ENTER)], [Some('日'), None]);
    }

    #[test]
    fn keeps_server_commands_out() {
        let (terminate_server, switch_console, caps_lock) = (0xfed5, 0x1008_fe01, 0xffe5);
        assert!(![terminate_server, switch_console, caps_lock, 0].into_iter().any(is_allowed));
    }
}
