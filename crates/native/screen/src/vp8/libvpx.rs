//! libvpx's realtime VP8 encoder, through `binding.c`. It only ever sees this machine's pixels.
#![allow(unsafe_code)]

use std::ffi::{c_uint, c_void};
use std::ptr::NonNull;
use std::{slice, thread};

use skybridge_desktop::{ScreenSize, VideoJob};

const MAX_THREADS: usize = 4;

unsafe extern "C" {
    /// Null on failure.
    safe fn skybridge_vp8_new(width: c_uint, height: c_uint, threads: c_uint) -> *mut c_void;
    /// `planes` is a whole I420 picture of the encoder's size. The result is null on failure, and
    /// otherwise `len` bytes that last until the encoder is next used.
    fn skybridge_vp8_encode(
        encoder: *mut c_void,
        planes: *const u8,
        quantiser: c_uint,
        is_key: bool,
        len: &mut usize,
    ) -> *const u8;
    fn skybridge_vp8_free(encoder: *mut c_void);
}

#[derive(Default)]
pub struct Encoder(Option<Instance>);

impl Encoder {
    pub fn encode(&mut self, job: &VideoJob) -> Option<Vec<u8>> {
        if self.0.as_ref().is_none_or(|instance| instance.size != job.size) {
            self.0 = Instance::new(job.size);
        }
        self.0.as_mut()?.encode(job)
    }
}

struct Instance {
    raw: NonNull<c_void>,
    /// Both sides are even.
    size: ScreenSize,
}

impl Instance {
    fn new(size: ScreenSize) -> Option<Self> {
        if !size.width.is_multiple_of(2) || !size.height.is_multiple_of(2) {
            return None;
        }
        // Its threads spin while they wait for each other, so half of the cores are left alone.
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads = (cores / 2).clamp(1, MAX_THREADS) as c_uint;
        let raw = NonNull::new(skybridge_vp8_new(size.width.into(), size.height.into(), threads))?;
        Some(Self { raw, size })
    }

    fn encode(&mut self, job: &VideoJob) -> Option<Vec<u8>> {
        if job.planes.len() != self.size.whole().pixel_count() * 3 / 2 {
            return None;
        }
        let (planes, quantiser, mut len) = (job.planes.as_ptr(), job.quantiser.into(), 0);
        // SAFETY: the encoder is live and ours alone, and the planes were measured just above.
        let frame = unsafe {
            skybridge_vp8_encode(self.raw.as_ptr(), planes, quantiser, job.is_key, &mut len)
        };
        // SAFETY: it points to `len` bytes, which are copied before the encoder is used again.
        (!frame.is_null()).then(|| unsafe { slice::from_raw_parts(frame, len) }.to_vec())
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: it came from `skybridge_vp8_new`, and this is its last use.
        unsafe { skybridge_vp8_free(self.raw.as_ptr()) }
    }
}
