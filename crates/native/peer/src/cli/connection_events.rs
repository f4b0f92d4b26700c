use qrcode::render::Renderer;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use serde::Serialize;
use serde_json::json;
use skybridge_endpoint::{ConnectionEvent, ConnectionInfo, Path};

use super::Reporter;
use super::embedded_relay::EmbeddedRelay;

/// What is printed with a code.
pub struct CodeHints<'a> {
    pub peer_command: Option<&'static str>,
    pub relay: Option<&'a EmbeddedRelay>,
}

pub fn path_name(path: Path) -> &'static str {
    match path {
        Path::Relay => "the relay",
        Path::Webrtc => "WebRTC",
        Path::Tcp => "direct TCP",
    }
}

pub fn report(event: &ConnectionEvent, reporter: &Reporter, hints: CodeHints) {
    match event {
        ConnectionEvent::Code { code, link } => show_code(code, link, reporter, hints),
        ConnectionEvent::Circuit { circuit } => {
            reporter.event("circuit", circuit);
            reporter.status(&format!("Built a circuit through {}.", circuit.hops.join(", ")));
        }
        ConnectionEvent::PeerJoined => reporter.event("peerJoined", ()),
        ConnectionEvent::Connected { info } => {
            reporter.event("connected", info);
            reporter.status(&describe_connection(info));
        }
        ConnectionEvent::Path { path } => {
            reporter.event("path", json!({ "path": path }));
            reporter.status(&format!("Now over {}.", path_name(*path)));
        }
        ConnectionEvent::Stalled { message } => {
            reporter.event("stalled", json!({ "message": message }));
            reporter.status(message);
        }
        ConnectionEvent::Resumed => {
            reporter.event("resumed", ());
            reporter.status("Connected again.");
        }
        ConnectionEvent::Warning { message } => reporter.warn(message),
    }
}

fn show_code(code: &str, link: &str, reporter: &Reporter, hints: CodeHints) {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Fields<'a> {
        code: &'a str,
        link: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        network_link: Option<&'a str>,
    }
    let network_link = hints.relay.and_then(|relay| relay.network_link(link));
    let network_link = network_link.as_deref();
    reporter.event("code", Fields { code, link, network_link });
    if reporter.is_terminal()
        && let Some(picture) = qr_code(network_link.unwrap_or(link))
    {
        // Lines that wrap cannot be scanned.
        if picture.lines().all(|line| line.chars().count() <= reporter.columns()) {
            reporter.result(&picture);
        } else {
            reporter.status("This window is too narrow for the QR code.");
        }
    }
    reporter.result(&format!("Code: {}", reporter.strong(code)));
    reporter.result(&format!("Link: {link}"));
    if let Some(link) = network_link {
        reporter.result(&format!("From another machine: {link}"));
        reporter.status("A browser there will warn of the certificate, which is made on the spot.");
    }
    if let Some(command) = hints.peer_command {
        let how = if hints.relay.is_some() {
            "on this network and type the code"
        } else {
            "and paste it there"
        };
        reporter.status(&format!("Open the link, or run \"skybridge {command}\" {how}."));
    }
}

/// Drawn for light text on a dark terminal, with a thin border so that it takes few lines.
fn qr_code(link: &str) -> Option<String> {
    let code = QrCode::with_error_correction_level(link, EcLevel::L).ok()?;
    let modules = code.to_colors();
    let mut renderer = Renderer::new(&modules, code.width(), 1);
    Some(renderer.dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build())
}

fn describe_connection(info: &ConnectionInfo) -> String {
    let ConnectionInfo { peer_name, suite, .. } = info;
    let path = path_name(info.path);
    let strength = if info.post_quantum { "post-quantum" } else { "NOT post-quantum" };
    let secrecy = if info.forward_secret { "forward secret" } else { "not forward secret" };
    format!("Connected to {peer_name} over {path} ({suite}: {strength}, {secrecy}).")
}
