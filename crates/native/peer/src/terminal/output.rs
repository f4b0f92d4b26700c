use std::io::{self, Write};
use std::sync::mpsc;

use skybridge_command::Stream;
use tokio::sync::oneshot;

enum Order {
    Write(String),
    Flush(oneshot::Sender<io::Result<()>>),
}

/// A thread that writes text in order, so that a reader who has stopped holds up no connection.
#[derive(Clone)]
pub struct Writer(mpsc::Sender<(Stream, Order)>);

impl Writer {
    pub fn start() -> Self {
        let (orders, received) = mpsc::channel();
        std::thread::spawn(move || {
            let mut errors = [None, None];
            for (stream, order) in received {
                let error = &mut errors[usize::from(stream == Stream::Error)];
                match order {
                    Order::Write(text) => *error = error.take().or(write_now(stream, &text).err()),
                    Order::Flush(done) => drop(done.send(error.take().map_or(Ok(()), Err))),
                }
            }
        });
        Self(orders)
    }

    pub fn write(&self, stream: Stream, text: &str) {
        // The thread outlives every sender.
        let _ = self.0.send((stream, Order::Write(text.into())));
    }

    pub async fn flush(&self, stream: Stream) -> io::Result<()> {
        let (done, flushed) = oneshot::channel();
        let _ = self.0.send((stream, Order::Flush(done)));
        flushed.await.map_err(io::Error::other)?
    }
}

pub fn write_now(stream: Stream, text: &str) -> io::Result<()> {
    if stream == Stream::Error {
        return io::stderr().write_all(text.as_bytes());
    }
    io::stdout().write_all(text.as_bytes())?;
    io::stdout().flush()
}
