//! Runs a case on a server: what `test`, `bench` and `autotune` have in common.

use std::io;
use std::path::{Path, PathBuf};

use kenaz_base::Scalar;
use kenaz_data::{Reader, Value, ValueType};
use kenaz_driver::Error;
use tempfile::NamedTempFile;

use crate::blocks::{Case, Input, Values};
use crate::script::Script;
use crate::server::{Entry, Kind, Server, Term, Type, Variable};
use crate::{files, random};

/// An entry point, and a file that holds its arguments as a server stores them.
pub(crate) struct Call {
    pub entry: Entry,
    arguments: Arguments,
}

enum Arguments {
    Given(PathBuf),
    Made(NamedTempFile),
}

impl Call {
    pub fn prepare(server: &mut Server, case: &Case) -> Result<Call, Error> {
        let entry = server.entry(&case.entry)?;
        let mut run_script = |script: &Script, folder: &Path| {
            let stored = server.scope(|server| {
                let arguments = script.arguments_for(&entry, server, folder)?;
                server.store(&arguments)
            });
            stored.map(Arguments::Made)
        };
        let arguments = match &case.input {
            Input::Script(script, folder) => run_script(script, folder)?,
            Input::ScriptFile(path, folder) => {
                let script = Script::parse(&files::read_text(path)?);
                let unreadable =
                    |why| Error::Input(format!("Cannot read {}: {why}.", path.display()));
                run_script(&script.map_err(unreadable)?, folder)?
            }
            Input::Values(values) => arguments(values, &server.describe_all(&entry.inputs)?)?,
            Input::Random(recipes) => {
                Arguments::Made(files::temporary_with(&random::case_input(recipes)?)?)
            }
        };
        Ok(Call { entry, arguments })
    }

    pub fn load(&self, server: &mut Server) -> Result<Vec<Variable>, Error> {
        let path = match &self.arguments {
            Arguments::Given(path) => path,
            Arguments::Made(file) => file.path(),
        };
        server.restore(path, &self.entry.inputs)
    }

    /// The results as an `output` lists them, or none unless they are `wanted`.
    pub fn run(&self, server: &mut Server, wanted: bool) -> Result<Vec<Value>, Error> {
        server.scope(|server| {
            let arguments = self.load(server)?;
            let (results, _) = server.call(&self.entry, &arguments)?;
            let mut values = Vec::new();
            if wanted {
                flatten(Term::tuple(server.download_all(&results)?), &mut values)?;
            }
            Ok(values)
        })
    }
}

fn flatten(term: Term, values: &mut Vec<Value>) -> Result<(), Error> {
    match term {
        Term::Data(value) => values.push(value),
        Term::Record(fields) => fields.into_iter().try_for_each(|(_, it)| flatten(it, values))?,
        Term::Stored { ty, bytes } => values.extend(
            kenaz_data::read_all(&bytes)
                .map_err(|_| Error::Input(format!("A result of type {ty} cannot be compared.")))?,
        ),
        _ => unreachable!("a download leaves arrays and sums whole"),
    }
    Ok(())
}

/// A large file goes to the server unread, where it can.
fn arguments(values: &Values, types: &[Type]) -> Result<Arguments, Error> {
    let are_plain = types.iter().all(|ty| matches!(ty.kind, Kind::Plain(_)));
    let file = match values {
        Values::File(path) if are_plain => {
            let mut data = files::open_data(path)?;
            if !files::has_extension(path, "gz") {
                return Ok(Arguments::Given(path.clone()));
            }
            let mut unpacked = files::temporary()?;
            io::copy(&mut data, &mut unpacked).map_err(Error::file("unpack", path))?;
            unpacked
        }
        _ => {
            let leaves = read_leaves(values, types)?;
            files::temporary_with(&leaves.iter().flat_map(Value::to_binary).collect::<Vec<_>>())?
        }
    };
    Ok(Arguments::Made(file))
}

/// A number without a suffix takes its parameter's type, as far as the types can be seen.
fn read_leaves(values: &Values, types: &[Type]) -> Result<Vec<Value>, Error> {
    let Some(leaves) = leaves_of(types) else { return values.read() };
    let bytes = values.bytes()?;
    let mut reader = Reader::new(&bytes);
    let stored_unit = || Ok(Scalar::from(true).into());
    let read = leaves.into_iter().map(|leaf| leaf.map_or_else(stored_unit, |ty| reader.read(ty)));
    let read: Result<Vec<Value>, _> = read.collect();
    read.and_then(|read| reader.finish().map(|()| read)).map_err(|fault| values.unreadable(&fault))
}

/// A `()`, which takes no value, is a leaf of `None`.
fn leaves_of<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<Vec<Option<ValueType>>> {
    let mut leaves = Vec::new();
    for ty in types {
        match &ty.kind {
            Kind::Plain(plain) => leaves.push(Some(*plain)),
            Kind::Record(fields) if fields.is_empty() => leaves.push(None),
            Kind::Record(fields) => {
                leaves.extend(leaves_of(fields.iter().map(|(_, ty)| ty).collect::<Vec<_>>())?);
            }
            _ => return None,
        }
    }
    Some(leaves)
}
