#![cfg(test)]

mod bootstrap;
mod gate;
mod legacy;
mod names;
mod stored;
mod support;
mod trust;
