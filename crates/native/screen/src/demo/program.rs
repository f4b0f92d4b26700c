use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, getpid, getppid, kill_process, set_parent_process_death_signal,
};
use skybridge_base::{Failure, FailureCode, Result};

const START_TIMEOUT: Duration = Duration::from_secs(30);
const STOP_TIMEOUT: Duration = Duration::from_secs(2);
const CHECK_INTERVAL: Duration = Duration::from_millis(10);

/// A child that ends when this is dropped, or when the thread that started it dies in any way.
pub struct Program {
    name: String,
    child: Child,
}

impl Program {
    pub fn start(command: &mut Command) -> Result<Self> {
        // In a group of its own it is spared Ctrl+C, and lasts until the viewer has been told.
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        let parent = getpid();
        let die_with_parent = move || {
            set_parent_process_death_signal(Some(Signal::TERM))?;
            if getppid() == Some(parent) { Ok(()) } else { Err(Errno::SRCH.into()) }
        };
        // SAFETY: between fork and exec the closure makes two system calls, and neither allocates
        // nor takes a lock.
        #[allow(unsafe_code)]
        unsafe {
            command.pre_exec(die_with_parent);
        }

        let name = command.get_program().to_string_lossy().into_owned();
        match command.spawn() {
            Ok(child) => Ok(Self { name, child }),
            Err(error) => Err(start_failure(&name, error)),
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits for `ready` to give a value, for as long as the program runs.
    pub fn wait_for<T>(&mut self, mut ready: impl FnMut() -> Option<T>) -> Result<T> {
        let started = Instant::now();
        while started.elapsed() < START_TIMEOUT {
            if let Ok(Some(status)) = self.child.try_wait() {
                return Err(start_failure(&self.name, status));
            }
            if let Some(value) = ready() {
                return Ok(value);
            }
            thread::sleep(CHECK_INTERVAL);
        }
        Err(start_failure(&self.name, "it did not become ready"))
    }

    fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }
}

impl Drop for Program {
    /// Asks first, so that the X server removes its socket and its lock.
    fn drop(&mut self) {
        if self.is_running() {
            let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
        }
        let asked = Instant::now();
        while self.is_running() && asked.elapsed() < STOP_TIMEOUT {
            thread::sleep(CHECK_INTERVAL);
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn start_failure(name: &str, cause: impl std::fmt::Display) -> Failure {
    let message =
        format!("The demo desktop could not start {name} ({cause}). Check that it runs by itself.");
    Failure::new(FailureCode::Unsupported, message)
}
