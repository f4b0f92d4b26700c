//! A claim is an empty file, whose name says who made it.

pub fn new(pid: u32, scope: &str, random: u64) -> String {
    format!("{pid}.{scope}.{random:016x}")
}

/// The maker's process ID, if it means something in `our_scope`. Others than positive ones would
/// name groups of processes.
pub fn holder(name: &str, our_scope: &str) -> Option<i32> {
    let mut parts = name.split('.');
    let pid = parts.next()?.parse().ok().filter(|pid| *pid > 0)?;
    (parts.next()? == our_scope).then_some(pid)
}
