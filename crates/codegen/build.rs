//! Lists the files of the C runtime, for `runtime_files.rs` to embed.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=runtime");
    let mut paths = Vec::new();
    list(Path::new("runtime"), &mut paths)?;
    paths.sort();
    let entry = |path: &String| {
        let name = path.strip_prefix("runtime/").expect("a path in the runtime");
        format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),")
    };
    let entries: String = paths.iter().map(entry).collect();
    let folder = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("runtime_files.rs"), format!("&[{entries}]"))
}

fn list(folder: &Path, paths: &mut Vec<String>) -> io::Result<()> {
    for item in fs::read_dir(folder)? {
        let path = item?.path();
        if path.is_dir() {
            list(&path, paths)?;
        } else if path.extension().is_some_and(|extension| extension == "c" || extension == "h") {
            paths.push(path.display().to_string());
        }
    }
    Ok(())
}
