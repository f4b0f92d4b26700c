//! The native peer: the same endpoint as in the browser and Node, on real sockets and files.

mod allocator;
mod cli;
mod commands;
mod devices;
mod driver;
mod files;
mod home;
mod nearby;
mod transfer;

use std::process::ExitCode;

use skybridge_base::{Failure, FailureCode, Result, text};

use crate::cli::{Arguments, Context, Reporter};

fn main() -> ExitCode {
    let reporter = Reporter::new(std::env::args_os());
    report_panics(reporter.clone());
    allocator::keep_freed_blocks();
    match run(&reporter) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            reporter.error(&failure);
            ExitCode::from(failure.code.exit_status())
        }
    }
}

fn run(reporter: &Reporter) -> Result<()> {
    let Some(Arguments { mut options, command }) = Arguments::read()? else { return Ok(()) };
    options.apply_settings()?;
    let context = Context { options, reporter: reporter.clone() };
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(unexpected)?;
    let outcome = tokio::task::LocalSet::new().block_on(&runtime, command.run(&context));
    // A name lookup that hangs must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

fn report_panics(reporter: Reporter) {
    std::panic::set_hook(Box::new(move |panic| {
        let failure = unexpected(panic.payload_as_str().unwrap_or("a fault with no message"));
        reporter.error(&failure);
        std::process::exit(failure.code.exit_status().into());
    }));
}

fn unexpected(cause: impl ToString) -> Failure {
    let cause = text::inert(&cause.to_string());
    Failure::new(FailureCode::Internal, format!("Unexpected error: {cause}"))
}
