//! A client of the server protocol, in its forms of Futhark 0.25 and 0.27.

mod executable;
mod terms;
mod types;

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use kenaz_driver::Error;
use tempfile::NamedTempFile;

pub(crate) use executable::{Executable, Protocol};
pub(crate) use terms::Term;
pub(crate) use types::{Kind, Type};

use crate::files;

pub(crate) struct Server {
    /// Dropped before `process`, since the end of its input is what ends a server.
    commands: ChildStdin,
    replies: BufReader<ChildStdout>,
    process: Process,
    standard_error: NamedTempFile,
    protocol: Protocol,
    variables: Vec<String>,
}

/// Shared with the thread that enforces a time limit.
struct Process(Arc<Mutex<Child>>);

#[derive(Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub ty: String,
}

pub(crate) struct Entry {
    pub name: String,
    pub inputs: Vec<String>,
    /// One, except that a server of 0.25 gives each component of a tuple.
    pub outputs: Vec<String>,
    pub consumes: bool,
}

impl Server {
    fn start(command: &mut Command, protocol: Protocol) -> Result<Server, Error> {
        let standard_error = files::temporary()?;
        let log = standard_error.reopen().map_err(Error::file("write", standard_error.path()))?;
        let process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn();
        let mut process = process.map_err(Error::file("start", command.get_program().as_ref()))?;
        let mut server = Server {
            commands: process.stdin.take().expect("it is piped"),
            replies: BufReader::new(process.stdout.take().expect("it is piped")),
            process: Process(Arc::new(Mutex::new(process))),
            standard_error,
            protocol,
            variables: Vec::new(),
        };
        server.reply()?;
        Ok(server)
    }

    /// The lines of the reply. A refusal is an [`Error::Input`].
    pub fn ask(&mut self, words: &[&str]) -> Result<Vec<String>, Error> {
        if let Some(word) = words.iter().find(|word| word.contains(['"', '\n'])) {
            return Err(Error::Input(format!("The server protocol cannot express {word:?}.")));
        }
        let quote =
            |&word: &&str| if word.contains(' ') { format!("\"{word}\"") } else { word.into() };
        let line = words.iter().map(quote).collect::<Vec<_>>().join(" ") + "\n";
        // A server that has stopped shows in the reply.
        let _ = self.commands.write_all(line.as_bytes());
        self.reply().map_err(|error| match error {
            Error::Failure(said) => Error::System(format!("The program stopped.\n{said}")),
            error => error,
        })
    }

    fn reply(&mut self) -> Result<Vec<String>, Error> {
        let (mut lines, mut failure) = (Vec::new(), None);
        for line in (&mut self.replies).split(b'\n').map_while(Result::ok) {
            match (line.as_slice(), failure) {
                (b"%%% OK", None) => return Ok(lines),
                (b"%%% OK", Some(start)) => {
                    return Err(Error::Input(lines[start..].join("\n").trim_end().into()));
                }
                (b"%%% FAILURE", _) => failure = Some(lines.len()),
                _ => lines.push(String::from_utf8_lossy(&line).into_owned()),
            }
        }
        let status = lock(&self.process.0).wait();
        let status = status.map_err(Error::file("wait for", "the program".as_ref()))?;
        lines.push(self.take_log());
        let said = lines.join("\n").trim().to_string();
        Err(match status.code() {
            // At the start, this is a top-level constant that fails.
            Some(1) => Error::Failure(said),
            _ => Error::System(format!("The program stopped, with {status}.\n{said}")),
        })
    }

