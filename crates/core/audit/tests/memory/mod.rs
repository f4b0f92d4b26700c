//! A home folder in memory.

use std::collections::BTreeMap;

use skybridge_audit::Files;
use skybridge_base::Result;

#[derive(Clone, Default)]
pub struct Memory(pub BTreeMap<String, Vec<u8>>);

impl Files for Memory {
    fn list(&self) -> Result<Vec<String>> {
        Ok(self.0.keys().cloned().collect())
    }

    fn read_end(&self, name: &str, max_len: usize) -> Result<Vec<u8>> {
        let bytes = self.0.get(name).map_or(&[][..], Vec::as_slice);
        Ok(bytes[bytes.len().saturating_sub(max_len)..].into())
    }

    fn append(&mut self, name: &str, bytes: &[u8]) -> Result<usize> {
        let file = self.0.entry(name.into()).or_default();
        file.extend(bytes);
        Ok(file.len())
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let bytes = self.0.remove(from).unwrap();
        self.0.insert(to.into(), bytes);
        Ok(())
    }

    fn remove(&mut self, name: &str) -> Result<()> {
        self.0.remove(name);
        Ok(())
    }
}
