//! One pipe, read by several. It is read only when all that are left want more, so the slowest sets
//! the pace and nothing piles up.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

const CHUNK_BYTES: usize = 256 * 1024;

/// Dropping it lets the others go on.
pub struct Branch {
    wants: Sender<()>,
    chunks: Receiver<io::Result<Arc<[u8]>>>,
    rest: Cursor<Arc<[u8]>>,
}

pub fn fan_out(mut source: impl Read + Send + 'static, count: usize) -> Vec<Branch> {
    let open = |_| {
        let ((wants, wanted), (feed, chunks)) = (channel(), channel());
        (Branch { wants, chunks, rest: Cursor::default() }, (wanted, feed))
    };
    let (branches, mut ends): (Vec<_>, Vec<_>) = (0..count).map(open).unzip();
    std::thread::spawn(move || {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            ends.retain(|(wanted, _)| wanted.recv().is_ok());
            if ends.is_empty() {
                return;
            }
            let chunk = source.read(&mut buffer).map(|length| Arc::from(&buffer[..length]));
            for (_, feed) in &ends {
                let copy_error =
                    |error: &io::Error| io::Error::new(error.kind(), error.to_string());
                let _ = feed.send(chunk.as_ref().map(Arc::clone).map_err(copy_error));
            }
            if chunk.is_ok_and(|chunk| chunk.is_empty()) {
                return;
            }
        }
    });
    branches
}

impl Read for Branch {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.rest.position() == self.rest.get_ref().len() as u64 {
            let _ = self.wants.send(());
            // The thread is gone only after the pipe's end.
            let Ok(chunk) = self.chunks.recv() else { return Ok(0) };
            self.rest = Cursor::new(chunk?);
        }
        self.rest.read(buffer)
    }
}
