//! The slower evidence for the policy and the handshakes. `SKYBRIDGE_THOROUGH=1` runs all of it
//! at full size.
#![cfg(test)]

mod faults;
mod flips;
mod model;
mod tables;
