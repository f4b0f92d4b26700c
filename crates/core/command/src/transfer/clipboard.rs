use crate::Context;

/// Does nothing where there is no clipboard, or nobody to paste. The link goes by a pipe, so no
/// process list shows it, to a program that keeps it after this process has ended.
pub fn copy_link(context: &Context, link: String) {
    if !context.reporter.is_terminal() {
        return;
    }
    let (commands, reporter) = (copy_commands(context), context.reporter.clone());
    context.system.runtime.spawn(Box::pin(async move {
        for command in commands {
            let command: Vec<_> = command.iter().map(String::as_str).collect();
            if reporter.screen.terminal.pipe_to(&command, &link).await {
                return reporter.status("The link is on the clipboard.");
            }
        }
    }));
}

fn copy_commands(context: &Context) -> Vec<Vec<String>> {
    let by_variable = [
        ("WSL_DISTRO_NAME", "clip.exe"),
        ("WAYLAND_DISPLAY", "wl-copy"),
        ("DISPLAY", "xclip -selection clipboard"),
        ("DISPLAY", "xsel -ib"),
    ];
    match (context.system.runtime.os(), context.variable("SystemRoot")) {
        ("macos", _) => vec![vec!["pbcopy".into()]],
        // Windows would look for a bare name in the current folder first.
        ("windows", Some(root)) => vec![vec![format!("{root}\\System32\\clip.exe")]],
        _ => {
            let usable = by_variable.iter().filter(|(name, _)| context.variable(name).is_some());
            usable.map(|(_, line)| line.split(' ').map(String::from).collect()).collect()
        }
    }
}
