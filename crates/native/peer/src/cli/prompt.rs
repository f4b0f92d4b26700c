//! Questions for the user. Each is a future, so a connection stays alive while one is open.

use std::io::{BufRead, IsTerminal, Read};
use std::sync::LazyLock;
use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Result};
use tokio::sync::{Mutex, mpsc};

use super::{Reporter, interrupt, open_question};

const MAX_ANSWER: u64 = 4096;
const PIPED_ANSWER_WAIT: Duration = Duration::from_secs(3);

/// One reader serves all questions, so one that is withdrawn does not swallow the next answer.
static LINES: LazyLock<Mutex<mpsc::Receiver<String>>> = LazyLock::new(|| {
    let (lines, receiver) = mpsc::channel(1);
    std::thread::spawn(move || {
        while let Some(line) = read_line()
            && lines.blocking_send(line).is_ok()
        {}
    });
    Mutex::new(receiver)
});

fn read_line() -> Option<String> {
    #[cfg(target_os = "linux")]
    await_typed_line();
    let mut line = Vec::new();
    let length = std::io::stdin().lock().take(MAX_ANSWER).read_until(b'\n', &mut line).ok()?;
    // The terminal has ended the line.
    open_question::set(None);
    (length > 0).then(|| String::from_utf8_lossy(&line).trim().into())
}

/// A job that is reading its terminal is suspended when it is put in the background. So this
/// waits, with no read, until there is a line and the job is in the foreground.
#[cfg(target_os = "linux")]
fn await_typed_line() {
    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::{process::getpgrp, termios::tcgetpgrp};

    let stdin = std::io::stdin();
    while has_terminal() {
        let polled = poll(&mut [PollFd::new(&stdin, PollFlags::IN)], None);
        if polled.is_ok() && !tcgetpgrp(&stdin).is_ok_and(|foreground| foreground != getpgrp()) {
            return;
        }
        std::thread::sleep(Duration::from_millis(250));
    }
}

pub fn has_terminal() -> bool {
    std::io::stdin().is_terminal()
}

/// One line from standard input, trimmed.
pub async fn ask(reporter: &Reporter, question: &str) -> Result<String> {
    let mut lines = LINES.lock().await;
    // What was typed before the question was shown is no answer to it.
    while has_terminal() && lines.try_recv().is_ok() {}
    reporter.question(question);
    open_question::set(has_terminal().then_some(question));
    let open_line = OpenLine;
    let line = lines.recv().await.ok_or_else(|| {
        let message = "There is nobody to ask, as standard input has ended. Use --yes to agree.";
        Failure::new(FailureCode::Usage, message)
    })?;
    std::mem::forget(open_line);
    Ok(line)
}

/// Ends the line of a question that is left unanswered.
struct OpenLine;

impl Drop for OpenLine {
    fn drop(&mut self) {
        open_question::set(None);
        if has_terminal() {
            let _ = console::Term::stderr().write_line("");
        }
    }
}

/// `None` once standard input has ended. Cancel-safe.
pub async fn next_line() -> Option<String> {
    LINES.lock().await.recv().await
}

/// An answer that was piped in. It is not waited for, as a script may never send one.
pub async fn piped_line() -> Option<String> {
    tokio::time::timeout(PIPED_ANSWER_WAIT, next_line()).await.ok().flatten()
}

/// Asks until the answer begins one of the words, so that a stray Enter decides nothing.
/// `None` if there is no terminal and no such answer was piped in.
pub async fn choose<T: Copy>(
    reporter: &Reporter,
    question: &str,
    choices: &[(&str, T)],
) -> Result<Option<T>> {
    let meaning = |answer: String| {
        let answer = answer.to_lowercase();
        let choice =
            choices.iter().find(|(word, _)| !answer.is_empty() && word.starts_with(&answer));
        choice.map(|(_, meaning)| *meaning)
    };
    if !has_terminal() {
        return Ok(piped_line().await.and_then(meaning));
    }
    loop {
        let answer = ask(reporter, question).await.map_err(|_| interrupt::cancelled())?;
        if let Some(choice) = meaning(answer) {
            return Ok(Some(choice));
        }
    }
}
