//! Lists of patterns in the syntax of `.gitignore`. The parser and the matcher are gitoxide's.

use gix_ignore::glob::Pattern;
use gix_ignore::glob::pattern::Case;
use gix_ignore::glob::wildmatch::Mode;
use skybridge_base::text::{decode, excerpt};
use skybridge_base::{Failure, FailureCode, Result};

use crate::limits::{self, MAX_PATTERN_FILE_BYTES};

#[derive(Debug, Default)]
pub struct Patterns(Vec<Pattern>);

impl Patterns {
    /// Reads a file of git's as git does: a line that makes no sense matches nothing.
    pub fn of_git(name: &str, content: &[u8]) -> Result<Self> {
        check_size(name, content)?;
        // Git finds no pattern in UTF-16, but whoever saved it so meant those names to stay here.
        let is_utf16 = matches!(content, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        let mut lines = if is_utf16 { decode(content).into_bytes() } else { content.to_vec() };
        lines.push(b'\n');
        Ok(Self(gix_ignore::parse(&lines, false).map(|(pattern, ..)| pattern).collect()))
    }

    /// Takes a pattern of the user's own, and refuses one that could never match as it was meant.
    /// `origin` says where the line came from.
    pub fn add(&mut self, line: &str, origin: impl FnOnce() -> String) -> Result<()> {
        let trimmed = line.trim_end_matches([' ', '\t']);
        let keeps_space = trimmed.ends_with('\\') && trimmed.len() < line.len();
        let pattern = &line[..trimmed.len() + usize::from(keeps_space)];
        if let Some(mistake) = mistake_in(pattern) {
            let message = format!("{}: \"{}\" {mistake}.", origin(), excerpt(line, 80));
            return Err(Failure::new(FailureCode::Usage, message));
        }
        self.0.extend(Pattern::from_bytes(tidy(pattern).as_bytes()));
        Ok(())
    }

    pub fn add_file(&mut self, name: &str, content: &[u8]) -> Result<()> {
        check_size(name, content)?;
        let text = decode(content);
        // A lone CR ends lines only where nothing else does: macOS's `Icon\r` is a common pattern.
        let line_end = if text.contains('\n') { '\n' } else { '\r' };
        for (index, line) in text.split(line_end).enumerate() {
            let line = line.strip_suffix('\r').unwrap_or(line).trim_start_matches('\u{feff}');
            if !line.starts_with('#') {
                self.add(line, || format!("{}, line {}", excerpt(name, 200), index + 1))?;
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the last pattern that matches excludes the path. `None` if none matches.
    pub fn excludes(&self, path: &[u8], is_folder: bool, folds_case: bool) -> Option<bool> {
        let name_at = path.iter().rposition(|&byte| byte == b'/').map(|slash| slash + 1);
        let case = if folds_case { Case::Fold } else { Case::Sensitive };
        let mode = Mode::NO_MATCH_SLASH_LITERAL;
        let matches = |pattern: &&Pattern| {
            pattern.matches_repo_relative_path(path.into(), name_at, Some(is_folder), case, mode)
        };
        self.0.iter().rev().find(matches).map(|pattern| !pattern.is_negative())
    }
}

fn check_size(name: &str, content: &[u8]) -> Result<()> {
    if content.len() > MAX_PATTERN_FILE_BYTES {
        let name = excerpt(name, 200);
        let what = format_args!("{name} is larger than the 1 MiB that a list of patterns may be");
        return Err(limits::exceeded(what, "Shorten it"));
    }
    Ok(())
}

/// A shell completes a name as `./x`, which to git would match nothing.
fn tidy(pattern: &str) -> String {
    let (sign, path) = pattern.split_at(usize::from(pattern.starts_with('!')));
    let names: Vec<_> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    let anchor = if path.trim_end_matches('/').contains('/') { "/" } else { "" };
    let folder = if path.ends_with('/') { "/" } else { "" };
    [sign, anchor, &names.join("/"), folder].concat()
}

fn mistake_in(pattern: &str) -> Option<&'static str> {
    if pattern.contains(['\u{fffd}', '\0']) {
        return Some("is not UTF-8 text. Save the file as UTF-8");
    }
    let mut is_in_set = false;
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' if matches!(characters.next(), None | Some('/')) => {
                return Some("has a backslash that escapes nothing. Write / between folders");
            }
            '[' => is_in_set = true,
            ']' => is_in_set = false,
            _ if is_in_set && !character.is_ascii() => {
                return Some("has more than ASCII in brackets, which match one byte. Write *");
            }
            _ => {}
        }
    }
    is_in_set.then_some("has a [ that is never closed. Write \\[ for a bracket")
}
