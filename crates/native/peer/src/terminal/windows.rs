use std::io::{IsTerminal, Read, stderr, stdin, stdout};

pub use tokio::signal::windows::CtrlC as Signal;
use tokio::sync::Mutex;
use tokio::task::{JoinHandle, spawn_blocking};

/// A read cannot be called off, so the next one takes it over.
static READING: Mutex<Option<JoinHandle<Vec<u8>>>> = Mutex::const_new(None);

/// Whether standard output and error lead to one place.
pub fn is_one_output() -> bool {
    stdout().is_terminal() && stderr().is_terminal()
}

pub async fn read() -> Vec<u8> {
    let read = || {
        let mut buffer = [0; 4096];
        let length = stdin().read(&mut buffer).unwrap_or(0);
        buffer[..length].to_vec()
    };
    let mut reading = READING.lock().await;
    let bytes = reading.get_or_insert_with(|| spawn_blocking(read)).await;
    *reading = None;
    bytes.unwrap_or_default()
}

/// The console edits the line itself.
pub fn set_raw(is_raw: bool) -> bool {
    !is_raw
}

pub fn signals() -> Vec<Signal> {
    tokio::signal::windows::ctrl_c().into_iter().collect()
}
