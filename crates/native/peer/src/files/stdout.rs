//! Bytes reach a file or a pipe exactly. A terminal gets them with its controls spelt out.

use std::fs::File;
use std::io::{self, IsTerminal, Write};

use skybridge_base::{Failure, Result, text};
use skybridge_transfer::{StoreReply, StoreRequest};

use super::errors::{misdirected, storage};
use super::flush::unless_unflushable;
use super::worker::Worker;

pub struct Stdout {
    /// Not `io::Stdout`, which would search every block for a line end.
    file: File,
    /// On a terminal, the bytes of a character that is not yet whole.
    undecoded: Option<Vec<u8>>,
}

impl Stdout {
    pub fn open() -> Result<Self> {
        #[cfg(unix)]
        let handle = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
        #[cfg(windows)]
        let handle = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
        let file = File::from(handle.map_err(unwritable)?);
        Ok(Self { undecoded: file.is_terminal().then(Vec::new), file })
    }

    pub fn carry_out(&mut self, request: StoreRequest) -> Result<StoreReply> {
        let reply = match request {
            StoreRequest::Write { data, .. } => self.write(&data).map(|()| StoreReply::Written),
            StoreRequest::Apply { .. } => {
                self.flush().map(|()| StoreReply::Applied { undone: Vec::new() })
            }
            StoreRequest::Inspect { .. } | StoreRequest::Read { .. } | StoreRequest::Space => {
                return Err(misdirected());
            }
        };
        reply.map_err(unwritable)
    }

    fn write(&mut self, data: &[u8]) -> io::Result<()> {
        let Some(undecoded) = &mut self.undecoded else { return self.file.write_all(data) };
        undecoded.extend(data);
        let unfinished = undecoded.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let rest = undecoded.split_off(undecoded.len() - unfinished);
        print_inert(&std::mem::replace(undecoded, rest))
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut self.undecoded {
            Some(undecoded) => print_inert(&std::mem::take(undecoded)),
            None if self.file.metadata()?.is_file() => unless_unflushable(self.file.sync_all()),
            None => Ok(()),
        }
    }
}

fn print_inert(bytes: &[u8]) -> io::Result<()> {
    print(&text::inert_lines(&String::from_utf8_lossy(bytes)))
}

fn print(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

pub async fn print_text(exact: String, printable: String) -> Result<()> {
    let is_terminal = io::stdout().is_terminal();
    let mut text = if is_terminal { printable } else { exact };
    if is_terminal && !text.ends_with('\n') {
        text.push('\n');
    }
    let mut printer = Worker::start(|text: String, reply| reply(print(&text)));
    printer.request(text);
    printer.reply().await.map_err(unwritable)
}

fn unwritable(error: io::Error) -> Failure {
    storage("write to standard output", &error)
}
