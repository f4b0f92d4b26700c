//! Where a sender's bytes come from.

use std::io::{self, Read};

use skybridge_transfer::{Fetched, FileKind, FileStamp, ReadPart, ReadResult};
use skybridge_transfer::{SenderInput, SourceEntry, SourceRange};

use super::errors::reason;
use super::reader::failed_part;
use super::worker::Worker;

pub trait Source: Send {
    /// Gives `page` what a folder holds or, without one, what the user chose.
    fn list(
        &mut self,
        folder: Option<u32>,
        follow_links: bool,
        page: &dyn Fn(Vec<SourceEntry>),
    ) -> io::Result<()>;

    fn read(&mut self, ranges: &[SourceRange]) -> ReadResult;

    /// What is at an absolute path. Asked only of a source that gives its entries a `path`.
    fn fetch(&self, _path: &[u8], _limit: u32) -> Fetched {
        Fetched::default()
    }
}

enum Request {
    List { folder: Option<u32>, follow_links: bool },
    Read(Vec<SourceRange>),
    Fetch { path: Vec<u8>, limit: u32 },
}

pub struct SourceThread(Worker<Request, SenderInput>);

impl SourceThread {
    pub fn start(mut source: Box<dyn Source>) -> Self {
        Self(Worker::start(move |request, reply| match request {
            Request::List { folder, follow_links } => {
                let page = |entries| reply(SenderInput::Entries { entries });
                let error = source.list(folder, follow_links, &page).err();
                reply(SenderInput::Listed { error: error.as_ref().map(reason) });
            }
            Request::Read(ranges) => reply(SenderInput::Read { result: source.read(&ranges) }),
            Request::Fetch { path, limit } => {
                reply(SenderInput::Fetched { file: source.fetch(&path, limit) });
            }
        }))
    }

    pub fn list(&self, folder: Option<u32>, follow_links: bool) {
        self.0.request(Request::List { folder, follow_links });
    }

    pub fn read(&self, ranges: Vec<SourceRange>) {
        self.0.request(Request::Read(ranges));
    }

    pub fn fetch(&self, path: Vec<u8>, limit: u32) {
        self.0.request(Request::Fetch { path, limit });
    }

    /// Cancel-safe.
    pub async fn answer(&mut self) -> SenderInput {
        self.0.reply().await
    }
}

/// An entry of which only the name and kind are known.
pub fn bare_entry(id: u32, name: String, kind: FileKind) -> SourceEntry {
    SourceEntry {
        id,
        name,
        raw_name: None,
        kind,
        stamp: FileStamp::default(),
        mode: None,
        target: None,
        unallocated: false,
        path: None,
        identity: None,
        error: None,
    }
}

/// Offers standard input as one file. Nothing is read until the offer is accepted.
pub struct StdinSource {
    name: String,
    input: Box<dyn Read + Send>,
    buffer: Vec<u8>,
}

impl StdinSource {
    pub fn new(name: String, input: impl Read + Send + 'static) -> Self {
        Self { name, input: Box::new(input), buffer: Vec::new() }
    }
}

impl Source for StdinSource {
    fn list(&mut self, _: Option<u32>, _: bool, page: &dyn Fn(Vec<SourceEntry>)) -> io::Result<()> {
        page(vec![bare_entry(0, self.name.clone(), FileKind::Stream)]);
        Ok(())
    }

    /// The core reads a stream one range at a time.
    fn read(&mut self, ranges: &[SourceRange]) -> ReadResult {
        self.buffer.resize(ranges.first().map_or(0, |range| range.length as usize), 0);
        let (length, part) = loop {
            match self.input.read(&mut self.buffer) {
                Ok(length) => {
                    break (length, ReadPart { length: length as u32, ..Default::default() });
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => break (0, failed_part(&error)),
            }
        };
        ReadResult { data: self.buffer[..length].to_vec(), parts: vec![part] }
    }
}
