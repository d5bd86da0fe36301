//! Runs the tutorial. A `futhark` block is the file that its first line names, and a `console`
//! block holds commands, each followed by all that it prints.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

const TUTORIAL: &str = include_str!("../../../docs/tutorial.md");

fn run(command: &str, folder: &Path) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_kenaz")).parent().unwrap().to_path_buf();
    let inherited = env::var_os("PATH").unwrap();
    let path = env::join_paths([binaries].into_iter().chain(env::split_paths(&inherited))).unwrap();
    let output = Command::new("sh")
        .args(["-c", &format!("exec 2>&1; {command}")])
        .env("PATH", path)
        .env("KENAZ_CACHE_DIR", folder.join("cache"))
        .current_dir(folder)
        .output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

#[test]
fn every_command_prints_what_the_tutorial_shows() {
    let folder = tempfile::tempdir().unwrap();
    for block in TUTORIAL.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        if language == "futhark" {
            let name = text.lines().next().unwrap().strip_prefix("-- ").unwrap();
            fs::write(folder.path().join(name), text).unwrap();
        } else if language == "console" {
            let commands = text.lines().filter_map(|line| line.strip_prefix("$ "));
            let session =
                commands.map(|command| format!("$ {command}\n{}", run(command, folder.path())));
            assert_eq!(session.collect::<String>().trim_end(), text.trim_end());
        }
    }
    assert!(fs::read(folder.path().join("clusters.png")).unwrap().starts_with(b"\x89PNG"));
}
