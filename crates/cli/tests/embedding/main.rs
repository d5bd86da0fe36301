//! Libraries and servers, as their clients meet them.

mod library;
mod server;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;

use support::Project;

/// A folder with the programs and the C clients of this one.
fn project() -> Project {
    let project = Project::new("def double (x: i32) = 2 * x\n");
    for item in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/embedding")).unwrap()
    {
        let path = item.unwrap().path();
        if path.is_file() {
            fs::copy(&path, project.0.path().join(path.file_name().unwrap())).unwrap();
        }
    }
    project
}
