//! What every connection prints.

use qrcode::render::Renderer;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use serde::Serialize;
use serde_json::json;
use skybridge_device::{Event, NearbyLink};
use skybridge_endpoint::{ConnectionEvent, ConnectionInfo, Path};

use super::Reporter;

pub fn path_name(path: Path) -> &'static str {
    match path {
        Path::Relay => "the relay",
        Path::Webrtc => "WebRTC",
        Path::Tcp => "direct TCP",
    }
}

/// `peer_command` is what the other side runs to use a code, such as `receive`.
pub fn report(event: &Event, reporter: &Reporter, peer_command: Option<&str>) {
    match event {
        Event::Code { code, link, nearby } => {
            show_code(code, link, nearby.as_ref(), reporter, peer_command);
        }
        Event::Connection(event) => report_connection(event, reporter),
        _ => {}
    }
}

fn report_connection(event: &ConnectionEvent, reporter: &Reporter) {
    match event {
        ConnectionEvent::Code { .. } => {}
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

fn show_code(
    code: &str,
    link: &str,
    nearby: Option<&NearbyLink>,
    reporter: &Reporter,
    peer_command: Option<&str>,
) {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Fields<'a> {
        code: &'a str,
        link: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        network_link: Option<&'a str>,
    }
    let network_link = nearby.and_then(|nearby| nearby.link.as_deref());
    reporter.event("code", Fields { code, link, network_link });
    if reporter.is_terminal()
        && !reporter.is_quiet()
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
    if let Some(command) = peer_command {
        let how = if nearby.is_some() {
            "on this network and type the code"
        } else {
            "and paste it there"
        };
        let program = reporter.program;
        reporter.status(&format!("Open the link, or run \"{program} {command}\" {how}."));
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
