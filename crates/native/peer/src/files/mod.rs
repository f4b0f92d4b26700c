//! The file operations that a transfer asks for. They block, so they run on threads of their own.

mod claim;
mod contents;
mod disk_source;
pub mod errors;
mod fan_out;
mod flush;
mod metadata;
mod names;
mod partial_file;
mod reader;
mod source;
mod stdout;
mod steps;
mod store;
mod target;
mod text_file;
mod traits;
mod worker;

pub use disk_source::DiskSource;
pub use fan_out::fan_out;
pub use source::{Source, SourceThread, StdinSource};
pub use stdout::print_text;
pub use store::StoreThreads;
pub use text_file::save_text;
pub use traits::folder_traits;
