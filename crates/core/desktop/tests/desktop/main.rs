//! A host and a viewer joined by queues, on a clock that the test moves.
#![allow(clippy::unwrap_used, clippy::panic)]

mod clipboard;
mod consent;
mod display;
mod exchange_pair;
mod files;
mod input;
mod pair;
mod physical;
mod pixel_formats;
mod screen;
mod untrusted;
mod video;
