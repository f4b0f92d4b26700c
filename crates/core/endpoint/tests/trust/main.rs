//! Devices that keep a home, on a virtual clock: pairing again, meeting, and their audit logs.

#![cfg(test)]

mod confirming;
mod home;
mod logs;
mod network;
mod pairing_again;
mod relays;
