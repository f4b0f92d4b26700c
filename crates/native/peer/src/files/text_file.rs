use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use skybridge_base::Result;

use super::errors::storage;
use super::flush::flush;
use super::metadata::careful_open;

/// Saves a text as `text.txt` or, if that exists, `text (1).txt` and so on. Gives the name.
pub async fn save_text(folder: PathBuf, text: String) -> Result<String> {
    let saving = tokio::task::spawn_blocking(move || save(&folder, &text));
    saving.await.map_err(crate::unexpected)?.map_err(|error| storage("save the text", &error))
}

fn save(folder: &Path, text: &str) -> io::Result<String> {
    fs::create_dir_all(folder)?;
    let (name, mut file) = create_file(folder)?;
    let path = folder.join(&name);
    file.write_all(text.as_bytes()).inspect_err(|_| drop(fs::remove_file(&path)))?;
    flush(folder, &[path, folder.join(".")])?;
    Ok(name)
}

/// Only its owner may read it, since a text is often a password.
fn create_file(folder: &Path) -> io::Result<(String, File)> {
    let (mut name, mut number) = ("text.txt".to_owned(), 0u64);
    loop {
        match careful_open(false, Some(0o600)).write(true).create_new(true).open(folder.join(&name))
        {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            file => return Ok((name, file?)),
        }
        name = format!("text ({number}).txt");
    }
}
