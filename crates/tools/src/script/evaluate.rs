//! Runs a script, whose functions are the entry points of a server.

use std::path::Path;

use kenaz_base::PrimType;
use kenaz_data::Value;
use kenaz_driver::Error;

use super::Script;
use crate::blocks::Values;
use crate::files;
use crate::random::read_scalar;
use crate::server::{Entry, Kind, Server, Term, Variable};

impl Script {
    /// Its value, as the arguments of `entry`. Its paths start from `folder`.
    pub(crate) fn arguments_for(
        &self,
        entry: &Entry,
        server: &mut Server,
        folder: &Path,
    ) -> Result<Vec<Variable>, Error> {
        let value = Evaluator { server, folder, variables: Vec::new() }.evaluate(self);
        // This failure is not the one that a case may expect of its entry point.
        let value = value.map_err(|error| Error::Input(format!("The script failed: {error}")))?;
        upload_arguments(server, entry, &[value])
    }
}

/// A lone tuple may stand for its components.
fn upload_arguments(
    server: &mut Server,
    entry: &Entry,
    given: &[Term],
) -> Result<Vec<Variable>, Error> {
    let wanted = entry.inputs.len();
    let arguments = match given {
        [lone] if wanted != 1 => lone.parts().unwrap_or(vec![lone]),
        _ => given.iter().collect(),
    };
    if arguments.len() != wanted {
        let (name, given) = (&entry.name, arguments.len());
        return Err(Error::Input(format!(
            "`{name}` takes {wanted} arguments, but is given {given}."
        )));
    }
    let types = server.describe_all(&entry.inputs)?;
    server.upload_all(&arguments, &types)
}

struct Evaluator<'a> {
    server: &'a mut Server,
    folder: &'a Path,
    variables: Vec<(String, Term)>,
}

impl Evaluator<'_> {
    fn evaluate(&mut self, script: &Script) -> Result<Term, Error> {
        let wrong = |what: &str| Error::Input(format!("`{script}` {what}."));
        Ok(match script {
            Script::Literal(text) => Term::Literal(text.clone()),
            Script::Text(text) => Term::Data(Values::Text(format!("\"{text}\"")).read()?.remove(0)),
            Script::Call(name, arguments) => self.call(name, arguments)?,
            Script::Tuple(parts) => Term::tuple(self.evaluate_all(parts)?),
            Script::Record(fields) => {
                let fields =
                    fields.iter().map(|(name, part)| Ok((name.clone(), self.evaluate(part)?)));
                Term::Record(fields.collect::<Result<_, Error>>()?)
            }
            Script::Array(rows) => {
                stack(self.evaluate_all(rows)?).ok_or_else(|| wrong("is irregular"))?
            }
            Script::Field(record, name) => {
                match self.evaluate(record)? {
                    Term::Record(fields) => fields.into_iter().find(|(field, _)| field == name),
                    _ => None,
                }
                .ok_or_else(|| wrong("names no field"))?
                .1
            }
            Script::Index(array, index) => {
                let index =
                    self.evaluate_all(index)?.iter().map(position).collect::<Option<Vec<_>>>();
                let (array, index) =
                    (self.evaluate(array)?, index.ok_or_else(|| wrong("has a bad index"))?);
                self.index(&array, &index)?.ok_or_else(|| wrong("is not an element of an array"))?
            }
            Script::Let(names, value, body) => {
                let value = self.evaluate(value)?;
                let parts = if names.len() == 1 { Some(vec![&value]) } else { value.parts() };
                let parts = parts.filter(|parts| parts.len() == names.len());
                let parts = parts.ok_or_else(|| wrong("binds the wrong number of names"))?;
                let before = self.variables.len();
                self.variables.extend(names.iter().cloned().zip(parts.into_iter().cloned()));
                let result = self.evaluate(body)?;
                self.variables.truncate(before);
                result
            }
        })
    }

    fn evaluate_all(&mut self, scripts: &[Script]) -> Result<Vec<Term>, Error> {
        scripts.iter().map(|script| self.evaluate(script)).collect()
    }

    fn call(&mut self, name: &str, arguments: &[Script]) -> Result<Term, Error> {
        let variable = self.variables.iter().rev().find(|(variable, _)| variable == name);
        if let (Some((_, value)), []) = (variable, arguments) {
            return Ok(value.clone());
        }
        let arguments = self.evaluate_all(arguments)?;
        if name.starts_with('$') {
            return self.load(name, &arguments);
        }
        let entry = self.server.entry(name)?;
        self.server.scope(|server| {
            let arguments = upload_arguments(server, &entry, &arguments)?;
            let (results, _) = server.call(&entry, &arguments)?;
            server.download_all(&results).map(Term::of_parts)
        })
    }

    fn load(&self, function: &str, arguments: &[Term]) -> Result<Term, Error> {
        let path = |name: &Value| self.folder.join(&*String::from_utf8_lossy(name.bytes()));
        match (function, arguments) {
            ("$loaddata", [Term::Data(name)]) => {
                let values = Values::File(path(name)).read()?;
                Ok(Term::of_parts(values.into_iter().map(Term::Data).collect()))
            }
            ("$loadbytes", [Term::Data(name)]) => {
                let bytes = files::read(&path(name))?;
                Ok(Term::Data(Value::from_bytes(PrimType::U8, vec![bytes.len()], bytes)))
            }
            _ => Err(Error::Input(format!(
                "Cannot apply `{function}`. The built-in functions are `$loaddata \"FILE\"` and \
                 `$loadbytes \"FILE\"`."
            ))),
        }
    }

    fn index(&mut self, array: &Term, index: &[usize]) -> Result<Option<Term>, Error> {
        let flat = |shape: &[usize]| {
            let step = |at, (&index, &size)| (index < size).then(|| at * size + index);
            index.iter().zip(shape).try_fold(0, step).filter(|_| index.len() == shape.len())
        };
        match array {
            Term::Data(array) => Ok(flat(array.shape()).map(|at| Term::Data(array.get(at).into()))),
            Term::Array { shape, items, .. } => Ok(flat(shape).map(|at| items[at].clone())),
            Term::Stored { ty, .. } => self.server.scope(|server| {
                let ty = server.describe(ty)?;
                let Kind::Array { element, .. } = &ty.kind else { return Ok(None) };
                let array = server.upload(array, &ty)?;
                let item = server.index(&array, &element.name, index)?;
                server.download(&item, element).map(Some)
            }),
            _ => Ok(None),
        }
    }
}

fn position(term: &Term) -> Option<usize> {
    let scalar = match term {
        Term::Literal(text) => {
            [PrimType::I64, PrimType::I32].into_iter().find_map(|ty| read_scalar(text, ty).ok())?
        }
        Term::Data(value) if value.rank() == 0 && value.element().is_integer() => value.get(0),
        _ => return None,
    };
    scalar.as_int().try_into().ok()
}

/// An array of these rows, if they have one shape.
fn stack(rows: Vec<Term>) -> Option<Term> {
    let (length, mut row_shape, mut all) = (rows.len(), None, Vec::new());
    for row in rows {
        let (shape, items) = match row {
            Term::Array { shape, items, .. } => (shape, items),
            row => (Vec::new(), vec![row]),
        };
        all.extend(items);
        if *row_shape.get_or_insert_with(|| shape.clone()) != shape {
            return None;
        }
    }
    Some(Term::Array {
        shape: [vec![length], row_shape?].concat(),
        element: String::new(),
        items: all,
    })
}
