use futures_util::StreamExt;
use skybridge_base::Result;
use skybridge_endpoint::{Input, PipeConfig, PipeInput, PipeOutput, Purpose, ServiceConfig};

use crate::system::{ByteSink, ByteStream};
use crate::worker::Worker;
use crate::{Connection, Context, Output, Peer};

/// A stream of bytes each way. It resolves when each side has taken all that the other wrote.
pub async fn pipe(
    context: &Context,
    peer: &Peer,
    mut source: ByteStream,
    mut sink: Box<dyn ByteSink>,
) -> Result<()> {
    let mut reader = Worker::new(async move |()| source.next().await.transpose());
    let mut writer = Worker::new(async move |bytes: Option<Vec<u8>>| match bytes {
        Some(bytes) => sink.write(bytes).await.map(|()| Some(PipeInput::Taken)),
        None => sink.close().await.map(|()| None),
    });
    let mut connection = Connection::new(context, Purpose::Pipe)?;
    let running = async {
        connection.meet(peer).await?;
        connection.handle(Input::Start { service: ServiceConfig::Pipe { config: PipeConfig {} } });
        let mut is_closing = false;
        loop {
            let input = tokio::select! {
                biased;
                read = reader.reply() => {
                    Some(read?.map_or(PipeInput::End, |bytes| PipeInput::Write { bytes }))
                }
                written = writer.reply() => {
                    is_closing = false;
                    written?
                }
                output = connection.next() => {
                    let Some(output) = output? else { break };
                    let Output::Pipe { output } = output else { continue };
                    is_closing |= output == PipeOutput::Ended;
                    match output {
                        PipeOutput::Writable => reader.request(()),
                        PipeOutput::Data { bytes } => writer.request(Some(bytes)),
                        PipeOutput::Ended => writer.request(None),
                    }
                    None
                }
            };
            if let Some(input) = input {
                connection.handle(Input::Pipe { input });
            }
        }
        if is_closing { context.unless_cancelled(writer.reply()).await.map(drop) } else { Ok(()) }
    };
    let outcome = running.await;
    connection.finish(outcome).await
}
