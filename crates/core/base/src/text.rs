//! Text from outside: a file that someone has edited, and a peer's words, which are made safe to
//! show in a terminal, a log or a page.

/// UTF-8, or the UTF-16 with a byte-order mark that Windows tools write. The mark is left out, and
/// what cannot be read becomes U+FFFD.
pub fn decode(file: &[u8]) -> String {
    let (unit, rest): (fn([u8; 2]) -> u16, _) = match file {
        [0xff, 0xfe, rest @ ..] => (u16::from_le_bytes, rest),
        [0xfe, 0xff, rest @ ..] => (u16::from_be_bytes, rest),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => return String::from_utf8_lossy(rest).into(),
    };
    String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
}

/// Spells out every character that could move the cursor, start an escape sequence or reorder
/// the line, as in `\u{1b}`.
pub fn inert(text: &str) -> String {
    escape(text, is_active)
}

/// Like [`inert`], for a message of several lines: line ends and tabs stay.
pub fn inert_lines(text: &str) -> String {
    escape(&text.replace("\r\n", "\n"), |c| is_active(c) && c != '\n' && c != '\t')
}

/// The first `max_chars` characters of `text`, made inert.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => inert(&text[..end]) + "…",
        None => inert(text),
    }
}

fn is_active(c: char) -> bool {
    let reorders = matches!(
        c,
        '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    c.is_control() || reorders || matches!(c, '\u{2028}' | '\u{2029}')
}

fn escape(text: &str, needs_escape: impl Fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spells_out_terminal_and_direction_controls() {
        assert_eq!(inert("a\x1b[2J\r\n\u{9b}\u{202e}"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}");
        assert_eq!(inert_lines("a\r\n\tb\rc"), "a\n\tb\\rc");
    }

    #[test]
    fn decodes_what_editors_save() {
        for file in
            [&b"\xc3\xa9"[..], b"\xef\xbb\xbf\xc3\xa9", b"\xff\xfe\xe9\0", b"\xfe\xff\0\xe9"]
        {
            assert_eq!(decode(file), "é");
        }
        assert_eq!(decode(b"caf\xe9"), "caf\u{fffd}");
    }

    #[test]
    fn leaves_ordinary_text_alone() {
        let text = "résumé 日本語 שלום 👩‍👩‍👧 C:\\x";
        assert_eq!(inert(text), text);
        assert_eq!(excerpt(text, 9), "résumé 日本…");
    }
}
