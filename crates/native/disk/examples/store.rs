//! Serves a folder's store on the standard streams, one request and reply in JSON on each line.
//! `tests/stores` holds it to the same contract as Node's store and the browser's.

use std::error::Error;
use std::io::stdin;
use std::path::PathBuf;

use serde_json::json;
use skybridge_device::system::Disk as _;
use skybridge_disk::Disk;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("Name a folder.")?);
    println!("{}", json!(Disk.folder_traits(&folder)));
    let mut store = Disk.store(&folder)?;
    for line in stdin().lines() {
        store.request(serde_json::from_str(&line?)?);
        println!("{}", json!(store.reply().await));
    }
    store.close().await;
    Ok(())
}
