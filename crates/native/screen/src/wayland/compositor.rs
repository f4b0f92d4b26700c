//! One connection to the compositor, and what it has said so far.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::retry_on_intr;
use skybridge_base::{Failure, FailureCode, Result, text};
use wayland_client::backend::WaylandError;
use wayland_client::protocol::wl_callback::WlCallback;
use wayland_client::protocol::wl_output::WlOutput;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle};

use super::outputs::Output;
use crate::failures::cannot_share;

/// Implements `Dispatch` with the state, the object, its event and its data.
macro_rules! on_event {
    ($(<$own:ident>)? State<$kind:ty>, $proxy:ty, $data:ty, |$s:pat_param, $p:pat_param, $e:pat_param, $d:pat_param| $body:block) => {
        impl$(<$own>)? wayland_client::Dispatch<$proxy, $data> for State<$kind> {
            fn event(
                $s: &mut Self,
                $p: &$proxy,
                $e: <$proxy as wayland_client::Proxy>::Event,
                $d: &$data,
                _: &wayland_client::Connection,
                _: &wayland_client::QueueHandle<Self>,
            ) $body
        }
    };
}
pub(super) use on_event;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
/// The first that gives an output's name.
const OUTPUT_VERSION: u32 = 4;

/// Capture, input and the clipboard each have one, and keep their own events in `Own`.
pub struct Compositor<Own> {
    connection: Connection,
    queue: EventQueue<State<Own>>,
    registry: WlRegistry,
    pub handle: QueueHandle<State<Own>>,
    pub state: State<Own>,
}

#[derive(Default)]
pub struct State<Own> {
    globals: Vec<Global>,
    awaits_answer: bool,
    pub outputs: Vec<Output>,
    pub own: Own,
}

struct Global {
    id: u32,
    interface: String,
    version: u32,
}

impl<Own: Default + 'static> Compositor<Own> {
    pub fn connect(path: &Path) -> Result<Self> {
        let stream = UnixStream::connect(path).map_err(|error| {
            cannot_share(&text::inert(&format!(
                "Cannot reach this Wayland session at {}: {error}. \
                 Check WAYLAND_DISPLAY and XDG_RUNTIME_DIR.",
                path.display()
            )))
        })?;
        let connection = Connection::from_socket(stream).map_err(display_failure)?;
        let queue = connection.new_event_queue();
        let handle = queue.handle();
        let registry = connection.display().get_registry(&handle, ());
        let mut compositor = Self { connection, queue, registry, handle, state: State::default() };
        // The first brings the globals, and the second what the outputs among them are like.
        compositor.sync()?;
        compositor.sync()?;
        Ok(compositor)
    }

    /// `None` unless the compositor offers at least this version.
    pub fn bind<I: Proxy + 'static>(&self, version: u32) -> Option<I>
    where
        State<Own>: Dispatch<I, ()>,
    {
        let fits = |it: &&Global| it.interface == I::interface().name && it.version >= version;
        let global = self.state.globals.iter().find(fits)?;
        Some(self.registry.bind(global.id, version, &self.handle, ()))
    }

    /// Sends our requests and takes in whatever has arrived, without waiting.
    pub fn exchange(&mut self) -> Result<()> {
        let read = || self.queue.prepare_read().map_or(Ok(0), |guard| guard.read());
        match self.queue.flush().and_then(|()| read()) {
            Err(WaylandError::Io(error)) if error.kind() == ErrorKind::WouldBlock => {}
            other => drop(other.map_err(display_failure)?),
        }
        self.queue.dispatch_pending(&mut self.state).map(drop).map_err(display_failure)
    }

    /// Waits until the compositor has dealt with every request so far.
    pub fn sync(&mut self) -> Result<()> {
        self.connection.display().sync(&self.handle, ());
        self.state.awaits_answer = true;
        let deadline = Instant::now() + ANSWER_TIMEOUT;
        loop {
            self.exchange()?;
            if !self.state.awaits_answer {
                return Ok(());
            }
            let left = deadline.saturating_duration_since(Instant::now());
            if !is_ready_within(&self.connection, PollFlags::IN, left).map_err(display_failure)? {
                return Err(display_failure("it does not answer"));
            }
        }
    }
}

impl<Own> AsFd for Compositor<Own> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.connection.as_fd()
    }
}

impl<Own: 'static> Dispatch<WlRegistry, ()> for State<Own> {
    fn event(
        state: &mut Self,
        registry: &WlRegistry,
        event: wl_registry::Event,
        _: &(),
        _: &Connection,
        handle: &QueueHandle<Self>,
    ) {
        match event {
            wl_registry::Event::Global { name: id, interface, version } => {
                if interface == WlOutput::interface().name {
                    let proxy = registry.bind(id, version.min(OUTPUT_VERSION), handle, ());
                    state.outputs.push(Output::new(id, proxy));
                }
                state.globals.push(Global { id, interface, version });
            }
            wl_registry::Event::GlobalRemove { name: id } => {
                state.outputs.retain(|output| output.id != id);
                state.globals.retain(|global| global.id != id);
            }
            _ => {}
        }
    }
}

on_event!(<Own> State<Own>, WlOutput, (), |state, proxy, event, _| {
    if let Some(output) = state.outputs.iter_mut().find(|it| it.proxy == *proxy) {
        output.update(event);
    }
});

on_event!(<Own> State<Own>, WlCallback, (), |state, _, _, _| {
    state.awaits_answer = false;
});

/// Memory that can be passed to the compositor.
pub fn shared_file() -> Result<File> {
    memfd_create("skybridge", MemfdFlags::CLOEXEC).map(File::from).map_err(display_failure)
}

pub fn display_failure(error: impl Display) -> Failure {
    let error = text::excerpt(&error.to_string(), 200);
    let message =
        format!("The host's Wayland compositor stopped working ({error}). Start sharing again.");
    Failure::new(FailureCode::Internal, message)
}

/// Milliseconds from any start, which wrap around.
pub fn timestamp() -> u32 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_millis() as u32
}

pub fn is_ready_within(file: impl AsFd, flags: PollFlags, time: Duration) -> io::Result<bool> {
    let time = Timespec::try_from(time).ok();
    Ok(retry_on_intr(|| poll(&mut [PollFd::new(&file, flags)], time.as_ref()))? > 0)
}
