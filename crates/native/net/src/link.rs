//! What the driver and the task behind each link say to each other.

use std::io;

use skybridge_endpoint::{Input, LinkId, RtcSignal};
use tokio::sync::mpsc;

/// Above the longest record, so that the core is the one to refuse it.
pub const MAX_MESSAGE: usize = 512 * 1024;

pub enum Order {
    Send(Vec<u8>),
    SendText(String),
    Signal(RtcSignal),
}

/// Credit bounds what can wait here. When it closes, the link sends what is left and ends.
pub type Orders = mpsc::UnboundedReceiver<Order>;

pub type LinkEvent = skybridge_device::system::LinkEvent<Vec<u8>>;

/// A link's way back to the endpoint. Its methods wait while the endpoint is behind.
pub struct Listener {
    pub link: LinkId,
    pub events: mpsc::Sender<LinkEvent>,
}

impl Listener {
    pub async fn opened(&self) {
        self.input(Input::LinkOpened { link: self.link }).await;
    }

    pub async fn text(&self, text: String) {
        self.input(Input::Text { link: self.link, text }).await;
    }

    pub async fn signal(&self, signal: RtcSignal) {
        self.input(Input::RtcSignal { link: self.link, signal }).await;
    }

    pub async fn message(&self, bytes: Vec<u8>) {
        self.tell(LinkEvent::Message(self.link, bytes)).await;
    }

    pub async fn input(&self, input: Input) {
        self.tell(LinkEvent::Input(input.into())).await;
    }

    async fn tell(&self, event: LinkEvent) {
        // An endpoint that has closed wants no more events.
        let _ = self.events.send(event).await;
    }
}

/// Why a socket failed, worded to follow a colon.
pub fn describe(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::ConnectionRefused => "connection refused".into(),
        io::ErrorKind::ConnectionReset => "connection reset".into(),
        io::ErrorKind::HostUnreachable => "no route to it".into(),
        io::ErrorKind::NetworkUnreachable => "the network is unreachable".into(),
        _ => error.to_string(),
    }
}
