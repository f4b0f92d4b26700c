//! What the host is told about its viewers.

use serde::Serialize;
use serde_json::json;
use skybridge_endpoint::PairedDevice;
use skybridge_handshake::Grant;

use super::roster::{Guest, Number, Rights, Roster};
use super::site::Site;
use crate::cli::Reporter;
use crate::devices::ListenerRelay;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing<'a> {
    viewer: Number,
    peer_name: &'a str,
    fingerprint: &'a str,
    paired: bool,
    stalled: bool,
    #[serde(flatten)]
    rights: Rights,
    #[serde(skip)]
    extras: &'static str,
    sound: bool,
}

impl<'a> Standing<'a> {
    pub fn new(site: &Site, viewer: Number, guest: &'a Guest, rights: Rights) -> Self {
        let (paired, stalled) = (guest.pairing.is_some(), guest.is_stalled);
        let extras = site.args.exchange.describe(rights);
        Self {
            viewer,
            peer_name: &guest.name,
            fingerprint: &guest.fingerprint,
            paired,
            stalled,
            rights,
            extras,
            sound: !site.args.no_sound,
        }
    }

    pub fn ask(&self, reporter: &Reporter) {
        reporter.event("consent", self);
        let Self { peer_name, fingerprint, .. } = self;
        reporter.question(&format!(
            "Fingerprint: {fingerprint}. The viewer's page shows the same.\n\
             Let \"{peer_name}\" {}? [y/N]",
            self.ability()
        ));
    }

    pub fn admitted(&self, reporter: &Reporter) {
        reporter.event("sharing", self);
        reporter.status(&format!("{self} Type \"help\" for commands, or press Ctrl-C to stop."));
    }

    pub fn changed(&self, reporter: &Reporter) {
        reporter.event("access", self);
        reporter.status(&self.to_string());
    }

    fn ability(&self) -> String {
        let verb = match (self.sound, self.rights.control) {
            (true, true) => "see, hear and control",
            (true, false) => "see and hear",
            (false, true) => "see and control",
            (false, false) => "see",
        };
        format!("{verb} this desktop{}", self.extras)
    }
}

impl std::fmt::Display for Standing<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // Anyone with a code can give any name, so what is known comes first.
        let origin = if self.paired { "paired" } else { "by code" };
        let health = if self.stalled { ", not answering" } else { "" };
        let Self { viewer, peer_name, .. } = self;
        write!(f, "Viewer {viewer} ({origin}{health}), \"{peer_name}\", can {}.", self.ability())
    }
}

/// `invited` are the numbers of the codes that have let nobody in yet.
pub fn list(site: &Site, roster: &Roster, invited: &[Number]) {
    let reporter = &site.context.reporter;
    let standing = |(number, guest, rights)| Standing::new(site, number, guest, rights);
    let viewers: Vec<_> = roster.viewers().map(standing).collect();
    reporter.event("viewers", json!({ "viewers": viewers, "invited": invited }));
    if viewers.is_empty() {
        reporter.result("Nobody is watching.");
    }
    viewers.iter().for_each(|viewer| reporter.result(&viewer.to_string()));
    for number in invited {
        reporter.result(&format!("Viewer {number} has been invited, and is not in yet."));
    }
}

pub fn sound(viewer: Number, on: bool, reporter: &Reporter) {
    reporter.event("sound", json!({ "viewer": viewer, "on": on }));
    reporter.status(&format!("Sound is {} for viewer {viewer}.", if on { "on" } else { "off" }));
}

pub fn left(viewer: Number, guest: &Guest, reporter: &Reporter) {
    reporter.event("left", json!({ "viewer": viewer, "peerName": guest.name }));
    reporter.status(&format!("Viewer {viewer}, \"{}\", is gone.", guest.name));
}

pub fn listening(devices: &[PairedDevice], relay: &ListenerRelay, reporter: &Reporter) {
    let url = relay.address.base();
    let names: Vec<_> = devices.iter().map(|device| &device.name).collect();
    reporter.event("listening", json!({ "url": url, "devices": names }));
    let viewers = devices.iter().filter(|device| device.grants.contains(&Grant::View));
    let viewers: Vec<_> = viewers.map(|device| device.name.as_str()).collect();
    reporter.status(&format!("Listening at {url}."));
    reporter.status(&match (viewers.is_empty(), devices.is_empty()) {
        (false, _) => format!("These may open this desktop: {}.", viewers.join(", ")),
        (_, true) => "No device is paired yet: run \"skybridge pair\".".into(),
        _ => "No device may view yet: run \"skybridge devices allow NAME view control\".".into(),
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_is_told_whether_a_viewer_can_hear() {
        let ability = |sound, control| {
            let rights = Rights { control, clipboard: false, files: false };
            let (viewer, peer_name, paired, stalled) = (1, "", false, false);
            let (fingerprint, extras) = ("", "");
            Standing { viewer, peer_name, fingerprint, paired, stalled, rights, extras, sound }
                .ability()
        };
        assert_eq!(ability(true, true), "see, hear and control this desktop");
        assert_eq!(ability(true, false), "see and hear this desktop");
        assert_eq!(ability(false, true), "see and control this desktop");
    }
}
