//! What the command line names for sending.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_transfer::limits::MAX_PATTERN_FILE_BYTES;
use skybridge_transfer::{LinkPolicy, PatternFile, SenderConfig, parse_rate};

use crate::cli::by_name;
use crate::files::{DiskSource, Source, StdinSource, errors, fan_out};

#[derive(clap::Args)]
pub struct ContentOptions {
    /// Files and folders, or "-" for standard input
    paths: Vec<PathBuf>,

    /// Send this text
    #[arg(short, long, allow_hyphen_values = true)]
    text: Option<String>,

    /// The file name for standard input [default: stdin]
    #[arg(long)]
    name: Option<String>,

    /// Leave out what matches, as in .gitignore; may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,

    /// Read such patterns from a file; may be repeated
    #[arg(long, value_name = "FILE")]
    exclude_from: Vec<PathBuf>,

    /// Leave out what git ignores, and .git
    #[arg(long)]
    gitignore: bool,

    /// Links in a folder: keep those that stay inside it, follow all, or skip all
    #[arg(long, value_name = "POLICY")]
    #[arg(value_parser = by_name::<LinkPolicy>(&["keep", "follow", "skip"]))]
    links: Option<LinkPolicy>,

    /// The most bytes a second, such as 500k or 10M
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    limit: Option<u64>,

    /// Never compress
    #[arg(long)]
    no_compress: bool,
}

pub struct Content {
    pub config: SenderConfig,
    pub source: Box<dyn Source>,
}

impl ContentOptions {
    pub fn names_stdin(&self) -> bool {
        self.paths.iter().any(|path| path.as_os_str() == "-")
    }

    /// Fails for a mistake in the arguments, before anything is connected.
    /// Gives the content once for each of `recipients`, who share the limit on the rate.
    pub fn choose(self, recipients: usize) -> Result<Vec<Content>> {
        if let Some(message) = self.mistake() {
            return Err(Failure::new(FailureCode::Usage, message));
        }
        let sources = self.sources(recipients)?;
        let exclude_files = self.exclude_from.iter().map(|path| read_pattern_file(path));
        let config = SenderConfig {
            text: self.text,
            exclude: self.exclude,
            exclude_files: exclude_files.collect::<Result<_>>()?,
            gitignore: self.gitignore,
            environment: git_variables().map(Into::into).collect(),
            links: self.links,
            no_compression: self.no_compress,
            bytes_per_second: self.limit.map(|limit| limit.div_ceil(recipients as u64)),
        };
        Ok(sources.into_iter().map(|source| Content { config: config.clone(), source }).collect())
    }

    fn sources(&self, count: usize) -> Result<Vec<Box<dyn Source>>> {
        if !self.names_stdin() {
            return (0..count).map(|_| Ok(Box::new(DiskSource::new(&self.paths)?) as _)).collect();
        }
        let name = || self.name.clone().unwrap_or_else(|| "stdin".into());
        let input = standard_input().map_err(|error| {
            let message = format!("Cannot read the stream: {}.", errors::reason(&error));
            Failure::new(FailureCode::Storage, message)
        })?;
        if count == 1 {
            return Ok(vec![Box::new(StdinSource::new(name(), input))]);
        }
        let branches = fan_out(input, count).into_iter();
        Ok(branches.map(|branch| Box::new(StdinSource::new(name(), branch)) as _).collect())
    }

    fn mistake(&self) -> Option<&'static str> {
        if self.text.is_some() && !self.paths.is_empty() {
            Some("Send either files or --text, not both.")
        } else if self.name.is_some() && !self.names_stdin() {
            Some("--name names standard input, so it needs \"-\" in place of a path.")
        } else if self.text.is_none() && self.paths.is_empty() {
            Some("Name the files or folders to send, or \"-\" for standard input, or use --text.")
        } else if self.names_stdin() && self.paths.len() > 1 {
            Some("Standard input cannot be sent together with files. Send it by itself.")
        } else {
            None
        }
    }
}

/// The standard library's own takes a descriptor that is not open for reading for an empty one.
#[cfg(unix)]
fn standard_input() -> io::Result<File> {
    use std::os::fd::AsFd;

    io::stdin().as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn standard_input() -> io::Result<io::Stdin> {
    Ok(io::stdin())
}

/// Each as `NAME=value`.
fn git_variables() -> impl Iterator<Item = Vec<u8>> {
    let home = env::home_dir().map(|home| ("HOME".into(), home.into_os_string()));
    let others = env::vars_os().filter(|(name, _)| {
        name == "XDG_CONFIG_HOME" || name.as_encoded_bytes().starts_with(b"GIT_CONFIG_")
    });
    let pair = |(name, value): (OsString, OsString)| {
        [name.as_encoded_bytes(), b"=", value.as_encoded_bytes()].concat()
    };
    others.chain(home).map(pair)
}

/// Reads one byte past the limit, so that the core is the one to refuse a longer file.
fn read_pattern_file(path: &Path) -> Result<PatternFile> {
    let mut content = Vec::new();
    let limit = MAX_PATTERN_FILE_BYTES as u64 + 1;
    File::open(path).and_then(|file| file.take(limit).read_to_end(&mut content)).map_err(
        |error| {
            let is_missing = error.kind() == io::ErrorKind::NotFound;
            let code = if is_missing { FailureCode::FileNotFound } else { FailureCode::Storage };
            let (name, reason) = (errors::shown(path), errors::reason(&error));
            Failure::new(code, format!("Cannot read the list {name}: {reason}."))
        },
    )?;
    Ok(PatternFile { name: path.to_string_lossy().into(), content })
}
