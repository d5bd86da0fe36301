//! An entry point as an executable has it: a tuple stands for its components.

use kenaz_base::PrimType;
use kenaz_data::{Reader, ValueType};
use kenaz_interp::EntryValue;
use kenaz_sema::typed;
use serde::{Deserialize, Serialize};

use crate::{Error, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    name: String,
    params: Vec<Part>,
    results: Vec<Part>,
}

/// One scalar or array.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Part {
    name: String,
    type_name: String,
    element: String,
    rank: usize,
    opaque: bool,
}

impl Part {
    fn new(EntryValue { name, type_name, element, rank, opaque }: EntryValue) -> Part {
        Part { name, type_name, element: element.name().into(), rank, opaque }
    }

    fn ty(&self) -> ValueType {
        let element = PrimType::from_name(&self.element).unwrap_or(PrimType::Unit);
        ValueType { element, rank: self.rank }
    }
}

impl Signature {
    pub(crate) fn of(entry: &typed::Entry) -> Signature {
        let kenaz_interp::Signature { params, results } = kenaz_interp::signature(entry);
        let [params, results] =
            [params, results].map(|all| all.into_iter().map(Part::new).collect());
        Signature { name: entry.name.clone(), params, results }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Each as `name: type`.
    pub fn parameters(&self) -> Vec<String> {
        self.params.iter().map(|part| format!("{}: {}", part.name, part.type_name)).collect()
    }

    /// For each result, the name of its type if it has no text or binary form.
    pub fn opaque_results(&self) -> impl Iterator<Item = Option<&str>> {
        self.results.iter().map(|part| part.opaque.then_some(part.type_name.as_str()))
    }

    /// Reads a value for each parameter, as text or binary. A bare number takes its type.
    pub fn read_arguments(&self, input: &[u8]) -> Result<Vec<Value>, Error> {
        let mut reader = Reader::new(input);
        let mut arguments = Vec::new();
        for part @ Part { name, type_name, .. } in &self.params {
            let failed = |why: String| {
                Error::Input(format!("Cannot read parameter `{name}` of type {type_name}{why}."))
            };
            if part.opaque {
                let why = ": only scalars and arrays of scalars have a text or binary form";
                return Err(failed(why.into()));
            }
            arguments
                .push(reader.read(part.ty()).map_err(|error| failed(format!(", at {error}")))?);
        }
        let rest = reader.finish();
        rest.map_err(|error| Error::Input(format!("Cannot read the input, at {error}.")))?;
        Ok(arguments)
    }
}

/// Where `name` is among the names of a program's entry points.
pub(crate) fn find_entry<'a>(
    names: impl Iterator<Item = &'a str>,
    name: &str,
) -> Result<usize, Error> {
    let names: Vec<&str> = names.collect();
    names.iter().position(|&each| each == name).ok_or_else(|| {
        let remedy = match names.as_slice() {
            [] => "Define `main`, or declare a function with `entry`.".to_string(),
            names => format!("Choose with -e among: {}", names.join(", ")),
        };
        Error::Input(format!("There is no entry point `{name}`. {remedy}"))
    })
}
