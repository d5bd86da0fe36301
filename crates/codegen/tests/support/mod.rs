//! Compiles C against the runtime's files, and runs it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// Compiles `sources`, which are relative to the crate, into an executable called `name`.
pub fn compile(name: &str, sources: &[&Path], flags: &[&str]) -> PathBuf {
    let executable = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let output = Command::new(std::env::var("CC").as_deref().unwrap_or("cc"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(["-std=c99", "-Wall", "-Werror", "-ffp-contract=fast", "-fno-math-errno"])
        .args(["-Iruntime", "-Itests/c"])
        .args(flags)
        .args(sources)
        .args(["-lm", "-lpthread", "-o"])
        .arg(&executable)
        .output()
        .expect("a C compiler");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    executable
}

pub fn run(executable: &Path, options: &[&str], input: &[u8]) -> Output {
    let mut child = Command::new(executable)
        .args(options)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // A program that rejects its input need not read all of it.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    })
}
