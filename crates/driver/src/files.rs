//! Where the text of a program comes from.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

/// A program's main file, and texts that stand in for files on disk.
#[derive(Clone, Debug)]
pub struct Files {
    pub main: PathBuf,
    pub texts: BTreeMap<PathBuf, String>,
}

impl Files {
    pub fn on_disk(main: &Path) -> Files {
        Files { main: main.to_owned(), texts: BTreeMap::new() }
    }

    /// Remembers the text, so that a file that changes meanwhile is seen in one state only.
    pub(crate) fn read(&mut self, path: &Path) -> io::Result<&String> {
        if !self.texts.contains_key(path) {
            self.texts.insert(path.to_owned(), std::fs::read_to_string(path)?);
        }
        Ok(&self.texts[path])
    }
}
