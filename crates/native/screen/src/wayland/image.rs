//! The memory into which the compositor copies an output.

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use skybridge_base::Result;
use skybridge_desktop::{PixelFormat, ScreenPatch, ScreenPoint, ScreenRect, ScreenSize};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_output::Transform;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::{QueueHandle, WEnum, delegate_noop};

use super::compositor::{State, display_failure, shared_file};
use super::outputs::Panel;
use crate::failures::unsupported;

/// What the compositor asks for.
#[derive(Clone, Copy, PartialEq)]
pub struct Layout {
    pub format: WEnum<Format>,
    pub size: ScreenSize,
    pub stride: u32,
}

impl Layout {
    /// Fails for pixels that cannot be shared.
    pub fn check(self) -> Result<(Format, PixelFormat)> {
        let ScreenSize { width, height } = self.size;
        if !self.size.is_supported() {
            let message =
                format!("A monitor of {width}×{height} cannot be shared. Use 8K or less.");
            return Err(unsupported(message));
        }
        let fits = |format: &PixelFormat| {
            let row = usize::from(width) * format.bytes_per_pixel();
            (row..=row + 4096).contains(&(self.stride as usize))
        };
        let format = PixelFormat::from_wayland(self.format.into()).filter(fits);
        self.format.into_result().ok().zip(format).ok_or_else(|| {
            let message =
                "The monitor's pixel format cannot be shared. Set it to 8 or 10 bits a colour.";
            unsupported(message.into())
        })
    }
}

pub struct Image {
    pub layout: Layout,
    pub buffer: WlBuffer,
    format: PixelFormat,
    file: File,
}

impl Image {
    pub fn new<Own: 'static>(
        layout: Layout,
        memory: &WlShm,
        handle: &QueueHandle<State<Own>>,
    ) -> Result<Self> {
        let (name, format) = layout.check()?;
        let (width, height) = (i32::from(layout.size.width), i32::from(layout.size.height));
        let stride = layout.stride.cast_signed();
        let file = shared_file()?;
        file.set_len((stride * height).cast_unsigned().into()).map_err(display_failure)?;
        let pool = memory.create_pool(file.as_fd(), stride * height, handle, ());
        let buffer = pool.create_buffer(0, width, height, stride, name, handle, ());
        pool.destroy();
        Ok(Self { layout, buffer, format, file })
    }

    /// `area` is on the panel, and the patch is upright.
    pub fn read(&self, area: ScreenRect, panel: Panel, is_bottom_up: bool) -> Result<ScreenPatch> {
        let (stride, rows) = (self.layout.stride as usize, area.rows());
        let first =
            if is_bottom_up { usize::from(panel.size.height) - rows.end } else { rows.start };
        let mut band = vec![0; rows.len() * stride];
        self.file.read_exact_at(&mut band, (first * stride) as u64).map_err(display_failure)?;
        let row = |y: usize| {
            &band[if is_bottom_up { rows.end - 1 - y } else { y - rows.start } * stride..]
        };

        let upright = panel.upright(area);
        let mut pixels = Vec::with_capacity(area.pixel_count() * 4);
        let bytes = self.format.bytes_per_pixel();
        let mut take = |x: usize, y: usize, count: usize| {
            self.format.unpack(&row(y)[x * bytes..][..count * bytes], &mut pixels);
        };
        for y in upright.rows() {
            if panel.transform == Transform::Normal {
                take(area.x.into(), y, area.width.into());
                continue;
            }
            for x in upright.columns() {
                let at = panel.locate(ScreenPoint { x: x as u16, y: y as u16 });
                take(at.x.into(), at.y.into(), 1);
            }
        }
        let order = self.format.order();
        Ok(ScreenPatch { screen: panel.upright_size(), area: upright, order, pixels })
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        self.buffer.destroy();
    }
}

delegate_noop!(@<Own> State<Own>: ignore WlShm);
delegate_noop!(@<Own> State<Own>: ignore WlShmPool);
delegate_noop!(@<Own> State<Own>: ignore WlBuffer);
