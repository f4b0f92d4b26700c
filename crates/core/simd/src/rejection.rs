//! Rejection sampling, a vector of candidates at a time.

use std::arch::wasm32::*;

use bytemuck::{bytes_of_mut, must_cast};

use crate::keccak::{Function, SHAKE128, SHAKE256, SpongePair};
use crate::vector::{load, store};

/// For each set of 16-bit lanes, the swizzle that moves them to the front.
static TO_FRONT: [v128; 256] = {
    let mut swizzles = [[0u16; 8]; 256];
    let mut set = 0;
    while set < 256 {
        let (mut lane, mut kept) = (0, 0);
        while lane < 8 {
            if set >> lane & 1 == 1 {
                swizzles[set][kept] = 0x0100 + 0x0202 * lane;
                kept += 1;
            }
            lane += 1;
        }
        set += 1;
    }
    must_cast(swizzles)
};

pub struct Candidates {
    pub values: v128,
    /// All ones in the lanes to keep.
    pub accepted: v128,
}

/// Fills each polynomial from the stream of `seed` and its own nonce. `parse` reads the first
/// `STEP` bytes of a vector, and `STEP` divides the rate.
///
/// Reveals which candidates were rejected, which says nothing of those that were kept.
#[inline(always)]
pub fn sample<const N: usize, const STEP: usize>(
    polys: &mut [[v128; N]],
    function: Function,
    seed: &[u8],
    nonce: impl Fn(usize) -> [u8; 2],
    parse: impl Fn(v128) -> Candidates,
) {
    let mut blocks = [[0; SHAKE128.rate + 16]; 2];
    // Room for the larger polynomial, and for all the candidates of one more block.
    let mut kept = [[0; 1024 + 16 * SHAKE256.rate / 2]; 2];
    for (index, pair) in polys.chunks_mut(2).enumerate() {
        let mut streams = SpongePair::new(function, seed, [nonce(2 * index), nonce(2 * index + 1)]);
        let mut lens = [0; 2];
        while lens[..pair.len()].iter().any(|len| *len < 16 * N) {
            streams.squeeze(&mut blocks, function.rate);
            for lane in 0..pair.len() {
                if lens[lane] < 16 * N {
                    let room = &mut kept[lane][lens[lane]..];
                    lens[lane] += sift::<STEP>(&blocks[lane], function.rate, room, &parse);
                }
            }
        }
        for (poly, kept) in pair.iter_mut().zip(&kept) {
            bytes_of_mut(poly).copy_from_slice(&kept[..16 * N]);
        }
    }
}

/// Writes the accepted candidates of a whole block to `room`, and gives their size in bytes.
#[inline(always)]
fn sift<const STEP: usize>(
    block: &[u8],
    rate: usize,
    room: &mut [u8],
    parse: impl Fn(v128) -> Candidates,
) -> usize {
    let room = &mut room[..16 * (rate / STEP)];
    let mut len = 0;
    for step in 0..rate / STEP {
        let Candidates { values, accepted } = parse(load(block, step * STEP));
        let set = i16x8_bitmask(accepted);
        store(room, len, u8x16_swizzle(values, TO_FRONT[usize::from(set)]));
        len += 2 * set.count_ones() as usize;
    }
    len
}
