//! Native measurements that are more than one time: each side's share, sizes, and simulations.
//! Times are in milliseconds.

mod ciphers;
mod negotiation;
mod network;
#[cfg(feature = "rivals")]
mod noise;
mod transfer;

use std::error::Error;
use std::str::FromStr;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use skybridge_handshake::catalogue;

use crate::{provider, unknown};

type Outcome<T = Value> = Result<T, Box<dyn Error>>;

/// Each study documents its arguments.
pub fn run(name: &str, arguments: &[&str]) -> Outcome {
    let arguments = &mut Arguments(arguments.iter());
    match name {
        "catalogue" => Ok(json!(catalogue(provider("rustcrypto")?)?)),
        "connect" => network::connect(arguments),
        "frames" => negotiation::frames(arguments),
        #[cfg(feature = "rivals")]
        "noise" => noise::sides(arguments),
        "pad" => ciphers::pad(arguments),
        "route" => network::route(arguments),
        "seal" => ciphers::seal(arguments),
        "select" => negotiation::select(arguments),
        "sides" => negotiation::sides(arguments),
        "transfer" => transfer::run(arguments),
        _ => Err(unknown(name).into()),
    }
}

struct Arguments<'a>(std::slice::Iter<'a, &'a str>);

impl<'a> Arguments<'a> {
    fn text(&mut self) -> Outcome<&'a str> {
        Ok(self.0.next().ok_or("A study lacks an argument.")?)
    }

    fn parse<T: FromStr<Err: Error + 'static>>(&mut self) -> Outcome<T> {
        Ok(self.text()?.parse()?)
    }

    fn span(&mut self) -> Outcome<Duration> {
        self.parse().map(Duration::from_millis)
    }

    fn remaining_numbers(&mut self) -> Outcome<Vec<usize>> {
        self.0.by_ref().map(|number| Ok(number.parse()?)).collect()
    }
}

/// Adds the time that `work` takes to `total`.
fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += millis(start.elapsed());
    result
}

fn millis(span: Duration) -> f64 {
    span.as_secs_f64() * 1000.0
}
