use skybridge_desktop::{ScreenRect, ScreenSize};
use wayland_client::{WEnum, delegate_noop};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_frame_v1::{
    Event, Flags, ZwlrScreencopyFrameV1 as Frame,
};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1;

use super::compositor::{State, on_event};
use super::image::Layout;
use super::outputs::pixels;

/// The one copy that is under way, as far as the compositor has described it.
#[derive(Default)]
pub struct Screenshot {
    pub frame: Option<Frame>,
    /// Until a buffer has been given for it.
    pub layout: Option<Layout>,
    pub damage: Option<ScreenRect>,
    pub is_bottom_up: bool,
    pub succeeded: Option<bool>,
}

impl Drop for Screenshot {
    fn drop(&mut self) {
        self.frame.iter().for_each(Frame::destroy);
    }
}

on_event!(State<Screenshot>, Frame, (), |State { own: copy, .. }, frame, event, _| {
    match event {
        _ if copy.frame.as_ref() != Some(frame) => {}
        Event::Buffer { format, width, height, stride } => {
            let size = ScreenSize { width: pixels(width), height: pixels(height) };
            copy.layout = Some(Layout { format, size, stride });
        }
        Event::Damage { x, y, width, height } => {
            let [x, y, width, height] = [x, y, width, height].map(pixels);
            let area = ScreenRect { x, y, width, height };
            copy.damage = Some(copy.damage.map_or(area, |known| known.union(area)));
        }
        Event::Flags { flags: WEnum::Value(flags) } => {
            copy.is_bottom_up = flags.contains(Flags::YInvert);
        }
        Event::Ready { .. } => copy.succeeded = Some(true),
        Event::Failed => copy.succeeded = Some(false),
        _ => {}
    }
});

delegate_noop!(State<Screenshot>: ignore ZwlrScreencopyManagerV1);
