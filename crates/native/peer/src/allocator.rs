//! When glibc gives freed memory back to the system.

/// It does so too eagerly at first: most records would be written to fresh pages. It raises that
/// threshold to twice the largest block that it has seen freed.
pub fn keep_freed_blocks() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(4 << 20)));
}
