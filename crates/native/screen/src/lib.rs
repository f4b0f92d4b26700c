//! This machine's desktop: its picture, keyboard, pointer, clipboard and sound.
//!
//! A display system implements `Backend`, and nothing else. Threads, sound and video are shared.
//! All of today's back ends are for Linux, so elsewhere this crate is empty.

#![cfg(target_os = "linux")]

mod backend;
mod demo;
mod desktop;
mod display;
mod failures;
mod heap;
mod sound;
mod threads;
mod vp8;
mod wayland;
mod x11;

pub use display::{display_of, hosting};
