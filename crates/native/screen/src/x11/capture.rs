use std::mem;
use std::os::fd::AsFd;
use std::thread;
use std::time::{Duration, Instant};

use skybridge_base::Result;
use skybridge_desktop::{
    Arrangement, DisplayLayout, HostInput, PixelOrder, ScreenPatch, ScreenPoint, ScreenRect,
    ScreenSize,
};
use x11rb::NONE;
use x11rb::connection::Connection;
use x11rb::errors::ReplyOrIdError;
use x11rb::protocol::Event;
use x11rb::protocol::damage::{self, ConnectionExt as _, ReportLevel};
use x11rb::protocol::xfixes::{self, ConnectionExt as _, CursorNotifyMask};
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ConnectionExt as _, EventMask, Rectangle,
};

use super::cursor;
use super::image::{self, SharedMemory};
use super::randr::{self, Resizer};
use super::server::{Server, XResult, display_failure, only_xwayland};
use crate::failures::unsupported;
use crate::threads::{CaptureChange, CaptureChannel};

/// X has no event for a pointer that moves over another program's window.
const POINTER_INTERVAL: Duration = Duration::from_millis(33);
/// Programs draw one change in several requests, which are much cheaper to send as one frame.
const SETTLING: Duration = Duration::from_millis(2);

pub struct Capture {
    server: Server,
    damage: damage::Damage,
    /// Descriptors can be passed only to a server on this machine.
    is_local: bool,
    memory: Option<SharedMemory>,
    /// The part of the root window that the last frame showed.
    shown: ScreenRect,
    has_randr: bool,
    layout: DisplayLayout,
    layout_changed: bool,
    /// By name, as its place in the list may change.
    chosen_monitor: Option<String>,
    resizer: Resizer,
    damaged: Option<ScreenRect>,
    /// When the drawing that began that damage should be over.
    settles_at: Option<Instant>,
    cursor_changed: bool,
    follows_pointer: bool,
    pointer: Option<ScreenPoint>,
}

impl Capture {
    pub fn new(server: Server, is_local: bool) -> Result<Self> {
        server.require(&[damage::X11_EXTENSION_NAME, xfixes::X11_EXTENSION_NAME])?;
        if !image::is_bgrx(&server) {
            let depth = server.screen.root_depth;
            return Err(unsupported(format!(
                "The display's {depth}-bit pixel format cannot be shared. Set its colour depth to 24."
            )));
        }
        let has_randr = randr::subscribe(&server).map_err(display_failure)?;
        if has_randr && has_xwayland_monitor(&server).map_err(display_failure)? {
            return Err(only_xwayland());
        }
        Ok(Self {
            damage: subscribe(&server).map_err(display_failure)?,
            damaged: Some(size_of_root(&server).map_err(display_failure)?.whole()),
            settles_at: None,
            server,
            is_local,
            memory: None,
            shown: ScreenRect::default(),
            has_randr,
            layout: DisplayLayout::default(),
            layout_changed: has_randr,
            chosen_monitor: None,
            resizer: Resizer::default(),
            cursor_changed: true,
            follows_pointer: false,
            pointer: None,
        })
    }

    pub fn serve(mut self, channel: &mut CaptureChannel) -> Result<()> {
        loop {
            let interval = self.follows_pointer.then_some(POINTER_INTERVAL);
            if !channel.wait(self.server.connection.stream().as_fd(), interval)? {
                return Ok(());
            }
            self.catch_up(channel).map_err(display_failure)?;
        }
    }

    fn catch_up(&mut self, channel: &mut CaptureChannel) -> XResult<()> {
        while let Some(change) = channel.next_change() {
            match change {
                CaptureChange::FollowPointer(on) => {
                    (self.follows_pointer, self.pointer) = (on, None)
                }
                CaptureChange::Arrange(arrangement) => self.arrange(arrangement)?,
            }
        }
        while let Some(report) = self.next_report(channel.wants_frame())? {
            channel.report(report);
        }
        Ok(())
    }

    fn arrange(&mut self, Arrangement { monitor, size }: Arrangement) -> XResult<()> {
        let chosen = monitor.and_then(|index| self.layout.monitors.get(usize::from(index)));
        self.chosen_monitor = chosen.map(|monitor| monitor.name.clone());
        self.layout_changed = self.has_randr;
        self.resizer.set(&self.server, size)
    }

    /// Waiting for a reply moves events from the socket to a queue, where they wake nobody. So
    /// `None` may only follow a look at that queue, with no request in between.
    fn next_report(&mut self, wants_frame: bool) -> XResult<Option<HostInput>> {
        loop {
            if let Some(position) = self.pointer_movement()? {
                return Ok(Some(HostInput::PointerAt { position }));
            }
            self.drain_events()?;
            if mem::take(&mut self.layout_changed) {
                self.read_layout()?;
                return Ok(Some(HostInput::Layout { layout: self.layout.clone() }));
            }
            if mem::take(&mut self.cursor_changed) {
                match cursor::shape(&self.server)? {
                    Some(shape) => return Ok(Some(HostInput::Cursor { shape })),
                    None => continue,
                }
            }
            if let Some(settles_at) = self.settles_at.take_if(|_| wants_frame) {
                thread::sleep(settles_at.saturating_duration_since(Instant::now()));
                continue;
            }
            let Some(damaged) = self.damaged.take_if(|_| wants_frame) else { return Ok(None) };
            if let Some(patch) = self.frame(damaged)? {
                return Ok(Some(HostInput::Frame { patch }));
            }
        }
    }

