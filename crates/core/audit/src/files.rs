use skybridge_base::Result;

/// The flat folder in which a platform keeps the log. The platform holds its lock while
/// [`crate::Log`] works on it.
pub trait Files {
    fn list(&self) -> Result<Vec<String>>;

    /// The last `max_len` bytes. A file that does not exist is empty.
    fn read_end(&self, name: &str, max_len: usize) -> Result<Vec<u8>>;

    /// Makes the file if need be, and returns its new length.
    fn append(&mut self, name: &str, bytes: &[u8]) -> Result<usize>;

    fn rename(&mut self, from: &str, to: &str) -> Result<()>;

    fn remove(&mut self, name: &str) -> Result<()>;
}
