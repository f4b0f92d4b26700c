//! The little that we read of a session description. The rest is left to str0m.

/// The name of the first media section.
pub fn mid(sdp: &str) -> Option<&str> {
    sdp.lines().find_map(|line| line.strip_prefix("a=mid:"))
}

/// `keep` is given each candidate without its `a=`.
pub fn retain_candidates(sdp: &str, keep: impl Fn(&str) -> bool) -> String {
    let is_kept = |line: &&str| match line.strip_prefix("a=") {
        Some(value) if value.starts_with("candidate:") => keep(value),
        _ => true,
    };
    sdp.lines().filter(is_kept).flat_map(|line| [line, "\r\n"]).collect()
}
