//! Keeps whatever else is printed off the line of a question.

use std::sync::Mutex;

use console::Term;

/// Set while the cursor stands after a question. It holds what to ask again after a message.
static OPEN: Mutex<Option<String>> = Mutex::new(None);

pub fn set(question: Option<&str>) {
    if let Ok(mut open) = OPEN.lock() {
        *open = question.map(String::from);
    }
}

/// The question's line is left as it is, with whatever has been typed on it.
pub fn step_aside(write_lines: impl FnOnce()) {
    let Some(question) = OPEN.lock().ok().and_then(|mut open| open.take()) else {
        return write_lines();
    };
    let _ = Term::stderr().write_line("");
    write_lines();
    if let Some(last_line) = question.lines().last() {
        let _ = Term::stderr().write_str(&format!("{last_line} "));
        set(Some(last_line));
    }
}
