use std::ffi::OsString;
use std::fmt::Write as _;
use std::io::{IsTerminal, Write as _};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use console::{Term, style};
use indicatif::{MultiProgress, ProgressBar};
use serde::Serialize;
use serde_json::json;
use skybridge_base::Failure;

use super::open_question;

/// Everything that the command line prints, for people or, with `--json`, for programs.
#[derive(Clone)]
pub struct Reporter {
    json: bool,
    stdout_is_reserved: Arc<AtomicBool>,
    /// Progress bars, which get out of the way of a line.
    bars: MultiProgress,
    device: Option<Arc<str>>,
}

impl Reporter {
    /// Reads the flag itself, so that a usage error is reported in the right form too.
    pub fn new(args: impl Iterator<Item = OsString>) -> Self {
        let json = args.take_while(|arg| arg != "--").any(|arg| arg == "--json");
        Self { json, stdout_is_reserved: Arc::default(), bars: MultiProgress::new(), device: None }
    }

    /// For one of several connections: its events and lines name the paired device.
    pub fn about(&self, device: &str) -> Self {
        Self { device: Some(device.into()), ..self.clone() }
    }

    /// Moves events and results to standard error, as standard output will carry the payload.
    pub fn reserve_stdout(&self) {
        self.stdout_is_reserved.store(true, Ordering::Relaxed);
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// A bar on standard error, if that is a terminal that can redraw a line.
    pub fn progress_bar(&self) -> Option<ProgressBar> {
        (!self.json && !self.bars.is_hidden()).then(|| self.bars.add(ProgressBar::no_length()))
    }

    pub fn is_terminal(&self) -> bool {
        !self.json && self.results().is_term()
    }

    pub fn columns(&self) -> usize {
        self.results().size().1.into()
    }

    /// Printed only with `--json`. `fields` is a struct, a JSON object or `()`.
    pub fn event(&self, event: &str, fields: impl Serialize) {
        #[derive(Serialize)]
        struct Event<'a, Fields> {
            event: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            device: Option<&'a str>,
            #[serde(flatten)]
            fields: Fields,
        }
        if self.json
            && let Ok(line) =
                serde_json::to_string(&Event { event, device: self.device.as_deref(), fields })
        {
            write_lines(self.results(), &(inert_json(&line) + "\n"));
        }
    }

    /// What the user ran the command to get, such as a code. Not printed with `--json`.
    pub fn result(&self, text: &str) {
        self.line(self.results(), text);
    }

    /// What is going on, on standard error. Not printed with `--json`.
    pub fn status(&self, text: &str) {
        self.line(Term::stderr(), text);
    }

    /// Leaves the cursor after `text`, where the answer is typed.
    pub fn question(&self, text: &str) {
        if std::io::stdin().is_terminal() {
            open_question::set(None);
            write_lines(Term::stderr(), &format!("{text} "));
            open_question::set(Some(""));
        } else {
            self.status(text);
        }
    }

    pub fn warn(&self, message: &str) {
        self.event("warning", json!({ "message": message }));
        self.status(&format!("{} {message}", style("Warning:").for_stderr().yellow()));
    }

    /// Takes no lock of the bars, as it also reports a panic.
    pub fn error(&self, failure: &Failure) {
        let failure = &skybridge_settings::for_command_line(failure);
        self.event("error", failure);
        if !self.json {
            let label = style("Error:").for_stderr().red();
            write_lines(Term::stderr(), &self.whole_line(&format!("{label} {failure}")));
        }
    }

    pub fn strong(&self, text: &str) -> String {
        let has_colors = self.results().features().colors_supported();
        style(text).bold().force_styling(has_colors).to_string()
    }

    fn results(&self) -> Term {
        if self.stdout_is_reserved.load(Ordering::Relaxed) {
            Term::stderr()
        } else {
            Term::stdout()
        }
    }

    fn line(&self, stream: Term, text: &str) {
        if !self.json {
            self.bars.suspend(|| write_lines(stream, &self.whole_line(text)));
        }
    }

    fn whole_line(&self, text: &str) -> String {
        self.labelled(text) + "\n"
    }

    /// With the name of the device that it is about, if there are several.
    pub fn labelled(&self, text: &str) -> String {
        match &self.device {
            Some(device) => format!("[{device}] {text}"),
            None => text.into(),
        }
    }
}

/// A reader that stops reading, such as `head`, is no reason to end a transfer.
fn write_lines(mut stream: Term, text: &str) {
    let is_on_screen = stream.is_term();
    let mut write = || drop(stream.write_all(text.as_bytes()));
    if is_on_screen { open_question::step_aside(write) } else { write() }
}

/// JSON leaves these characters bare, and a terminal would act on them.
fn inert_json(json: &str) -> String {
    let mut inert = String::with_capacity(json.len());
    for c in json.chars() {
        if matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            let _ = write!(inert, "\\u{:04x}", u32::from(c));
        } else {
            inert.push(c);
        }
    }
    inert
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_json_still_says_the_same() {
        let text = "a\u{1b}\u{9b}\u{202e}b";
        let line = inert_json(&json!(text).to_string());
        assert!(line.is_ascii());
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), text);
    }
}
