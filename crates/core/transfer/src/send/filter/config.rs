//! The few of git's settings that bear on what it ignores. The syntax is git-config(1).

use std::iter::Peekable;

use gix_ignore::glob::wildmatch::Mode;
use skybridge_base::Result;

use super::files::{Files, Halt, is_absolute, join, split, unreadable};

const MAX_INCLUDE_DEPTH: usize = 10;

/// Variables, each as `NAME=value`.
#[derive(Debug)]
pub struct Environment(pub Vec<Vec<u8>>);

/// Where a repository keeps its files. Only a linked worktree has two such folders.
#[derive(Debug)]
pub struct GitDir {
    pub own: Vec<u8>,
    pub common: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct Config {
    pub excludes_file: Option<Vec<u8>>,
    pub ignores_case: bool,
    pub is_sha256: bool,
    has_worktree_config: bool,
}

struct Loader<'a> {
    files: &'a Files,
    environment: &'a Environment,
    git_dir: Option<&'a GitDir>,
    config: Config,
}

impl Environment {
    fn get(&self, name: &str) -> Option<&[u8]> {
        self.0.iter().find_map(|pair| pair.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
    }

    /// A file in the user's folder for git.
    pub fn user_file(&self, name: &[u8]) -> Option<Vec<u8>> {
        let named = self.get("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty());
        let folder = named.map_or_else(|| self.expand(b"~/.config"), <[u8]>::to_vec);
        Some(join(&join(&folder, b"git"), name)).filter(|path| is_absolute(path))
    }

    fn expand(&self, path: &[u8]) -> Vec<u8> {
        match (path.strip_prefix(b"~/"), self.get("HOME")) {
            (Some(rest), Some(home)) => join(home, rest),
            _ => path.to_vec(),
        }
    }
}

impl Config {
    pub fn load(
        files: &Files,
        environment: &Environment,
        git_dir: Option<&GitDir>,
    ) -> Result<Self, Halt> {
        let mut outer = Vec::new();
        if !environment.get("GIT_CONFIG_NOSYSTEM").is_some_and(is_true) {
            outer.push(environment.get("GIT_CONFIG_SYSTEM").unwrap_or(b"/etc/gitconfig").to_vec());
        }
        if let Some(global) = environment.get("GIT_CONFIG_GLOBAL") {
            outer.push(global.to_vec());
        } else {
            outer.extend(environment.user_file(b"config"));
            outer.push(environment.expand(b"~/.gitconfig"));
        }

        let mut loader = Loader { files, environment, git_dir, config: Self::default() };
        for path in outer.iter().filter(|path| is_absolute(path)) {
            // As for git, a home that is closed to this user holds no settings.
            if files.answer(path)?.error.is_none() {
                loader.read(path, 0)?;
            }
        }
        if let Some(GitDir { own, common }) = git_dir {
            loader.read(&join(common, b"config"), 0)?;
            if loader.config.has_worktree_config {
                loader.read(&join(own, b"config.worktree"), 0)?;
            }
        }
        Ok(loader.config)
    }
}

impl Loader<'_> {
    fn read(&mut self, path: &[u8], depth: usize) -> Result<(), Halt> {
        if depth > MAX_INCLUDE_DEPTH {
            return Err(unreadable(path, "its includes form a loop").into());
        }
        let folder = split(path).unwrap_or_default().0;
        let settings = parse(self.files.content(path)?);
        for (key, value) in settings.ok_or_else(|| unreadable(path, "its syntax is wrong"))? {
            let condition =
                key.strip_prefix(b"includeif.").and_then(|it| it.strip_suffix(b".path"));
            match &*key {
                b"core.excludesfile" => {
                    self.config.excludes_file = Some(self.environment.expand(&value));
                }
                b"core.ignorecase" => self.config.ignores_case = is_true(&value),
                b"extensions.objectformat" => self.config.is_sha256 = value == b"sha256",
                b"extensions.worktreeconfig" => self.config.has_worktree_config = is_true(&value),
                key if key == b"include.path" || self.holds(condition, path)? => {
                    self.read(&join(folder, &self.environment.expand(&value)), depth + 1)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether the condition of an `includeIf` in `file` holds.
    fn holds(&self, condition: Option<&[u8]>, file: &[u8]) -> Result<bool, Halt> {
        let Some((condition, git_dir)) = condition.zip(self.git_dir) else { return Ok(false) };
        let matches = |pattern: &[u8], text: &[u8], mode| {
            let pattern = [pattern, if pattern.ends_with(b"/") { b"**" } else { b"" }].concat();
            let mode = Mode::NO_MATCH_SLASH_LITERAL | mode;
            gix_ignore::glob::wildmatch(pattern[..].into(), text.into(), mode)
        };
        if let Some(pattern) = condition.strip_prefix(b"onbranch:") {
            let head = self.files.content(&join(&git_dir.own, b"HEAD"))?.trim_ascii_end();
            let branch = head.strip_prefix(b"ref: refs/heads/");
            return Ok(branch.is_some_and(|branch| matches(pattern, branch, Mode::empty())));
        }
        let exact = condition.strip_prefix(b"gitdir:").map(|it| (it, Mode::empty()));
        let folded = condition.strip_prefix(b"gitdir/i:").map(|it| (it, Mode::IGNORE_CASE));
        let Some((pattern, mode)) = exact.or(folded) else { return Ok(false) };
        let real = |path| Ok::<_, Halt>(self.files.real_path(path)?.unwrap_or_default());
        let home = self.environment.get("HOME").filter(|home| is_absolute(home));
        let pattern = match (pattern, home) {
            ([b'~', b'/', rest @ ..], Some(home)) => join(real(home)?, rest),
            ([b'.', b'/', rest @ ..], _) => join(split(real(file)?).unwrap_or_default().0, rest),
            _ => join(b"**", pattern),
        };
        Ok(matches(&pattern, &git_dir.own, mode))
    }
}

fn is_true(value: &[u8]) -> bool {
    !matches!(&*value.to_ascii_lowercase(), b"" | b"0" | b"false" | b"no" | b"off")
}

/// Each key, such as `core.ignorecase`, with its value. `None` where git would stop too.
fn parse(file: &[u8]) -> Option<Vec<(Vec<u8>, Vec<u8>)>> {
    let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    let is_kept = |(at, _): &(usize, u8)| !file[*at..].starts_with(b"\r\n");
    let bytes = &mut file.iter().copied().enumerate().filter(is_kept).map(|it| it.1).peekable();
    let (mut settings, mut section) = (Vec::new(), Vec::new());
    while let Some(&byte) = bytes.peek() {
        match byte {
            b'#' | b';' => _ = bytes.find(|&byte| byte == b'\n'),
            b'[' => section = take_section(bytes)?,
            _ if byte.is_ascii_whitespace() => _ = bytes.next(),
            _ if byte.is_ascii_alphabetic() => {
                let key = [&section, &b"."[..], &take_name(bytes)].concat();
                let value = match bytes.next() {
                    Some(b'=') => take_value(bytes)?,
                    Some(b'\n') | None => b"true".to_vec(),
                    _ => return None,
                };
                settings.push((key, value));
            }
            _ => return None,
        }
    }
    Some(settings)
}

/// In lower case. The blanks after it are taken too.
fn take_name(bytes: &mut Peekable<impl Iterator<Item = u8>>) -> Vec<u8> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"-.".contains(byte);
    let name: Vec<_> = std::iter::from_fn(|| bytes.next_if(is_in_name)).collect();
    while bytes.next_if(|byte| b" \t".contains(byte)).is_some() {}
    name.to_ascii_lowercase()
}

fn take_section(bytes: &mut Peekable<impl Iterator<Item = u8>>) -> Option<Vec<u8>> {
    bytes.next();
    let mut section = take_name(bytes);
    if bytes.next_if_eq(&b'"').is_some() {
        section.push(b'.');
        while let Some(byte) = bytes.next().filter(|&byte| byte != b'"') {
            section.push(if byte == b'\\' { bytes.next()? } else { byte });
        }
    }
    bytes.next_if_eq(&b']').map(|_| section)
}

fn take_value(bytes: &mut impl Iterator<Item = u8>) -> Option<Vec<u8>> {
    // Blanks count only between other bytes, or in quotes.
    let (mut value, mut length, mut is_quoted) = (Vec::new(), 0, false);
    while let Some(byte) = bytes.next().filter(|&byte| byte != b'\n') {
        match byte {
            b'#' | b';' if !is_quoted => {
                bytes.find(|&byte| byte == b'\n');
                break;
            }
            _ if byte.is_ascii_whitespace() && !is_quoted => {
                value.extend((length > 0).then_some(byte));
                continue;
            }
            b'"' => is_quoted = !is_quoted,
            b'\\' => match bytes.next().unwrap_or(b'\n') {
                b'\n' => {}
                b'n' => value.push(b'\n'),
                b't' => value.push(b'\t'),
                b'b' => value.push(8),
                byte @ (b'\\' | b'"') => value.push(byte),
                _ => return None,
            },
            _ => value.push(byte),
        }
        length = value.len();
    }
    value.truncate(length);
    (!is_quoted).then_some(value)
}
