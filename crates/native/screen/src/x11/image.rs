//! Reads pixels from the root window.

use std::fs::File;
use std::os::unix::fs::FileExt;

use rustix::fs::{MemfdFlags, memfd_create};
use skybridge_desktop::ScreenRect;
use x11rb::connection::Connection;
use x11rb::errors::ConnectionError;
use x11rb::protocol::shm::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{ConnectionExt as _, ImageFormat, ImageOrder};

use super::server::{Server, XResult};

const ALL_PLANES: u32 = u32::MAX;

/// Whether the root window's pixels are blue, green, red and a spare byte.
pub fn is_bgrx(Server { connection, screen }: &Server) -> bool {
    let setup = connection.setup();
    let mut formats = setup.pixmap_formats.iter();
    let mut visuals = screen.allowed_depths.iter().flat_map(|depth| &depth.visuals);
    setup.image_byte_order == ImageOrder::LSB_FIRST
        && formats.any(|format| format.depth == screen.root_depth && format.bits_per_pixel == 32)
        && visuals
            .any(|visual| visual.visual_id == screen.root_visual && visual.red_mask == 0xff_0000)
}

/// Memory that the server writes a capture into. It is read as a file, which costs the one copy
/// that is needed anyway and no `unsafe`.
pub struct SharedMemory {
    segment: shm::Seg,
    file: File,
}

impl SharedMemory {
    /// `None` if the server cannot share memory with this process.
    pub fn attach(server: &Server, len: usize) -> Option<Self> {
        let connection = &server.connection;
        let file = File::from(memfd_create("skybridge-screen", MemfdFlags::CLOEXEC).ok()?);
        file.set_len(len as u64).ok()?;
        let segment = connection.generate_id().ok()?;
        connection.shm_attach_fd(segment, file.try_clone().ok()?, false).ok()?.check().ok()?;
        Some(Self { segment, file })
    }

    pub fn detach(self, server: &Server) -> XResult<()> {
        server.connection.shm_detach(self.segment)?;
        Ok(())
    }
}

pub fn read(server: &Server, memory: Option<&SharedMemory>, area: ScreenRect) -> XResult<Vec<u8>> {
    let (connection, root) = (&server.connection, server.screen.root);
    let (x, y) = (area.x.cast_signed(), area.y.cast_signed());
    let ScreenRect { width, height, .. } = area;
    let format = ImageFormat::Z_PIXMAP;
    let Some(SharedMemory { segment, file }) = memory else {
        return Ok(connection
            .get_image(format, root, x, y, width, height, ALL_PLANES)?
            .reply()?
            .data);
    };
    connection
        .shm_get_image(root, x, y, width, height, ALL_PLANES, format.into(), *segment, 0)?
        .reply()?;
    let mut pixels = vec![0; area.pixel_count() * 4];
    file.read_exact_at(&mut pixels, 0).map_err(ConnectionError::from)?;
    Ok(pixels)
}
