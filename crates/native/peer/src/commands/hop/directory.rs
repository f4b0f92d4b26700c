use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::json;
use skybridge_base::{Failure, FailureCode, Result, text};
use skybridge_crypto::Rng;
use skybridge_onion::{DEFAULT_DAYS, Publisher};

use crate::cli::Context;
use crate::driver::{Clock, seed};
use crate::files::errors::{reason, shown};
use crate::home::Home;

const LONGEST_FILE: u64 = 4 << 20;

/// Collect hops' descriptors into a signed list that expires
#[derive(clap::Args)]
pub struct Args {
    /// Files that hold descriptors, as hops print them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Write the list there, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// How long the list lasts
    #[arg(long, default_value_t = DEFAULT_DAYS)]
    days: u32,
}

pub fn run(Args { files, out, days }: Args, context: &Context) -> Result<()> {
    let files = files.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?;
    let mut rng = Rng::new(&seed()?);
    let published = publisher(context)?.publish(Clock::new().now(), &files, days, &mut rng)?;
    let reporter = &context.reporter;
    match &out {
        Some(out) => fs::write(out, format!("{}\n", published.list)).map_err(|error| {
            let message = format!("Cannot write {}: {}.", shown(out), reason(&error));
            Failure::new(FailureCode::Storage, message)
        })?,
        None => reporter.result(&published.list),
    }
    reporter.event("directory", &published);
    reporter.status(&format!("Signed a list of {} hops, for {days} days.", published.hops.len()));
    reporter.status(&format!("Once the hops have it, use: --via '{}'", published.via));
    Ok(())
}

pub fn show_pin(context: &Context) -> Result<()> {
    let pin = publisher(context)?.pin();
    context.reporter.event("pin", json!({ "pin": pin }));
    context.reporter.result(&pin);
    Ok(())
}

fn publisher(context: &Context) -> Result<Publisher> {
    Publisher::new(skybridge_oqs::provider(), &Home::new(&context.options)?.publisher_seed()?)
}

fn read(path: &Path) -> Result<(String, String)> {
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(LONGEST_FILE).read_to_end(&mut bytes)).map_err(
        |error| {
            let is_missing = error.kind() == io::ErrorKind::NotFound;
            let code = if is_missing { FailureCode::FileNotFound } else { FailureCode::Storage };
            Failure::new(code, format!("Cannot read {}: {}.", shown(path), reason(&error)))
        },
    )?;
    Ok((path.to_string_lossy().into(), text::decode(&bytes)))
}
