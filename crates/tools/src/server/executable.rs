//! A server on disk, and how to start it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use kenaz_driver::Error;

use super::Server;
use crate::files;

/// Futhark's own servers stop at a command that they do not know, so a client must know their age.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Protocol {
    /// That of Futhark 0.25.
    Old,
    Present,
}

pub(crate) struct Executable {
    pub path: PathBuf,
    /// Its command line.
    pub words: Vec<OsString>,
    /// The tuning file among those words.
    pub tuning: Option<PathBuf>,
    pub warnings: String,
    pub protocol: Protocol,
    /// What keeps it on disk.
    pub _owner: Box<dyn Send>,
}

impl Executable {
    pub fn start(&self, more_options: &[String]) -> Result<Server, Error> {
        Server::start(self.command().args(more_options), self.protocol)
    }

    /// Gives it one command, and the end of its input, at which a plain executable stops too.
    pub fn probe(&self) -> Result<Protocol, Error> {
        let question = files::temporary_with(b"kind i32\n")?.into_file();
        let output = self.command().stdin(question).output();
        let output = output.map_err(Error::file("start", &self.path))?;
        match String::from_utf8_lossy(&output.stdout).matches("%%% OK").count() {
            0 => Err(Error::Input(format!(
                "{} does not start as a server. Compile with --server.\n{}",
                self.path.display(),
                String::from_utf8_lossy(&output.stderr).trim_end()
            ))),
            1 => Ok(Protocol::Old),
            _ => Ok(Protocol::Present),
        }
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }
}
