//! Keccak-f[1600] (FIPS 202, section 3), on one state or on two side by side.

use std::arch::wasm32::*;
use std::hint::black_box;
use std::mem::swap;

/// One 64-bit word from each of the states that are permuted together.
pub trait Word: Copy {
    fn splat(word: u64) -> Self;
    fn xor(self, other: Self) -> Self;
    fn and_not(self, other: Self) -> Self;
    fn rotate(self, bits: u32) -> Self;
}

impl Word for u64 {
    fn splat(word: u64) -> Self {
        word
    }

    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    fn and_not(self, other: Self) -> Self {
        self & !other
    }

    fn rotate(self, bits: u32) -> Self {
        self.rotate_left(bits)
    }
}

impl Word for v128 {
    fn splat(word: u64) -> Self {
        u64x2_splat(word)
    }

    fn xor(self, other: Self) -> Self {
        v128_xor(self, other)
    }

    fn and_not(self, other: Self) -> Self {
        v128_andnot(self, other)
    }

    #[inline(always)]
    fn rotate(self, bits: u32) -> Self {
        if bits == 0 { self } else { v128_or(u64x2_shl(self, bits), u64x2_shr(self, 64 - bits)) }
    }
}

/// How far ρ turns the word at `x + 5 y` (algorithm 2).
const OFFSETS: [u32; 25] = {
    let mut offsets = [0; 25];
    let (mut x, mut y, mut step) = (1, 0, 0);
    while step < 24 {
        offsets[x + 5 * y] = (step + 1) * (step + 2) / 2 % 64;
        (x, y, step) = (y, (2 * x + 3 * y) % 5, step + 1);
    }
    offsets
};

/// What ι adds in each round (algorithms 5 and 6).
const ROUND_CONSTANTS: [u64; 24] = {
    let mut constants = [0; 24];
    let (mut register, mut step) = (1u8, 0);
    while step < 24 * 7 {
        constants[step / 7] |= (register as u64 & 1) << ((1 << (step % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x71);
        step += 1;
    }
    constants
};

/// An array of five, written out so that every index and rotation is a constant.
macro_rules! five {
    (|$index:ident| $item:expr) => {
        five!($index, $item, 0 1 2 3 4)
    };
    ($index:ident, $item:expr, $($value:literal)*) => {
        [$({ let $index: usize = $value; $item }),*]
    };
}

/// The word at `(x, y)` is `state[x + 5 * y]`.
///
/// A state does not fit an x86's registers, and engines spill badly. So each round goes from one
/// array in memory to the other, a row at a time, and gathers the next round's parities as it does.
#[inline(never)]
pub fn permute<W: Word>(state: &mut [W; 25]) {
    let mut parity = five!(|x| {
        state[x].xor(state[x + 5]).xor(state[x + 10]).xor(state[x + 15]).xor(state[x + 20])
    });
    let (mut from, mut to) = (state, &mut [W::splat(0); 25]);
    // Hidden from the optimiser, which would unroll the rounds.
    for constant in black_box(&ROUND_CONSTANTS) {
        let theta = five!(|x| parity[(x + 4) % 5].xor(parity[(x + 1) % 5].rotate(1)));
        five!(|y| {
            // π picks the words of this row, and θ and ρ are applied on the way.
            let row = five!(|x| {
                let column = (x + 3 * y) % 5;
                from[column + 5 * x].xor(theta[column]).rotate(OFFSETS[column + 5 * x])
            });
            five!(|x| {
                let chi = row[x].xor(row[(x + 2) % 5].and_not(row[(x + 1) % 5]));
                let word = if (x, y) == (0, 0) { chi.xor(W::splat(*constant)) } else { chi };
                to[x + 5 * y] = word;
                parity[x] = if y == 0 { word } else { parity[x].xor(word) };
            });
        });
        swap(&mut from, &mut to);
    }
}
