//! One connection to an X server.

use std::os::unix::net::UnixStream;

use skybridge_base::text::inert;
use skybridge_base::{Failure, FailureCode, Result};
use x11rb::CURRENT_TIME;
use x11rb::connection::{Connection as _, RequestConnection};
use x11rb::errors::{ConnectError, ReplyOrIdError};
use x11rb::protocol::xproto::Screen;
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::{DefaultStream, RustConnection};

use crate::failures::{DEMO_HINT, cannot_share, unsupported};

pub const COOKIE_SCHEME: &[u8] = b"MIT-MAGIC-COOKIE-1";

/// Every error of x11rb converts to this one.
pub type XResult<T> = std::result::Result<T, ReplyOrIdError>;

/// Where an X server is, and how to be let in.
#[derive(Clone)]
pub enum X11 {
    /// The user's, with their usual authority file.
    Named(String),
    Private {
        number: u16,
        cookie: [u8; 16],
    },
}

impl X11 {
    pub fn address(&self) -> String {
        match self {
            Self::Named(name) => name.clone(),
            Self::Private { number, .. } => format!(":{number}"),
        }
    }

    pub fn connect(&self) -> Result<Server> {
        let (connection, screen) = self.dial().map_err(|error| {
            unsupported(inert(&format!(
                "Cannot open the X display {}: {error}. Check DISPLAY and XAUTHORITY, {DEMO_HINT}.",
                self.address()
            )))
        })?;
        let screen = connection.setup().roots[screen].clone();
        let server = Server { connection, screen };
        if server.has("XWAYLAND") {
            return Err(only_xwayland());
        }
        Ok(server)
    }

    fn dial(&self) -> std::result::Result<(RustConnection, usize), ConnectError> {
        match self {
            Self::Named(name) => RustConnection::connect(Some(name)),
            Self::Private { number, cookie } => {
                let socket = UnixStream::connect(socket_path(*number))?;
                let (stream, _) = DefaultStream::from_unix_stream(socket)?;
                let (scheme, cookie) = (COOKIE_SCHEME.to_vec(), cookie.to_vec());
                Ok((
                    RustConnection::connect_to_stream_with_auth_info(stream, 0, scheme, cookie)?,
                    0,
                ))
            }
        }
    }
}

pub struct Server {
    pub connection: RustConnection,
    pub screen: Screen,
}

impl Server {
    pub fn fake(&self, event: u8, detail: u8, (x, y): (i16, i16)) -> XResult<()> {
        self.connection.xtest_fake_input(event, detail, CURRENT_TIME, self.screen.root, x, y, 0)?;
        Ok(())
    }

    pub fn has(&self, extension: &'static str) -> bool {
        matches!(self.connection.extension_information(extension), Ok(Some(_)))
    }

    pub fn require(&self, extensions: &[&'static str]) -> Result<()> {
        match extensions.iter().find(|extension| !self.has(extension)) {
            Some(missing) => Err(unsupported(format!(
                "The X server lacks the {missing} extension. Turn it on, {DEMO_HINT}."
            ))),
            None => Ok(()),
        }
    }
}

/// Its root window is black, whatever the user sees.
pub fn only_xwayland() -> Failure {
    cannot_share("This X display is only a part of a Wayland session.")
}

pub fn socket_path(number: u16) -> String {
    format!("/tmp/.X11-unix/X{number}")
}

pub fn display_failure(error: ReplyOrIdError) -> Failure {
    let message = format!("The host's X display stopped working ({error}). Start sharing again.");
    Failure::new(FailureCode::Internal, message)
}
