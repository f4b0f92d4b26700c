//! Gets a code in ways that no process list shows.

use rustyline::completion::Completer;
use rustyline::config::{Behavior, CompletionType, Config};
use rustyline::history::DefaultHistory;
use rustyline::{Editor, Helper, highlight, hint, validate};
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_endpoint::Invitation;
use skybridge_handshake::Code;

use super::{Reporter, interrupt, prompt};

const QUESTION: &str = "Code or link (Tab completes a word): ";
const MOST_COMPLETIONS: usize = 60;
const WORDS_IN_A_CODE: usize = 3;

/// From `SKYBRIDGE_CODE`, or else from a prompt. `may_read_pipe` is false when a piped standard
/// input carries the payload.
pub async fn read_code(reporter: &Reporter, may_read_pipe: bool) -> Result<String> {
    if let Some(code) = std::env::var("SKYBRIDGE_CODE").ok().filter(|code| !code.is_empty()) {
        return Ok(code);
    }
    if prompt::has_terminal() {
        let reporter = reporter.clone();
        let typed = tokio::task::spawn_blocking(move || ask_terminal(&reporter)).await;
        return typed.map_err(|_| no_code())?;
    }
    let piped = if may_read_pipe { prompt::piped_line().await } else { None };
    piped.ok_or_else(no_code)
}

/// A slip is caught here, where it does not cost the code, and the line is offered again.
fn ask_terminal(reporter: &Reporter) -> Result<String> {
    // Standard output may be about to carry the payload.
    let config =
        Config::builder().behavior(Behavior::PreferTerm).completion_type(CompletionType::List);
    let mut editor: Editor<WordList, DefaultHistory> =
        Editor::with_config(config.build()).map_err(|_| no_code())?;
    editor.set_helper(Some(WordList));
    let mut line = String::new();
    loop {
        line = editor
            .readline_with_initial(QUESTION, (&line, ""))
            .map_err(|_| interrupt::cancelled())?;
        match Invitation::parse(&line) {
            Ok(_) => return Ok(line),
            Err(failure) if reporter.is_json() => return Err(failure),
            Err(_) if line.trim().is_empty() => {}
            Err(failure) => reporter.status(&failure.message),
        }
    }
}

fn no_code() -> Failure {
    let message = "No code was given. Put it on the command line, or set SKYBRIDGE_CODE.";
    Failure::new(FailureCode::Usage, message)
}

/// Where the last word begins, and what it could become. A whole word gains its hyphen, unless it
/// is the last of the three.
fn completions(line: &str) -> (usize, Vec<String>) {
    let begun = line.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let start = line.len() - begun.len();
    let since_number = line.rsplit_once(|c: char| c.is_ascii_digit()).unwrap_or_default().1;
    let position = since_number.matches(['-', ' ']).count();
    let words = Code::complete(&begun.to_ascii_lowercase());
    if !(1..=WORDS_IN_A_CODE).contains(&position) || words.len() > MOST_COMPLETIONS {
        return (start, Vec::new());
    }
    let hyphen = if position < WORDS_IN_A_CODE && words.len() == 1 { "-" } else { "" };
    (start, words.iter().map(|word| format!("{word}{hyphen}")).collect())
}

struct WordList;

impl Completer for WordList {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(completions(line.get(..cursor).unwrap_or(line)))
    }
}

impl hint::Hinter for WordList {
    type Hint = String;
}
impl highlight::Highlighter for WordList {}
impl validate::Validator for WordList {}
impl Helper for WordList {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn completes_the_words_of_a_code_and_nothing_else() {
        assert_eq!(completions("42-Mapl"), (3, vec!["maple-".into()]));
        assert_eq!(completions("https://x/#42 maple orbit canva"), (26, vec!["canvas".into()]));
        for line in ["", "mapl", "42-", "42mapl", "42-maple-orbit-canvas-mapl", "42-é"] {
            assert_eq!(completions(line).1, Vec::<String>::new(), "{line}");
        }
    }
}
