// The endpoint keeps this service to itself, so it is compiled here.
#[path = "../../../crates/core/endpoint/src/services/pipe.rs"]
#[allow(unexpected_cfgs)]
#[rustfmt::skip] // It would look for the tests of that module in the wrong folder.
mod service;

use service::{Pipe, PipeInput, PipeOutput};
use skybridge_base::{Failure, Result, Service, Time};
use skybridge_fuzz::Tap;

use crate::desktop::Pair;

/// The hosts here only answer, so no peer may bring this about.
fn misuse(what: &str) -> Failure {
    panic!("the pipe was given {what}")
}

/// Writes once and then ends, and takes all that comes. Counts the peer's ends.
fn answer(pipe: &mut Pipe, unsent: &mut Option<Vec<u8>>, now: Time) -> Result<usize> {
    let mut ends = 0;
    while let Some(output) = pipe.poll() {
        match output {
            PipeOutput::Writable => {
                let input =
                    unsent.take().map_or(PipeInput::End, |bytes| PipeInput::Write { bytes });
                pipe.handle(now, input)?;
            }
            PipeOutput::Data { bytes } => {
                assert!(!bytes.is_empty());
                pipe.handle(now, PipeInput::Taken)?;
            }
            PipeOutput::Ended => ends += 1,
        }
    }
    Ok(ends)
}

fn converse(tap: &Tap) -> Result<usize> {
    let mut pair = Pair::new(tap, Pipe::default(), Pipe::default());
    let (mut question, mut reply, mut ends) = (Some(vec![1; 20]), Some(vec![2; 20]), 0);
    for _ in 0..8 {
        pair.advance()?;
        ends += answer(&mut pair.host, &mut question, pair.now)?;
        ends += answer(&mut pair.viewer, &mut reply, pair.now)?;
    }
    Ok(ends)
}

pub fn bytes(_: usize, tap: &Tap) -> bool {
    converse(tap) == Ok(2)
}
