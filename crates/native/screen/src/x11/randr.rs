//! Lists the monitors, and gives the screen another size for a while.

use std::process;
use std::sync::atomic::{AtomicBool, Ordering};

use skybridge_desktop::{Monitor, ScreenRect, ScreenSize};
use x11rb::CURRENT_TIME;
use x11rb::errors::ReplyOrIdError;
use x11rb::protocol::randr::{
    self, ConnectionExt as _, Crtc, Mode, ModeInfo, NotifyMask, Output, Rotation, SetConfig,
};
use x11rb::protocol::xproto::ConnectionExt as _;

use super::server::{Server, XResult};

const REFRESH_HZ: u32 = 60;

/// One viewer at a time may resize, or each would restore the size that another had chosen.
static IS_RESIZED: AtomicBool = AtomicBool::new(false);

/// Whether the server has RandR 1.5. If so, it will report changes.
pub fn subscribe(server: &Server) -> XResult<bool> {
    if !server.has(randr::X11_EXTENSION_NAME) {
        return Ok(false);
    }
    let version = server.connection.randr_query_version(1, 5)?.reply()?;
    let changes = NotifyMask::SCREEN_CHANGE | NotifyMask::CRTC_CHANGE;
    server.connection.randr_select_input(server.screen.root, changes)?;
    Ok((version.major_version, version.minor_version) >= (1, 5))
}

/// From left to right, each cut to `screen`.
pub fn monitors(server: &Server, screen: ScreenSize) -> XResult<Vec<Monitor>> {
    let connection = &server.connection;
    let mut monitors = Vec::new();
    for info in connection.randr_get_monitors(server.screen.root, true)?.reply()?.monitors {
        let (x, y) = (info.x.max(0).cast_unsigned(), info.y.max(0).cast_unsigned());
        let width = info.width.saturating_add_signed(info.x.min(0));
        let height = info.height.saturating_add_signed(info.y.min(0));
        if let Some(area) = (ScreenRect { x, y, width, height }).intersection(screen.whole()) {
            let name = connection.get_atom_name(info.name)?.reply()?.name;
            monitors.push(Monitor { name: String::from_utf8_lossy(&name).into(), area });
        }
    }
    monitors.sort_by_key(|monitor| (monitor.area.x, monitor.area.y));
    Ok(monitors)
}

/// Only a screen that is one upright output can be resized without rearranging the user's desk.
pub fn is_resizable(server: &Server) -> bool {
    matches!(Head::sole(server), Ok(Some(_)))
}

#[derive(Default)]
pub struct Resizer(Option<Change>);

struct Change {
    original: Setting,
    output: Output,
    current: Mode,
    /// Whether `current` was made for this, and so must be removed.
    is_made: bool,
}

impl Resizer {
    /// With no size, it restores the user's. A display that refuses stays as it was.
    pub fn set(&mut self, server: &Server, size: Option<ScreenSize>) -> XResult<()> {
        if size.is_none() && self.0.is_none() {
            return Ok(());
        }
        // Programs see the one change, and none of the steps to it.
        server.connection.grab_server()?;
        let restored = self.restore(server);
        let outcome = size.map_or(restored, |size| self.resize(server, size));
        server.connection.ungrab_server()?;
        server.connection.get_input_focus()?.reply()?;
        match outcome {
            Err(ReplyOrIdError::X11Error(_)) => Ok(()),
            other => other,
        }
    }

    fn resize(&mut self, server: &Server, size: ScreenSize) -> XResult<()> {
        let Some(head) = Head::sole(server)? else { return Ok(()) };
        if IS_RESIZED.swap(true, Ordering::AcqRel) {
            return Ok(());
        }
        let (original, output) = (head.setting, head.output);
        let change = Change { original, output, current: original.mode, is_made: false };
        let change = self.0.insert(change);
        let made = head.is_virtual.then(|| head.make_mode(server, size).ok()).flatten();
        let Some(setting) = made.or_else(|| head.listed_mode(size)) else { return Ok(()) };
        (change.current, change.is_made) = (setting.mode, made.is_some());
        head.switch(server, setting)
    }

