//! A virtual desktop with a terminal on it. It is no sandbox: the shell is the user's own.

mod program;

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{self, Command};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::rand::{GetRandomFlags, getrandom};
use skybridge_base::{Failure, FailureCode, Result};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ConnectionExt, CreateGCAux, ImageFormat,
};

use crate::x11::server::{COOKIE_SCHEME, Server, X11, XResult, display_failure, socket_path};
use program::{Program, start_failure};

const SCREEN: &str = "1280x720x24";
/// Well above the numbers that login sessions and SSH hand out.
const FIRST_DISPLAY: u16 = 140;
/// Another server may take a free number first.
const SERVER_ATTEMPTS: usize = 4;

const TERMINAL_OPTIONS: [[&str; 2]; 11] = [
    ["-title", "SkyBridge demo"],
    ["-geometry", "88x24+141+56"],
    ["-fa", "monospace"],
    ["-fs", "12"],
    ["-b", "14"],
    ["-bg", "#10151f"],
    ["-fg", "#e3e9f3"],
    ["-cr", "#7cc4ff"],
    ["-xrm", "*color4: #5b9dff"],
    ["-xrm", "*color12: #7cb4ff"],
    ["-xrm", "*metaSendsEscape: true"],
];

pub struct Demo {
    // Dropped in this order, the server last.
    _terminal: Program,
    _window_manager: Program,
    _server: Program,
    authority: Authority,
    pub display: X11,
}

impl Demo {
    /// The desktop ends with the calling thread, so call this from the main one.
    pub fn start() -> Result<Self> {
        check_programs()?;
        let authority = Authority::new().map_err(|error| start_failure("Xvfb", error))?;
        let (server_program, display, server) = start_server(&authority)?;
        paint_background(&server).map_err(display_failure)?;

        let client = |name| {
            let mut command = Command::new(name);
            command.env("DISPLAY", display.address()).env("XAUTHORITY", authority.path());
            command.env("LC_ALL", "C.UTF-8").env_remove("WAYLAND_DISPLAY");
            command
        };
        let mut window_manager = Program::start(client("openbox").arg("--sm-disable"))?;
        window_manager.wait_for(|| root_property(&server, "_NET_WORKAREA"))?;
        let mut terminal = Program::start(client("xterm").args(TERMINAL_OPTIONS.as_flattened()))?;
        terminal.wait_for(|| root_property(&server, "_NET_ACTIVE_WINDOW").filter(|id| *id != 0))?;
        Ok(Self {
            _terminal: terminal,
            _window_manager: window_manager,
            _server: server_program,
            authority,
            display,
        })
    }

    /// What `XAUTHORITY` must be for another program to join this desktop.
    pub fn authority_path(&self) -> String {
        self.authority.path()
    }
}

fn check_programs() -> Result<()> {
    let mut missing = vec!["Xvfb", "openbox", "xterm"];
    missing.retain(|name| which::which(name).is_err());
    if missing.is_empty() {
        return Ok(());
    }
    let (programs, packages) = (missing.join(", "), missing.join(" ").to_lowercase());
    let message = format!(
        "The demo desktop needs {programs}. On Debian or Ubuntu, run: sudo apt install {packages}"
    );
    Err(Failure::new(FailureCode::Unsupported, message))
}

/// An X authority file that lives in memory, so that even a killed process leaves none behind.
struct Authority {
    file: File,
    cookie: [u8; 16],
}

impl Authority {
    fn new() -> io::Result<Self> {
        let mut cookie = [0; 16];
        getrandom(&mut cookie, GetRandomFlags::empty())?;
        let mut file = File::from(memfd_create("skybridge-authority", MemfdFlags::CLOEXEC)?);
        file.set_permissions(Permissions::from_mode(0o600))?;

        let (any_family, any_address, any_display) = ([0xff; 2], &[][..], &[][..]);
        file.write_all(&any_family)?;
        for field in [any_address, any_display, COOKIE_SCHEME, &cookie] {
            file.write_all(&(field.len() as u16).to_be_bytes())?;
            file.write_all(field)?;
        }
        Ok(Self { file, cookie })
    }

    fn path(&self) -> String {
        format!("/proc/{}/fd/{}", process::id(), self.file.as_raw_fd())
    }
}

/// Xvfb could pick a number itself, but it then takes no lock, and in a network namespace it
/// would replace the socket of the user's real display.
fn start_server(authority: &Authority) -> Result<(Program, X11, Server)> {
    let lock_path = |number| format!("/tmp/.X{number}-lock");
    let is_free = |number: &u16| {
        !Path::new(&lock_path(*number)).exists() && !Path::new(&socket_path(*number)).exists()
    };
    let mut failure = start_failure("Xvfb", "no display number is free");
    for number in (FIRST_DISPLAY..u16::MAX).filter(is_free).take(SERVER_ATTEMPTS) {
        let display = X11::Private { number, cookie: authority.cookie };
        let mut command = Command::new("Xvfb");
        command.arg(display.address()).args(["-auth", &authority.path(), "-screen", "0", SCREEN]);
        let mut program = Program::start(command.args([
            "-dpi",
            "96",
            "-nolisten",
            "tcp",
            "-noreset",
            "-s",
            "0",
        ]))?;

        let id = program.id();
        let holds_lock = || {
            fs::read_to_string(lock_path(number)).is_ok_and(|text| text.trim().parse() == Ok(id))
        };
        match program.wait_for(|| holds_lock().then(|| display.connect().ok()).flatten()) {
            Ok(server) => return Ok((program, display, server)),
            Err(cause) => failure = cause,
        }
    }
    Err(failure)
}

/// An evening sky: one column of pixels, which the server repeats across the screen.
fn paint_background(Server { connection, screen }: &Server) -> XResult<()> {
    const TOP_BGRX: [u32; 4] = [0x5c, 0x2b, 0x16, 0];
    const BOTTOM_BGRX: [u32; 4] = [0xe0, 0xa8, 0x5f, 0];
    let (height, depth) = (screen.height_in_pixels, screen.root_depth);
    let rows = u32::from(height);
    let blend = |y, channel: usize| {
        ((TOP_BGRX[channel] * (rows - y) + BOTTOM_BGRX[channel] * y) / rows) as u8
    };
    let column: Vec<u8> =
        (0..rows).flat_map(|y| [0, 1, 2, 3].map(|channel| blend(y, channel))).collect();

    let (pixmap, context) = (connection.generate_id()?, connection.generate_id()?);
    connection.create_pixmap(depth, pixmap, screen.root, 1, height)?;
    connection.create_gc(context, pixmap, &CreateGCAux::new())?;
    connection.put_image(
        ImageFormat::Z_PIXMAP,
        pixmap,
        context,
        1,
        height,
        0,
        0,
        0,
        depth,
        &column,
    )?;
    let background = ChangeWindowAttributesAux::new().background_pixmap(pixmap);
    connection.change_window_attributes(screen.root, &background)?;
    Ok(connection.clear_area(false, screen.root, 0, 0, 0, 0)?.check()?)
}

/// The first number in a property of the root window, if it is set.
fn root_property(Server { connection, screen }: &Server, name: &str) -> Option<u32> {
    let atom = connection.intern_atom(false, name.as_bytes()).ok()?.reply().ok()?.atom;
    let property = connection.get_property(false, screen.root, atom, AtomEnum::ANY, 0, 1).ok()?;
    property.reply().ok()?.value32()?.next()
}
