//! When glibc gives freed memory back to the system.

/// It does so too eagerly at first: most records would be written to fresh pages. It raises that
/// threshold to twice the largest block that it has seen freed.
pub fn keep_freed_blocks() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(4 << 20)));
}

/// Otherwise each of a viewer's threads gets a heap of its own, which keeps the size of the
/// pictures that it once held, and which [`return_freed_blocks`] cannot shrink.
#[cfg(target_os = "linux")]
pub fn share_one_heap() {
    #[cfg(target_env = "gnu")]
    glibc::mallopt(glibc::M_ARENA_MAX, 1);
}

/// Unasked, glibc never returns a block that lies below one in use.
#[cfg(target_os = "linux")]
pub fn return_freed_blocks() {
    #[cfg(target_env = "gnu")]
    glibc::malloc_trim(0);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
mod glibc {
    use std::ffi::c_int;

    pub const M_ARENA_MAX: c_int = -8;

    // SAFETY: neither takes a pointer, and each holds the allocator's locks while it works.
    unsafe extern "C" {
        pub safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        pub safe fn malloc_trim(spare_bytes: usize) -> c_int;
    }
}
