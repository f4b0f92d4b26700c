use std::collections::VecDeque;

use skybridge_session::LinkId;

use crate::{ConnectionEvent, LinkCommand, Output};

/// Outputs that wait for the platform, and the links that the platform holds.
pub struct Outbox<W> {
    outputs: VecDeque<Output<W>>,
    open_links: Vec<LinkId>,
    links_made: u32,
    via: Option<String>,
}

impl<W> Outbox<W> {
    pub fn new(via: Option<String>) -> Self {
        Self { outputs: VecDeque::new(), open_links: Vec::new(), links_made: 0, via }
    }

    pub fn push(&mut self, output: Output<W>) {
        self.outputs.push_back(output);
    }

    pub fn is_empty(&self) -> bool {
        self.outputs.is_empty()
    }

    pub fn pop(&mut self) -> Option<Output<W>> {
        self.outputs.pop_front()
    }

    pub fn command(&mut self, command: LinkCommand<W>) {
        self.push(Output::Link { command });
    }

    pub fn event(&mut self, event: ConnectionEvent) {
        self.push(Output::Event { event });
    }

    /// A name for a link that the platform may come to hold.
    pub fn reserve_link(&mut self) -> LinkId {
        let link = LinkId(self.links_made);
        self.links_made += 1;
        self.open_links.push(link);
        link
    }

    pub fn dial(&mut self, command: impl FnOnce(LinkId) -> LinkCommand<W>) -> LinkId {
        let link = self.reserve_link();
        self.command(command(link));
        link
    }

    pub fn dial_relay(&mut self, url: String) -> LinkId {
        match self.via.clone() {
            Some(via) => self.dial(|link| LinkCommand::DialCircuit { link, via, url }),
            None => self.dial(|link| LinkCommand::DialRelay { link, url }),
        }
    }

    pub fn close(&mut self, link: LinkId) {
        if let Some(index) = self.open_links.iter().position(|open| *open == link) {
            self.open_links.remove(index);
            self.command(LinkCommand::Close { link });
        }
    }

    pub fn close_all(&mut self) {
        while let Some(&link) = self.open_links.last() {
            self.close(link);
        }
    }
}
