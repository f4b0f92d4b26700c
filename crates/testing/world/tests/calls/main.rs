//! `skybridge-device`, between machines in memory.

#![allow(clippy::unwrap_used)]

mod home;
mod listening;
mod transfers;
mod user;
