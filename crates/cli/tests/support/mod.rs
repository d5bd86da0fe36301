//! Runs the `kenaz` command in a folder of its own.

#![allow(dead_code)] // each test program uses a part

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

/// A folder that holds `p.fut`.
pub struct Project(pub TempDir);

impl Project {
    pub fn new(source: impl AsRef<[u8]>) -> Project {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("p.fut"), source).unwrap();
        Project(folder)
    }

    pub fn command(&self, program: &str, input: &str) -> Command {
        let input_path = self.0.path().join("input");
        fs::write(&input_path, input).unwrap();
        let mut command = Command::new(program);
        command.current_dir(&self.0).stdin(fs::File::open(input_path).unwrap());
        command.env("KENAZ_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
        command
    }

    pub fn kenaz(&self, words: &[&str]) -> Command {
        self.kenaz_on(words, "")
    }

    pub fn kenaz_on(&self, words: &[&str], input: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_kenaz"), input);
        command.args(words);
        command
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub trait Expect {
    fn succeeds(&mut self) -> Output;
    fn prints(&mut self, expected: &str);
    /// Exits with 1, and says each of these.
    fn fails(&mut self, expected: &[&str]);
}

impl Expect for Command {
    #[track_caller]
    fn succeeds(&mut self) -> Output {
        let output = self.output().unwrap();
        assert!(output.status.success(), "{self:?}: {}", text(&output.stderr));
        output
    }

    #[track_caller]
    fn prints(&mut self, expected: &str) {
        assert_eq!(text(&self.succeeds().stdout), expected, "{self:?}");
    }

    #[track_caller]
    fn fails(&mut self, expected: &[&str]) {
        let output = self.output().unwrap();
        let message = text(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{self:?}: {message}");
        assert!(expected.iter().all(|part| message.contains(part)), "{self:?}: {message}");
    }
}
