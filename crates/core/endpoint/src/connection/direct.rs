//! The direct paths that both sides allow.

use std::time::Duration;

use skybridge_base::{Failure, Result, Time, text};
use skybridge_session::{LinkId, Path, Session, Wire};

use super::control::Control;
use super::tcp::Tcp;
use super::webrtc::WebRtc;
use crate::outbox::Outbox;
use crate::{IceServer, Input};

/// Where TCP works, it mostly does so within this time, and WebRTC need never be started.
const TCP_HEAD_START: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct DirectPaths {
    webrtc: Option<WebRtc>,
    tcp: Option<Tcp>,
    relay_was_lost: bool,
}

impl DirectPaths {
    pub fn new(now: Time, paths: &[Path], is_initiator: bool) -> Self {
        let tcp = paths.contains(&Path::Tcp).then(|| Tcp::new(now, is_initiator));
        let start = if tcp.is_some() { now + TCP_HEAD_START } else { now };
        Self {
            webrtc: paths.contains(&Path::Webrtc).then(|| WebRtc::new(start, is_initiator)),
            tcp,
            relay_was_lost: false,
        }
    }

    pub fn last_error(&self) -> Option<&str> {
        self.webrtc.as_ref()?.last_error.as_deref()
    }

    pub fn deadline<W: Wire>(&self, session: &Session<W>) -> Option<Time> {
        let webrtc = self.webrtc.as_ref().filter(|webrtc| is_wanted(webrtc, session));
        let deadlines = [
            webrtc.and_then(WebRtc::deadline),
            self.tcp.as_ref().and_then(|tcp| tcp.deadline(session)),
        ];
        deadlines.into_iter().flatten().min()
    }

    pub fn tick<W: Wire>(
        &mut self,
        now: Time,
        ice_servers: &[IceServer],
        session: &mut Session<W>,
        outbox: &mut Outbox<W>,
    ) {
        // Coming back to the relay is the only sign that either side has changed networks.
        let has_relay = session.proven_link(Path::Relay).is_some();
        if std::mem::replace(&mut self.relay_was_lost, !has_relay) && has_relay {
            self.tcp.iter_mut().for_each(|tcp| tcp.revive(now));
            self.webrtc.iter_mut().for_each(|webrtc| webrtc.revive(now + TCP_HEAD_START));
        }
        if let Some(tcp) = &mut self.tcp {
            tcp.tick(now, session, outbox);
        }
        if let Some(webrtc) = self.webrtc.as_mut().filter(|webrtc| is_wanted(webrtc, session)) {
            webrtc.tick(now, ice_servers, outbox);
        }
    }

    pub fn handle<W: Wire>(
        &mut self,
        now: Time,
        input: Input,
        session: &mut Session<W>,
        outbox: &mut Outbox<W>,
    ) {
        match input {
            Input::LinkOpened { link } => {
                if let Some(webrtc) = self.webrtc_on(link) {
                    webrtc.opened();
                    session.add_link(now, link, Path::Webrtc);
                } else if self.tcp_on(link).is_some() {
                    session.add_link(now, link, Path::Tcp);
                }
            }
            Input::LinkClosed { link, reason } => {
                self.lost(now, link, &text::excerpt(&reason, 200), outbox);
                session.remove_link(now, link);
            }
            Input::RtcSignal { link, signal } => {
                if let Some(webrtc) = self.webrtc_on(link) {
                    webrtc.signal_peer(signal, session);
                }
            }
            Input::Listening { link, addresses } => {
                if let Some(tcp) = self.tcp_on(link) {
                    tcp.listening(addresses, session);
                }
            }
            _ => {}
        }
    }

    pub fn signalled<W: Wire>(
        &mut self,
        now: Time,
        message: Control,
        ice_servers: &[IceServer],
        session: &mut Session<W>,
        outbox: &mut Outbox<W>,
    ) -> Result<()> {
        match (message, &mut self.webrtc, &mut self.tcp) {
            (Control::Rtc { attempt, signal }, Some(webrtc), _) => {
                let old = webrtc.link();
                webrtc.signalled(now, (attempt, signal), ice_servers, outbox)?;
                if let Some(replaced) = old.filter(|_| old != webrtc.link()) {
                    session.remove_link(now, replaced);
                }
                Ok(())
            }
            (Control::Tcp { attempt, addresses }, _, Some(tcp)) => {
                tcp.invited(now, (attempt, addresses), session, outbox)
            }
            _ => Err(Failure::violation("signalling for a path that was not agreed")),
        }
    }

    pub fn lost<W>(&mut self, now: Time, link: LinkId, reason: &str, outbox: &mut Outbox<W>) {
        if let Some(webrtc) = self.webrtc_on(link) {
            webrtc.lost(now, reason, outbox);
        } else if let Some(tcp) = self.tcp_on(link) {
            tcp.lost(now, link, outbox);
        }
    }

    fn webrtc_on(&mut self, link: LinkId) -> Option<&mut WebRtc> {
        self.webrtc.as_mut().filter(|webrtc| webrtc.link() == Some(link))
    }

    fn tcp_on(&mut self, link: LinkId) -> Option<&mut Tcp> {
        self.tcp.as_mut().filter(|tcp| tcp.owns(link))
    }
}

/// No data channel is started while TCP works, or while the peer could not hear the offer.
fn is_wanted<W: Wire>(webrtc: &WebRtc, session: &Session<W>) -> bool {
    webrtc.link().is_some() || (session.proven_link(Path::Tcp).is_none() && session.is_answering())
}
