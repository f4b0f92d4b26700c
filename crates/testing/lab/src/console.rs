//! Lets a benchmark use the native build in turn with others. Each line gets one in answer:
//!
//! - `time,SUBJECT,OPERATION,COUNT`: the milliseconds that it took
//! - `transcript,LIBRARY,OPERATION,FIRST,END`: [`transcript`] of those batches
//! - `study,NAME,ARGUMENT…`: what that study found, as JSON

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::error::Error;
use std::io::stdin;
use std::time::Instant;

use crate::agreement::transcript;
use crate::{library, studies, unknown, workloads};

pub fn serve() -> Result<(), Box<dyn Error>> {
    let mut prepared = HashMap::new();
    for line in stdin().lines() {
        let line = line?;
        match line.split(',').collect::<Vec<_>>()[..] {
            ["time", subject, operation, count] => {
                let workload = match prepared.entry((subject.to_owned(), operation.to_owned())) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(workloads::prepare(subject, operation)?),
                };
                let start = Instant::now();
                (0..count.parse::<u32>()?).try_for_each(|_| workload())?;
                println!("{}", start.elapsed().as_secs_f64() * 1000.0);
            }
            ["transcript", name, operation, first, end] => {
                println!(
                    "{}",
                    transcript(library(name)?, operation, first.parse()?..end.parse()?)?
                );
            }
            ["study", name, ref arguments @ ..] => println!("{}", studies::run(name, arguments)?),
            _ => return Err(unknown(&line).into()),
        }
    }
    Ok(())
}