    fn drain_events(&mut self) -> XResult<()> {
        while let Some(event) = self.server.connection.poll_for_event()? {
            match event {
                Event::DamageNotify(notice) => self.add_damage(notice.area),
                Event::RandrScreenChangeNotify(_) | Event::RandrNotify(_) => {
                    self.layout_changed = self.has_randr;
                }
                Event::ConfigureNotify(notice) => {
                    self.layout_changed = self.has_randr;
                    self.add_damage(Rectangle {
                        x: 0,
                        y: 0,
                        width: notice.width,
                        height: notice.height,
                    });
                }
                Event::XfixesCursorNotify(_) => self.cursor_changed = true,
                _ => {}
            }
        }
        Ok(())
    }

    fn add_damage(&mut self, Rectangle { x, y, width, height }: Rectangle) {
        let ScreenPoint { x, y } = on_screen(x, y);
        let area = ScreenRect { x, y, width, height };
        if self.damaged.is_none() {
            self.settles_at = Some(Instant::now() + SETTLING);
        }
        self.damaged = Some(self.damaged.map_or(area, |known| known.union(area)));
    }

    fn read_layout(&mut self) -> XResult<()> {
        let screen = size_of_root(&self.server)?;
        let monitors = randr::monitors(&self.server, screen)?;
        let is_chosen = |name| self.chosen_monitor.as_ref() == Some(name);
        let shown = monitors.iter().position(|monitor| is_chosen(&monitor.name));
        let shown = shown.and_then(|index| index.try_into().ok());
        let resizable = monitors.len() == 1 && randr::is_resizable(&self.server);
        self.layout = DisplayLayout { monitors, shown, resizable };
        self.damaged = Some(screen.whole());
        Ok(())
    }

    fn frame(&mut self, damaged: ScreenRect) -> XResult<Option<ScreenPatch>> {
        // Before the capture, so that whatever is drawn from here on is reported afresh.
        self.server.connection.damage_subtract(self.damage, NONE, NONE)?;
        let root = size_of_root(&self.server)?.whole();
        let monitor = self.layout.shown_area().and_then(|area| area.intersection(root));
        let shown = monitor.unwrap_or(root);
        let is_new = shown != self.shown;
        let Some(area) = shown.intersection(if is_new { root } else { damaged }) else {
            return Ok(None);
        };
        if is_new {
            self.make_room(shown)?;
        }
        let pixels = match image::read(&self.server, self.memory.as_ref(), area) {
            // The screen shrank just now, and the event that says so is on its way.
            Err(ReplyOrIdError::X11Error(_)) if size_of_root(&self.server)?.whole() != root => {
                self.shown = ScreenRect::default();
                return Ok(None);
            }
            other => other?,
        };
        self.shown = shown;
        let screen = ScreenSize { width: shown.width, height: shown.height };
        let area = ScreenRect { x: area.x - shown.x, y: area.y - shown.y, ..area };
        Ok(Some(ScreenPatch { screen, area, order: PixelOrder::Bgrx, pixels }))
    }

    fn make_room(&mut self, area: ScreenRect) -> XResult<()> {
        if let Some(memory) = self.memory.take() {
            memory.detach(&self.server)?;
        }
        if self.is_local {
            self.memory = SharedMemory::attach(&self.server, area.pixel_count() * 4);
        }
        Ok(())
    }

    fn pointer_movement(&mut self) -> XResult<Option<ScreenPoint>> {
        if !self.follows_pointer {
            return Ok(None);
        }
        let reply = self.server.connection.query_pointer(self.server.screen.root)?.reply()?;
        let ScreenPoint { x, y } = on_screen(reply.root_x, reply.root_y);
        // On another monitor it is beyond the picture, on whichever side.
        let position =
            ScreenPoint { x: x.wrapping_sub(self.shown.x), y: y.wrapping_sub(self.shown.y) };
        Ok((self.pointer.replace(position) != Some(position)).then_some(position))
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        // A display that has gone has nothing left to restore.
        let _ = self.resizer.set(&self.server, None);
    }
}

fn subscribe(Server { connection, screen }: &Server) -> XResult<damage::Damage> {
    // Neither extension answers a client that has not asked for its version.
    connection.xfixes_query_version(4, 0)?.reply()?;
    connection.damage_query_version(1, 1)?.reply()?;
    let resizes = ChangeWindowAttributesAux::new().event_mask(EventMask::STRUCTURE_NOTIFY);
    connection.change_window_attributes(screen.root, &resizes)?;
    connection.xfixes_select_cursor_input(screen.root, CursorNotifyMask::DISPLAY_CURSOR)?;
    let damage = connection.generate_id()?;
    connection.damage_create(damage, screen.root, ReportLevel::BOUNDING_BOX)?.check()?;
    Ok(damage)
}

/// Older versions of Xwayland have no extension of that name, but give it to their outputs.
fn has_xwayland_monitor(server: &Server) -> XResult<bool> {
    let monitors = randr::monitors(server, size_of_root(server)?)?;
    Ok(monitors.iter().any(|monitor| monitor.name.starts_with("XWAYLAND")))
}

fn size_of_root(server: &Server) -> XResult<ScreenSize> {
    let geometry = server.connection.get_geometry(server.screen.root)?.reply()?;
    Ok(ScreenSize { width: geometry.width, height: geometry.height })
}

fn on_screen(x: i16, y: i16) -> ScreenPoint {
    ScreenPoint { x: x.max(0).cast_unsigned(), y: y.max(0).cast_unsigned() }
}
