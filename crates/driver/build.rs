//! Identifies this build of the compiler, so that the cache never serves another build's code.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Those that decide what is generated. A release pins their versions, and has no such folders.
const CRATES: [&str; 10] =
    ["base", "codegen", "data", "driver", "interp", "ir", "lower", "opt", "sema", "syntax"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut hasher = DefaultHasher::new();
    let folders = CRATES.map(|name| Path::new("..").join(name));
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        for path in list(folder)?.iter().filter(|path| !path.ends_with("tests")) {
            println!("cargo::rerun-if-changed={}", path.display());
            hash(path, &mut hasher)?;
        }
    }
    println!("cargo::rustc-env=KENAZ_BUILD={}+{:x}", env!("CARGO_PKG_VERSION"), hasher.finish());
    Ok(())
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|item| Ok(item?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        list(path)?.iter().try_for_each(|path| hash(path, hasher))?;
    } else if path.is_file() {
        (path, fs::read(path)?).hash(hasher);
    }
    Ok(())
}
