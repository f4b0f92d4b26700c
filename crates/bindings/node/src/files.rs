use std::io;
use std::path::{Path, PathBuf};

use js_sys::Uint8Array;
use serde_bytes::Bytes;
use skybridge_base::Result;
use skybridge_device::system::{Files, Metadata, Write};
use wasm_bindgen::JsCast;

use crate::object::Object;

pub struct NodeFiles(pub Object);

impl Files for NodeFiles {
    fn join(&self, folder: &Path, name: &str) -> PathBuf {
        self.0.ask("join", (folder, name))
    }

    fn absolute(&self, path: &Path) -> Result<PathBuf> {
        Ok(self.0.call("absolute", (path,))?)
    }

    fn metadata(&self, path: &Path, follow_link: bool) -> io::Result<Metadata> {
        Ok(self.0.call("metadata", (path, follow_link))?)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        Ok(self.0.call("list", (folder,))?)
    }

    fn read(&self, path: &Path, offset: u64, max_len: usize) -> io::Result<Vec<u8>> {
        let read: Object = self.0.call("read", (path, offset, max_len))?;
        let read: Uint8Array = read.0.unchecked_into();
        let bytes = read.to_vec();
        read.fill(0, 0, read.length());
        Ok(bytes)
    }

    fn write(&self, path: &Path, how: Write, bytes: &[u8]) -> io::Result<()> {
        Ok(self.0.call("write", (path, how, Bytes::new(bytes)))?)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        Ok(self.0.call("rename", (from, to))?)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        Ok(self.0.call("remove", (path,))?)
    }

    fn make_folder(&self, path: &Path, private: bool) -> io::Result<()> {
        Ok(self.0.call("makeFolder", (path, private))?)
    }

    fn make_private(&self, folder: &Path) -> io::Result<()> {
        Ok(self.0.call("makePrivate", (folder,))?)
    }

    fn flush_folder(&self, folder: &Path) -> io::Result<()> {
        Ok(self.0.call("flushFolder", (folder,))?)
    }

    fn process_id(&self) -> u32 {
        self.0.ask("processId", ())
    }

    fn process_namespace(&self) -> String {
        self.0.call("processNamespace", ()).unwrap_or_default()
    }

    fn has_ended(&self, process_id: i32) -> bool {
        self.0.ask("hasEnded", (process_id,))
    }
}
