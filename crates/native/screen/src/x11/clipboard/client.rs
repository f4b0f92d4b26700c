use skybridge_desktop::Selection;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt as _, CreateWindowAux, EventMask, PropMode, Timestamp, Window,
    WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use crate::threads::{PNG_TYPE, TEXT_TYPE};
use crate::x11::server::XResult;

x11rb::atom_manager! {
    pub Atoms: AtomsCookie {
        CLIPBOARD,
        TARGETS,
        MULTIPLE,
        TIMESTAMP,
        INCR,
        UTF8_STRING,
        TEXT_TYPE: TEXT_TYPE.as_bytes(),
        PNG_TYPE: PNG_TYPE.as_bytes(),
    }
}

/// A connection of the clipboard's own.
pub struct Client {
    pub connection: RustConnection,
    pub root: Window,
    pub atoms: Atoms,
    /// The targets that mark a clip as a password.
    pub secret_targets: Vec<Atom>,
}

impl Client {
    pub fn atom_of(&self, selection: Selection) -> Atom {
        match selection {
            Selection::Clipboard => self.atoms.CLIPBOARD,
            Selection::Primary => AtomEnum::PRIMARY.into(),
        }
    }

    pub fn selection_of(&self, atom: Atom) -> Selection {
        if atom == self.atoms.CLIPBOARD { Selection::Clipboard } else { Selection::Primary }
    }

    /// The server tells its time only in events, such as that of a changed property.
    pub fn time(&self, window: Window) -> XResult<Timestamp> {
        let (name, kind) = (self.atoms.TIMESTAMP, AtomEnum::STRING);
        self.connection.change_property8(PropMode::REPLACE, window, name, kind, &[])?.check()?;
        loop {
            if let Event::PropertyNotify(change) = self.connection.wait_for_event()? {
                return Ok(change.time);
            }
        }
    }

    pub fn create_window(&self) -> XResult<Window> {
        let window = self.connection.generate_id()?;
        let events = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        let class = WindowClass::INPUT_ONLY;
        self.connection.create_window(0, window, self.root, 0, 0, 1, 1, 0, class, 0, &events)?;
        Ok(window)
    }
}
