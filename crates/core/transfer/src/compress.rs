//! Each block is a zstd frame of its own, so unpacking never needs more memory than one block.

use std::fmt;

use skybridge_base::{Failure, Result};
use zstd::zstd_safe::{CCtx, DCtx};

const LEVEL: i32 = 1;
const MIN_BLOCK_BYTES: usize = 256;
const SAMPLE_BYTES: usize = 8 * 1024;
/// The most blocks that go unsampled in a long run of incompressible ones.
const MAX_REST: u32 = 16;

#[derive(Default)]
pub struct Packer {
    context: Option<CCtx<'static>>,
    misses: u32,
    resting: u32,
}

impl Packer {
    /// `None` if packing does not pay.
    pub fn pack(&mut self, block: &[u8]) -> Option<Vec<u8>> {
        if block.len() < MIN_BLOCK_BYTES {
            return None;
        }
        if self.resting > 0 {
            self.resting -= 1;
            return None;
        }
        let packed = if self.sample_pays(block) { self.shrink(block) } else { None };
        self.resting = if packed.is_some() { 0 } else { self.misses.min(MAX_REST) };
        self.misses = if packed.is_some() { 0 } else { self.misses.saturating_add(1) };
        packed
    }

    /// Looks at the middle, since even a compressed file often begins with a sparse header.
    fn sample_pays(&mut self, block: &[u8]) -> bool {
        let middle = block.len() / 2;
        block.len() < 4 * SAMPLE_BYTES
            || self.shrink(&block[middle..middle + SAMPLE_BYTES]).is_some()
    }

    /// `None` unless it saves a tenth.
    fn shrink(&mut self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut packed = Vec::with_capacity(bytes.len() - bytes.len() / 10);
        let context = self.context.get_or_insert_with(CCtx::create);
        context.compress(&mut packed, bytes, LEVEL).ok()?;
        Some(packed)
    }
}

#[derive(Default)]
pub struct Unpacker {
    context: Option<DCtx<'static>>,
}

impl Unpacker {
    pub fn unpack(&mut self, packed: &[u8], length: usize) -> Result<Vec<u8>> {
        let mut block = Vec::with_capacity(length);
        let context = self.context.get_or_insert_with(DCtx::create);
        match context.decompress(&mut block, packed) {
            Ok(_) => Ok(block),
            Err(_) => Err(Failure::violation("compressed data that does not fit its block")),
        }
    }
}

impl fmt::Debug for Packer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Packer").field("misses", &self.misses).finish_non_exhaustive()
    }
}

impl fmt::Debug for Unpacker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unpacker").finish_non_exhaustive()
    }
}
