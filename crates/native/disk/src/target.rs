use std::collections::HashSet;
use std::io;
use std::path::{Component, Path, PathBuf};

/// The folder that is saved into. The core has checked every path and what lies along it; this
/// looks again just before each use, as another program may have put a link there since.
pub struct Target {
    root: PathBuf,
    real_folders: HashSet<String>,
}

impl Target {
    pub fn new(root: &Path) -> Self {
        Self { root: root.into(), real_folders: HashSet::new() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Fails unless every name before the last is a real folder.
    pub fn locate(&mut self, path: &str) -> io::Result<PathBuf> {
        if !Path::new(path).components().all(|name| matches!(name, Component::Normal(_))) {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        for (end, _) in path.match_indices('/') {
            let folder = &path[..end];
            if !self.real_folders.contains(folder) {
                if !self.root.join(folder).symlink_metadata()?.is_dir() {
                    return Err(io::ErrorKind::NotADirectory.into());
                }
                self.real_folders.insert(folder.into());
            }
        }
        Ok(self.root.join(path))
    }

    /// What was seen is trusted for one request at most.
    pub fn look_afresh(&mut self) {
        self.real_folders.clear();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn no_path_leads_through_a_link_or_out_of_the_folder() {
        let root = tempfile::tempdir().unwrap();
        let mut target = Target::new(root.path());
        std::fs::create_dir_all(root.path().join("a/b")).unwrap();
        assert_eq!(target.locate("a/b/new").unwrap(), root.path().join("a/b/new"));

        std::fs::rename(root.path().join("a"), root.path().join("moved")).unwrap();
        std::os::unix::fs::symlink("moved", root.path().join("a")).unwrap();
        target.look_afresh();
        for path in ["a/b/new", "a/new", "../x", "moved/../../x", "/x"] {
            assert!(target.locate(path).is_err(), "{path}");
        }
    }
}