    /// What it has written to standard error since the last time.
    pub fn take_log(&mut self) -> String {
        let mut bytes = Vec::new();
        let _ = self.standard_error.read_to_end(&mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Those of its start, such as for an unknown name in a tuning file.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.take_log().lines().filter(|line| line.starts_with("Warning")).map(Into::into).collect()
    }

    pub fn has_stopped(&self) -> bool {
        !matches!(lock(&self.process.0).try_wait(), Ok(None))
    }

    /// Fails, and stops the server, if `work` takes longer than `limit`.
    pub fn within<T>(
        &mut self,
        limit: Option<Duration>,
        work: impl FnOnce(&mut Server) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Some(limit) = limit else { return work(self) };
        let (process, (working, finished)) = (self.process.0.clone(), mpsc::channel::<()>());
        let watchdog = std::thread::spawn(move || {
            let is_late = finished.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
            if is_late {
                let _ = lock(&process).kill();
            }
            is_late
        });
        let outcome = work(self);
        drop(working);
        match watchdog.join().expect("it cannot panic") {
            true => Err(Error::System(format!("Stopped at the time limit of {limit:.0?}."))),
            false => outcome,
        }
    }

    /// Frees the variables that `work` makes.
    pub fn scope<T>(
        &mut self,
        work: impl FnOnce(&mut Server) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let before = self.variables.len();
        let outcome = work(self);
        let made = self.variables.split_off(before);
        let words: Vec<&str> =
            ["free"].into_iter().chain(made.iter().map(String::as_str)).collect();
        let freed = if made.is_empty() { Ok(Vec::new()) } else { self.ask(&words) };
        outcome.and_then(|result| freed.map(|_| result))
    }

    /// Sends the words `before`, the names of new variables of these types, and the words `after`.
    pub fn define(
        &mut self,
        before: &[&str],
        types: &[String],
        after: &[&str],
    ) -> Result<(Vec<Variable>, Vec<String>), Error> {
        let variables = self.unused(types);
        let reply = self.ask(&[before, &names(&variables), after].concat())?;
        Ok((self.record(variables), reply))
    }

    pub fn define_one(
        &mut self,
        command: &str,
        ty: &str,
        rest: &[&str],
    ) -> Result<Variable, Error> {
        Ok(self.define(&[command], &[ty.into()], rest)?.0.remove(0))
    }

    fn unused(&self, types: &[String]) -> Vec<Variable> {
        let variable =
            |(number, ty): (_, &String)| Variable { name: format!("v{number}"), ty: ty.clone() };
        (self.variables.len()..).zip(types).map(variable).collect()
    }

    fn record(&mut self, variables: Vec<Variable>) -> Vec<Variable> {
        self.variables.extend(variables.iter().map(|variable| variable.name.clone()));
        variables
    }

    pub fn restore(&mut self, path: &Path, types: &[String]) -> Result<Vec<Variable>, Error> {
        let (variables, path) = (self.unused(types), path.to_string_lossy());
        let pairs = variables.iter().flat_map(|Variable { name, ty }| [name.as_str(), ty]);
        self.ask(&["restore", &path].into_iter().chain(pairs).collect::<Vec<_>>())?;
        Ok(self.record(variables))
    }

    pub fn store(&mut self, variables: &[Variable]) -> Result<NamedTempFile, Error> {
        let file = files::temporary()?;
        self.ask(&[&["store", &file.path().to_string_lossy()][..], &names(variables)].concat())?;
        Ok(file)
    }

    pub fn entry(&mut self, name: &str) -> Result<Entry, Error> {
        let inputs = self.ask(&["inputs", name]).map_err(|error| match error {
            Error::Input(_) => Error::Input(format!("There is no entry point `{name}`.")),
            error => error,
        })?;
        let command = if self.protocol == Protocol::Old { "outputs" } else { "output" };
        let outputs = self.ask(&[command, name])?;
        let consumes = inputs.iter().any(|ty| ty.starts_with('*'));
        let [inputs, outputs] = [inputs, outputs]
            .map(|types| types.iter().map(|ty| ty.trim_start_matches('*').into()).collect());
        Ok(Entry { name: name.into(), inputs, outputs, consumes })
    }

    /// The results, and the lines of the reply. A failed call is an [`Error::Failure`].
    pub fn call(
        &mut self,
        entry: &Entry,
        arguments: &[Variable],
    ) -> Result<(Vec<Variable>, Vec<String>), Error> {
        let outcome = self.define(&["call", &entry.name], &entry.outputs, &names(arguments));
        outcome.map_err(|error| match error {
            Error::Input(message) => Error::Failure(message),
            error => error,
        })
    }
}

pub(crate) fn names(variables: &[Variable]) -> Vec<&str> {
    variables.iter().map(|variable| variable.name.as_str()).collect()
}

fn lock(process: &Mutex<Child>) -> MutexGuard<'_, Child> {
    process.lock().expect("no holder panics")
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = lock(&self.0).wait();
    }
}
