use futures_util::future::LocalBoxFuture;
use skybridge_base::{Result, text};
use skybridge_device::system::ByteSink;

use crate::ui::Reporter;
use crate::{Context, Stream};

/// Bytes reach a file or a pipe exactly. A terminal gets them with its controls spelt out.
pub fn standard_output(context: &Context) -> Result<Box<dyn ByteSink>> {
    if context.reporter.screen.terminal.is_terminal(Stream::Output) {
        Ok(Box::new(InertSink { reporter: context.reporter.clone(), undecoded: Vec::new() }))
    } else {
        context.system.disk.stdout()
    }
}

struct InertSink {
    reporter: Reporter,
    /// The bytes of a character that is not yet whole.
    undecoded: Vec<u8>,
}

impl InertSink {
    async fn print_all_but(&mut self, kept: usize) -> Result<()> {
        let bytes: Vec<_> = self.undecoded.drain(..self.undecoded.len() - kept).collect();
        self.reporter.print_received(&text::inert_lines(&String::from_utf8_lossy(&bytes))).await
    }
}

impl ByteSink for InertSink {
    fn write(&mut self, bytes: Vec<u8>) -> LocalBoxFuture<'_, Result<()>> {
        self.undecoded.extend(bytes);
        let unfinished = self.undecoded.utf8_chunks().last().map_or(0, |it| it.invalid().len());
        Box::pin(self.print_all_but(unfinished))
    }

    fn close(&mut self) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(self.print_all_but(0))
    }
}
