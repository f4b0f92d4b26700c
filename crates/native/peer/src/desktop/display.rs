//! Picks the display system, and hides the choice from the rest.

use std::env;

use skybridge_base::Result;

use super::{Capture, ClipboardPlace, DEMO_HINT, Injector, unsupported, wayland, x11};

pub enum Display {
    X11(x11::Display),
    /// By the name of its socket.
    Wayland(String),
}

impl Display {
    /// A Wayland session sets `DISPLAY` too, for an X server that sees none of its windows.
    pub fn from_environment() -> Result<Self> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let wayland = match variable("XDG_SESSION_TYPE").as_deref() {
            Some("x11") => None,
            Some("wayland") => variable("WAYLAND_DISPLAY").or(Some("wayland-0".into())),
            _ => variable("WAYLAND_DISPLAY"),
        };
        let x11 = || variable("DISPLAY").map(x11::Display::Named).map(Self::X11);
        wayland.map(Self::Wayland).or_else(x11).ok_or_else(|| {
            unsupported(format!(
                "There is no display to share: DISPLAY is not set, nor is WAYLAND_DISPLAY. \
                 Run this in a graphical session, {DEMO_HINT}."
            ))
        })
    }

    pub fn name(&self) -> String {
        match self {
            Self::X11(display) => display.name(),
            Self::Wayland(name) => name.clone(),
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::X11(_) => "X11",
            Self::Wayland(_) => "Wayland",
        }
    }

    /// Tries now all that sharing will need, so that no viewer finds out later. It reads no pixel.
    pub fn check(&self, view_only: bool) -> Result<()> {
        let desktop = self.desktop();
        desktop.capture()?;
        if view_only { Ok(()) } else { desktop.injector().map(drop) }
    }

    pub fn clipboard(&self) -> ClipboardPlace {
        match self {
            Self::X11(display) => ClipboardPlace::X11(display.clone()),
            Self::Wayland(name) => ClipboardPlace::Wayland(name.clone()),
        }
    }

    pub fn desktop(&self) -> Desktop {
        match self {
            Self::X11(display) => Desktop::X11(display.clone()),
            Self::Wayland(name) => Desktop::Wayland(wayland::Desktop::new(name)),
        }
    }
}

/// One viewer's way to a display. Its injector points at the monitor that its capture shows.
pub enum Desktop {
    X11(x11::Display),
    Wayland(wayland::Desktop),
}

impl Desktop {
    pub fn capture(&self) -> Result<Box<dyn Capture>> {
        match self {
            Self::X11(display) => display.capture(),
            Self::Wayland(desktop) => desktop.capture(),
        }
    }

    pub fn injector(&self) -> Result<Box<dyn Injector>> {
        match self {
            Self::X11(display) => display.injector(),
            Self::Wayland(desktop) => desktop.injector(),
        }
    }
}
