//! Says one thing to a program that has called `connect`, and prints its answer.
//!
//!     cargo run -p skybridge-example -- http://RELAY CODE MESSAGE
//!
//! It speaks plain `ws://` and opens no direct path. `crates/native/peer` is a platform that does
//! it all.

use std::error::Error;
use std::io::{ErrorKind, Write, stdout};
use std::net::TcpStream;
use std::rc::Rc;
use std::task::Waker;
use std::time::{Duration, Instant, UNIX_EPOCH};

use serde_json::json;
use skybridge_base::Time;
use skybridge_crypto::Secret;
use skybridge_crypto::provider::RustCrypto;
use skybridge_endpoint::{Endpoint, Environment, Input, LinkCommand, LinkId, Meeting, Output};
use skybridge_endpoint::{PipeConfig, PipeInput, PipeOutput, ServiceConfig};
use skybridge_session::SoftwareJobs;
use tungstenite::stream::MaybeTlsStream;
use tungstenite::{Message, WebSocket};

type Socket = WebSocket<MaybeTlsStream<TcpStream>>;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [relay, code, message] =
        <[String; 3]>::try_from(args).map_err(|_| "Give a relay, a code and a message.")?;
    let (began, epoch) = (Instant::now(), Time(0) + UNIX_EPOCH.elapsed()?);
    let now = || epoch + began.elapsed();

    let mut seed = [0u8; 32];
    getrandom::fill(&mut seed).map_err(|error| error.to_string())?;
    // RustCrypto answers at once, so nothing needs waking.
    let (provider, waker) = (Rc::new(RustCrypto), Waker::noop().clone());
    let environment = Environment { provider, waker, seed: Secret::from(seed) };
    let config = json!({"name": "Rust example", "purposes": ["pipe"], "directPaths": []});
    let mut endpoint = Endpoint::<Vec<u8>>::new(serde_json::from_value(config)?, environment)?;
    endpoint.handle(now(), Input::Start { service: ServiceConfig::Pipe { config: PipeConfig {} } });
    endpoint.handle(now(), Input::Meet { meeting: Meeting::Code { relay, code } });

    let mut unsent = Some(message.into_bytes());
    let mut jobs = SoftwareJobs::default();
    let mut socket = None;
    loop {
        while let Some(output) = endpoint.poll(now()) {
            match output {
                Output::Link { command } => obey(command, &mut socket)?,
                Output::Job { job } => {
                    if let Some(result) = jobs.run(job) {
                        endpoint.complete(now(), result);
                    }
                }
                Output::Pipe { output: PipeOutput::Writable } => {
                    let input =
                        unsent.take().map_or(PipeInput::End, |bytes| PipeInput::Write { bytes });
                    endpoint.handle(now(), Input::Pipe { input });
                }
                Output::Pipe { output: PipeOutput::Data { bytes } } => {
                    stdout().write_all(&bytes)?;
                    endpoint.handle(now(), Input::Pipe { input: PipeInput::Taken });
                }
                Output::Closed { failure: Some(failure) } => return Err(failure.into()),
                Output::Closed { failure: None } => return Ok(()),
                _ => {}
            }
        }

        let (link, socket) = socket.as_mut().ok_or("The relay has gone.")?;
        let wait = endpoint.deadline().map(|due| due.since(now()).max(Duration::from_millis(1)));
        if let MaybeTlsStream::Plain(stream) = socket.get_ref() {
            stream.set_read_timeout(wait)?;
        }
        match socket.read() {
            Ok(Message::Binary(bytes)) => endpoint.accept(now(), *link, bytes.to_vec()),
            Ok(Message::Text(text)) => {
                endpoint.handle(now(), Input::Text { link: *link, text: text.as_str().into() });
            }
            Ok(_) => {}
            Err(tungstenite::Error::Io(error))
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
            Err(error) => {
                endpoint
                    .handle(now(), Input::LinkClosed { link: *link, reason: error.to_string() });
            }
        }
    }
}

fn obey(
    command: LinkCommand<Vec<u8>>,
    socket: &mut Option<(LinkId, Socket)>,
) -> Result<(), Box<dyn Error>> {
    match (command, socket.as_mut()) {
        (LinkCommand::DialRelay { link, url }, _) => {
            *socket = Some((link, tungstenite::connect(url)?.0));
        }
        (LinkCommand::Send { bytes, .. }, Some((_, open))) => open.send(Message::binary(bytes))?,
        (LinkCommand::SendText { text, .. }, Some((_, open))) => open.send(Message::text(text))?,
        (LinkCommand::Close { .. }, _) => *socket = None,
        _ => {}
    }
    Ok(())
}
