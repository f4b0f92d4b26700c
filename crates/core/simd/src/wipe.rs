//! Wiping linear memory. The engine's own registers and stack are out of a module's reach.

use std::arch::wasm32::v128;
use std::hint::black_box;
use std::ops::{Deref, DerefMut};

use bytemuck::cast_slice_mut;
use zeroize::Zeroize;

use crate::vector::ZERO;

/// The secret polynomials of a key, which stay in one place and are wiped on drop.
pub struct SecretPolys<const N: usize>(Box<[[v128; N]]>);

impl<const N: usize> SecretPolys<N> {
    pub fn new(count: usize) -> Self {
        Self(vec![[ZERO; N]; count].into())
    }
}

impl<const N: usize> Deref for SecretPolys<N> {
    type Target = [[v128; N]];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<const N: usize> DerefMut for SecretPolys<N> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<const N: usize> Drop for SecretPolys<N> {
    fn drop(&mut self) {
        cast_slice_mut::<_, u64>(&mut self.0).zeroize();
    }
}

/// Runs `work`, then clears `DEPTH` bytes of the stack that it used. Unlike wiping each temporary,
/// this reaches the copies that the compiler made. A test shows that `DEPTH` is enough.
pub fn wiping_stack<const DEPTH: usize, T>(work: impl FnOnce() -> T) -> T {
    let result = in_own_frame(work);
    in_own_frame(|| {
        black_box(&mut [0u8; DEPTH]);
    });
    result
}

#[inline(never)]
fn in_own_frame<T>(work: impl FnOnce() -> T) -> T {
    work()
}