    fn restore(&mut self, server: &Server) -> XResult<()> {
        let Some(Change { original, output, current, is_made }) = self.0.take() else {
            return Ok(());
        };
        IS_RESIZED.store(false, Ordering::Release);
        // A size that the user has chosen since is left alone.
        if let Some(head) = Head::sole(server)?.filter(|head| head.setting.mode == current) {
            head.switch(server, original)?;
        }
        if is_made {
            server.connection.randr_delete_output_mode(output, current)?.check()?;
            server.connection.randr_destroy_mode(current)?.check()?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Setting {
    mode: Mode,
    size: ScreenSize,
}

/// An output that is lit, and the controller that drives it.
struct Head {
    crtc: Crtc,
    output: Output,
    setting: Setting,
    listed: Vec<Setting>,
    /// It has no physical size, so no monitor could go dark over a mode that it does not list.
    is_virtual: bool,
}

impl Head {
    fn sole(Server { connection, screen }: &Server) -> XResult<Option<Self>> {
        let resources = connection.randr_get_screen_resources_current(screen.root)?.reply()?;
        let time = resources.config_timestamp;
        let mut lit = Vec::new();
        for &crtc in &resources.crtcs {
            let info = connection.randr_get_crtc_info(crtc, time)?.reply()?;
            lit.extend((!info.outputs.is_empty()).then_some((crtc, info)));
        }
        let [(crtc, info)] = lit.as_slice() else { return Ok(None) };
        let ([output], Rotation::ROTATE0) = (info.outputs.as_slice(), info.rotation) else {
            return Ok(None);
        };
        let monitor = connection.randr_get_output_info(*output, time)?.reply()?;
        let listed = resources.modes.iter().filter(|mode| monitor.modes.contains(&mode.id));
        let setting = |mode, width, height| Setting { mode, size: ScreenSize { width, height } };
        Ok(Some(Self {
            crtc: *crtc,
            output: *output,
            setting: setting(info.mode, info.width, info.height),
            listed: listed.map(|mode| setting(mode.id, mode.width, mode.height)).collect(),
            is_virtual: monitor.mm_width == 0,
        }))
    }

    /// The largest that fits.
    fn listed_mode(&self, size: ScreenSize) -> Option<Setting> {
        let fitting = self.listed.iter().filter(|mode| size.whole().contains(mode.size.whole()));
        fitting.rev().max_by_key(|mode| mode.size.whole().pixel_count()).copied()
    }

    fn make_mode(&self, server: &Server, size: ScreenSize) -> XResult<Setting> {
        let (connection, root) = (&server.connection, server.screen.root);
        let range = connection.randr_get_screen_size_range(root)?.reply()?;
        let width = size.width.min(range.max_width).max(range.min_width);
        let height = size.height.min(range.max_height).max(range.min_height);
        let name = format!("skybridge-{}-{width}x{height}", process::id());
        let info = ModeInfo {
            width,
            height,
            htotal: width,
            vtotal: height,
            dot_clock: (u32::from(width) * u32::from(height)).saturating_mul(REFRESH_HZ),
            name_len: name.len() as u16,
            ..ModeInfo::default()
        };
        let mode = connection.randr_create_mode(root, info, name.as_bytes())?.reply()?.mode;
        if let Err(error) = connection.randr_add_output_mode(self.output, mode)?.check() {
            connection.randr_destroy_mode(mode)?;
            return Err(error.into());
        }
        Ok(Setting { mode, size: ScreenSize { width, height } })
    }

    /// A refusal may leave the controller off, so what it had is put back.
    fn switch(&self, server: &Server, setting: Setting) -> XResult<()> {
        if !matches!(self.apply(server, setting), Ok(true)) {
            self.apply(server, self.setting)?;
        }
        Ok(())
    }

    /// A controller must fit the screen at every step, so it is off while the screen changes.
    /// False if the hardware refuses, which is no error of the protocol.
    fn apply(&self, server: &Server, Setting { mode, size }: Setting) -> XResult<bool> {
        let Server { connection, screen } = server;
        let drive = |mode, outputs: &[Output]| -> XResult<bool> {
            // Each step may change the configuration, and a request must name the latest.
            let resources = connection.randr_get_screen_resources_current(screen.root)?.reply()?;
            let (now, latest) = (CURRENT_TIME, resources.config_timestamp);
            let upright = Rotation::ROTATE0;
            let config = connection
                .randr_set_crtc_config(self.crtc, now, latest, 0, 0, mode, upright, outputs)?;
            Ok(config.reply()?.status == SetConfig::SUCCESS)
        };
        // Programs take their text size from pixels per millimetre, so that ratio is kept.
        let millimetres = |pixels: u16| {
            let ratio = u32::from(pixels) * u32::from(screen.width_in_millimeters);
            ratio.div_ceil(screen.width_in_pixels.max(1).into()).max(1)
        };
        let ScreenSize { width, height } = size;
        let (across, down) = (millimetres(width), millimetres(height));
        drive(x11rb::NONE, &[])?;
        connection.randr_set_screen_size(screen.root, width, height, across, down)?.check()?;
        drive(mode, &[self.output])
    }
}
