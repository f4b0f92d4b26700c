use std::io::{self, ErrorKind};
use std::path::Path;

use skybridge_base::Result;

use crate::system::{Files, System, Write, storage_failure};

/// Saves a text as `text.txt` or, if that exists, `text (1).txt` and so on. Gives the name. Only its
/// owner may read the file, since a text is often a password.
pub async fn save_text(system: &System, folder: &Path, text: String) -> Result<String> {
    let (files, folder) = (system.files.clone(), folder.to_owned());
    let failure = |error| storage_failure("save the text", &error);
    system.runtime.unblock(move || save(&*files, &folder, &text).map_err(failure)).await
}

fn save(files: &dyn Files, folder: &Path, text: &str) -> io::Result<String> {
    files.make_folder(folder, false)?;
    let (mut name, mut number) = ("text.txt".to_owned(), 0_u64);
    loop {
        match files.write(&files.join(folder, &name), Write::New, text.as_bytes()) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            written => return written.and_then(|()| files.flush_folder(folder)).map(|()| name),
        }
        name = format!("text ({number}).txt");
    }
}
