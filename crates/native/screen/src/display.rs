//! Picks the back end.

use std::sync::Arc;

use skybridge_base::Result;

use crate::backend::Backend;
use crate::demo::Demo;
use crate::desktop::Desktop;
use crate::failures::{DEMO_HINT, unsupported};
use crate::heap;
use crate::wayland::Wayland;
use crate::x11::server::X11;

/// What all viewers share.
#[allow(missing_debug_implementations, reason = "it may hold a display's cookie")]
pub struct Display {
    backend: Arc<dyn Backend>,
    demo: Option<Demo>,
}

impl Display {
    /// The display of the session that has these environment variables.
    pub fn of_session(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let variable = |name| variable(name).filter(|value| !value.is_empty());
        // A Wayland session sets `DISPLAY` too, for an X server that sees none of its windows.
        let socket = match variable("XDG_SESSION_TYPE").as_deref() {
            Some("x11") => None,
            Some("wayland") => variable("WAYLAND_DISPLAY").or(Some("wayland-0".into())),
            _ => variable("WAYLAND_DISPLAY"),
        };
        let backend: Arc<dyn Backend> = match (socket, variable("DISPLAY")) {
            (Some(socket), _) => Arc::new(Wayland {
                socket,
                folder: variable("XDG_RUNTIME_DIR").unwrap_or_default(),
            }),
            (None, Some(name)) => Arc::new(X11::Named(name)),
            (None, None) => {
                return Err(unsupported(format!(
                    "There is no display to share: DISPLAY is not set, nor is WAYLAND_DISPLAY. \
                     Run this in a graphical session, {DEMO_HINT}."
                )));
            }
        };
        Ok(Self::new(backend, None))
    }

    /// A virtual desktop, which ends with this value or with the calling thread.
    pub fn demo() -> Result<Self> {
        Demo::start().map(|demo| Self::new(Arc::new(demo.display.clone()), Some(demo)))
    }

    fn new(backend: Arc<dyn Backend>, demo: Option<Demo>) -> Self {
        heap::share_between_threads();
        Self { backend, demo }
    }
}

impl Display {
    pub fn kind(&self) -> &'static str {
        self.backend.kind()
    }

    pub fn name(&self) -> String {
        self.backend.name()
    }

    pub fn authority(&self) -> Option<String> {
        self.demo.as_ref().map(Demo::authority_path)
    }

    pub fn check(&self, view_only: bool) -> Result<()> {
        self.desktop().admit(!view_only)
    }

    pub fn desktop(&self) -> Desktop {
        Desktop::new(self.backend.clone())
    }

    pub fn trim_memory(&self) {
        heap::trim();
    }
}
