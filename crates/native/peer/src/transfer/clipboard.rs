use std::io;
use std::process::Stdio;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;

/// False where there is no clipboard. The text goes by a pipe, so no process list shows it, to a
/// program that keeps it after this process has ended.
pub async fn copy(text: &str) -> bool {
    for command in copy_commands() {
        if pipe_to(command, text).await.unwrap_or(false) {
            return true;
        }
    }
    false
}

fn copy_commands() -> Vec<Command> {
    if cfg!(target_os = "macos") {
        return vec![Command::new("pbcopy")];
    }
    let by_variable: [(&str, &str, &[&str]); 5] = [
        ("SystemRoot", "clip.exe", &[]),
        ("WSL_DISTRO_NAME", "clip.exe", &[]),
        ("WAYLAND_DISPLAY", "wl-copy", &[]),
        ("DISPLAY", "xclip", &["-selection", "clipboard"]),
        ("DISPLAY", "xsel", &["-ib"]),
    ];
    let is_set = |variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    let usable = by_variable.into_iter().filter(|(variable, ..)| is_set(*variable));
    let commands = usable.map(|(_, program, args)| {
        let mut command = Command::new(program);
        command.args(args);
        command
    });
    commands.collect()
}

async fn pipe_to(mut command: Command, text: &str) -> io::Result<bool> {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        stdin.write_all(text.as_bytes()).await?;
    }
    Ok(child.wait().await?.success())
}
