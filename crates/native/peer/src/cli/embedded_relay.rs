//! The relay that a code's maker runs when none is set. There is one room implementation, in the
//! Node command line, so this starts that as a child.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde::Deserialize;
use skybridge_base::{Failure, FailureCode, Result, text};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::Reporter;

const PACKAGE: &str = "skybridge-compass";
const SCRIPT: &str = "node/bin/skybridge.js";
const START_TIMEOUT: Duration = Duration::from_secs(20);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

/// The child ends when its standard input does, so it never outlives this process.
pub struct EmbeddedRelay {
    child: Child,
    url: String,
    network_url: Option<String>,
}

/// What the relay announces on the local network.
#[derive(Clone, Copy)]
pub enum Announced {
    Code,
    Listener,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum ChildEvent {
    Listening { url: String, network_url: Option<String> },
    Warning { message: String },
    Error { message: String },
}

impl EmbeddedRelay {
    pub async fn start(announced: Announced, reporter: &Reporter) -> Result<Self> {
        let Some(program) = find_command_line() else {
            let message = "No relay is set. Name one with --relay URL or SKYBRIDGE_RELAY. \
                 This program can start its own only where SkyBridge for Node is installed too.";
            return Err(Failure::new(FailureCode::RelayUnreachable, message));
        };
        let started = timeout(START_TIMEOUT, Self::spawn(&program, announced, reporter)).await;
        started.unwrap_or_else(|_| Err("it did not start in time".into())).map_err(|cause| {
            let cause = text::excerpt(&cause, 300);
            let message = format!("Cannot start a relay here ({cause}). Name one with --relay.");
            Failure::new(FailureCode::RelayUnreachable, message)
        })
    }

    async fn spawn(
        program: &Path,
        announced: Announced,
        reporter: &Reporter,
    ) -> Result<Self, String> {
        let mut command = Command::new(program);
        if program.extension().is_some_and(|extension| extension == "js") {
            command = Command::new("node");
            command.arg(program);
        }
        let announced = match announced {
            Announced::Code => "code",
            Announced::Listener => "listener",
        };
        command.args(["relay", "--embedded", announced, "--json"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // Ctrl-C must not end the relay before it has carried our last words.
        #[cfg(unix)]
        command.process_group(0);

        let name = command.as_std().get_program().display().to_string();
        let mut child = command.spawn().map_err(|error| format!("{name}: {error}"))?;
        let mut lines = BufReader::new(child.stdout.take().ok_or("it has no output")?).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            match serde_json::from_str(&line) {
                Ok(ChildEvent::Listening { url, network_url }) => {
                    return Ok(Self { child, url, network_url });
                }
                Ok(ChildEvent::Warning { message }) => reporter.warn(&text::inert(&message)),
                Ok(ChildEvent::Error { message }) => return Err(message),
                Err(_) => {}
            }
        }
        Err(format!("{} ended at once", program.display()))
    }

    /// The address for this process and for a browser on this machine.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// `link` as other machines can open it, if this one is on a network.
    pub fn network_link(&self, link: &str) -> Option<String> {
        Some(link.replacen(&format!("{}/", self.url), self.network_url.as_ref()?, 1))
    }

    pub async fn close(mut self) {
        // Waiting closes the child's input first.
        if timeout(CLOSE_TIMEOUT, self.child.wait()).await.is_err() {
            let _ = self.child.start_kill();
        }
    }
}

fn find_command_line() -> Option<PathBuf> {
    if let Some(named) = std::env::var_os("SKYBRIDGE_CLI").filter(|name| !name.is_empty()) {
        return Some(named.into());
    }
    let beside_us = std::env::current_exe().ok();
    let on_path = which::which_all("skybridge").into_iter().flatten();
    beside_us.into_iter().chain(on_path).find_map(|program| script_of_package(&program))
}

/// Another project has a command of the same name, so a program is judged by the package that
/// holds it, and is never run to find out.
fn script_of_package(program: &Path) -> Option<PathBuf> {
    let program = program.canonicalize().ok()?;
    // On Windows npm leaves a shim beside `node_modules`, in place of a link into it.
    let behind_shim = program.with_file_name("node_modules").join(PACKAGE);
    // As far up as the checkout is from `target/TRIPLE/release/`.
    let mut folders = program.ancestors().skip(1).take(4).chain([behind_shim.as_path()]);
    folders.find(|folder| is_our_package(folder)).map(|package| package.join(SCRIPT))
}

fn is_our_package(folder: &Path) -> bool {
    let manifest = std::fs::read(folder.join("package.json")).unwrap_or_default();
    serde_json::from_slice::<serde_json::Value>(&manifest).is_ok_and(|json| json["name"] == PACKAGE)
}
