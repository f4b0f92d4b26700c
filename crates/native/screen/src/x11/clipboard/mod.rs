//! X11's selections. The clipboard libraries find their display in the environment, so they cannot
//! reach a private one, and they read a clip of any size.

mod client;
mod owner;
mod reader;

use std::os::fd::AsFd;
use std::sync::Arc;

use skybridge_base::Result;
use skybridge_desktop::{Clip, SECRET_CLIP_TYPES, Selection};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xfixes::{ConnectionExt as _, SelectionEventMask, SelectionNotifyEvent};
use x11rb::protocol::xproto::ConnectionExt as _;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use self::client::{Atoms, Client};
use self::owner::Owner;
use self::reader::Reader;
use super::server::{Server, XResult, display_failure};
use crate::threads::ClipboardChannel;

pub struct Selections {
    client: Client,
    owner: Owner,
    /// For the latest copy by another program.
    reader: Option<Reader>,
}

impl Selections {
    pub fn new(Server { connection, screen, .. }: Server) -> XResult<Self> {
        let atoms = Atoms::new(&connection)?.reply()?;
        let intern =
            |name: &&str| Ok(connection.intern_atom(false, name.as_bytes())?.reply()?.atom);
        let secret_targets = SECRET_CLIP_TYPES.iter().map(intern).collect::<XResult<_>>()?;
        let client = Client { connection, root: screen.root, atoms, secret_targets };
        let window = client.create_window()?;
        let owner = Owner::new(window, client.time(window)?);
        let changes = SelectionEventMask::SET_SELECTION_OWNER
            | SelectionEventMask::SELECTION_WINDOW_DESTROY
            | SelectionEventMask::SELECTION_CLIENT_CLOSE;
        client.connection.xfixes_query_version(2, 0)?.reply()?;
        for atom in Selection::ALL.map(|selection| client.atom_of(selection)) {
            client.connection.xfixes_select_selection_input(window, atom, changes)?;
        }
        client.connection.sync()?;
        Ok(Self { client, owner, reader: None })
    }

    pub fn serve(mut self, channel: &mut ClipboardChannel) -> Result<()> {
        loop {
            let holds_clip = self.owner.selections.iter().any(|held| held.is_ours);
            if !channel.wait(self.client.connection.stream().as_fd(), holds_clip)? {
                return Ok(());
            }
            self.handle_events(channel).map_err(display_failure)?;
            while let Some((selection, clip)) = channel.next_paste() {
                self.take(selection, &clip, channel).map_err(display_failure)?;
            }
        }
    }

    /// Errors arrive as events too, and are passed over: a window that asked may have closed.
    fn handle_events(&mut self, channel: &mut ClipboardChannel) -> XResult<()> {
        while let Some(event) = self.client.connection.poll_for_event()? {
            if let Event::XfixesSelectionNotify(change) = &event {
                self.note_change(change, channel)?;
            }
            if let Some(reader) = &mut self.reader
                && let Some((format, bytes)) = reader.handle(&self.client, &event)?
            {
                channel.copied(format, bytes);
            }
            self.owner.handle(&self.client, &event)?;
            self.client.connection.flush()?;
        }
        Ok(())
    }

    fn note_change(
        &mut self,
        change: &SelectionNotifyEvent,
        channel: &mut ClipboardChannel,
    ) -> XResult<()> {
        let selection = self.client.selection_of(change.selection);
        if let Some(outdated) = self.reader.take_if(|_| selection == Selection::Clipboard) {
            outdated.close(&self.client)?;
        }
        let is_ours = change.owner == self.owner.window;
        let held = &mut self.owner.selections[selection as usize];
        (held.changed_at, held.is_ours) = (change.selection_timestamp, is_ours);
        if change.owner == NONE {
            channel.emptied(selection);
        } else if !is_ours && channel.count_copy(selection) {
            self.reader = Some(Reader::start(&self.client, change.selection_timestamp)?);
        }
        Ok(())
    }

    /// A program dates its copy by the key that caused it, and the server ignores a change that is
    /// dated before the last. So ours takes the earliest date that it can, and beats no such copy.
    fn take(
        &mut self,
        selection: Selection,
        clip: &Arc<Clip>,
        channel: &mut ClipboardChannel,
    ) -> XResult<()> {
        let (atom, window, counts) =
            (self.client.atom_of(selection), self.owner.window, channel.counts());
        let earliest = self.owner.selections[selection as usize].changed_at.wrapping_add(1);
        // The server's clock wraps, so it takes a date of over 24 days ago for one in the future.
        for time in [earliest, CURRENT_TIME] {
            self.client.connection.set_selection_owner(window, atom, time)?;
            let is_ours =
                self.client.connection.get_selection_owner(atom)?.reply()?.owner == window;
            if is_ours {
                self.owner.selections[selection as usize].clip = Some(clip.clone());
            }
            self.handle_events(channel)?;
            if is_ours || channel.counts() != counts {
                break;
            }
        }
        Ok(())
    }
}
