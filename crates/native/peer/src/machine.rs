use std::process::Stdio;
use std::time::Duration;

use chrono::{DateTime, Local};
use skybridge_base::Time;
use skybridge_command::Machine;
use skybridge_device::system::LocalBoxFuture;
use tokio::io::AsyncReadExt;
use tokio::process::Command;

const RUN_TIMEOUT: Duration = Duration::from_secs(20);

pub struct NativeMachine;

impl Machine for NativeMachine {
    fn utc_offset(&self, time: Time) -> i32 {
        let time = DateTime::from_timestamp((time.0 / 1000) as i64, 0);
        time.map_or(0, |time| time.with_timezone(&Local).offset().local_minus_utc())
    }

    fn node_version(&self) -> Option<String> {
        None
    }

    fn loads_webrtc(&self) -> LocalBoxFuture<'_, bool> {
        Box::pin(async { true })
    }

    fn native_output<'a>(&'a self, arguments: &'a [&'a str]) -> LocalBoxFuture<'a, String> {
        Box::pin(async move {
            let mut output = Vec::new();
            let run = async {
                let mut command = Command::new(std::env::current_exe().ok()?);
                command.args(arguments).stdin(Stdio::null()).stderr(Stdio::null());
                let mut child = command.stdout(Stdio::piped()).kill_on_drop(true).spawn().ok()?;
                child.stdout.take()?.read_to_end(&mut output).await.ok()
            };
            let _ = tokio::time::timeout(RUN_TIMEOUT, run).await;
            String::from_utf8_lossy(&output).into()
        })
    }
}
