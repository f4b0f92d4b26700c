//! Both sides together, on file systems in memory and a virtual clock.

mod conflicts;
mod gitignore;
mod growth;
mod hostile;
mod lengths;
mod memory;
mod naming;
mod ordinary;
mod ownership;
mod pair;
mod resume;
mod selection;
mod speed;
mod wire_format;
