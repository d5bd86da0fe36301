//! An entry point as an executable has it: a tuple stands for its components.

use kenaz_base::Component;
use kenaz_data::{Reader, ValueType};
use kenaz_sema::typed;
use serde::{Deserialize, Serialize};

use crate::{Error, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature(pub kenaz_base::Signature);

impl Signature {
    pub(crate) fn of(entry: &typed::Entry) -> Signature {
        Signature(entry.signature.clone())
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The components that take a value.
    pub fn inputs(&self) -> impl Iterator<Item = Component<'_>> {
        self.0.param_components().into_iter().filter(|it| !it.is_silent())
    }

    /// Each as `name: type`.
    pub fn parameters(&self) -> Vec<String> {
        self.inputs().map(|input| format!("{}: {}", input.name, input.ty.name)).collect()
    }

    /// For each result, the name of its type if it has no text or binary form.
    pub fn opaque_results(&self) -> impl Iterator<Item = Option<&str>> {
        let results = self.0.result_components().into_iter().filter(|it| !it.is_silent());
        results.map(|it| it.ty.as_plain().is_none().then_some(it.ty.name.as_str()))
    }

    /// Reads a value for each parameter, as text or binary. A bare number takes its type.
    pub fn read_arguments(&self, input: &[u8]) -> Result<Vec<Value>, Error> {
        let mut reader = Reader::new(input);
        let mut arguments = Vec::new();
        for Component { name, ty, .. } in self.inputs() {
            let failed = |why: String| {
                Error::Input(format!("Cannot read parameter `{name}` of type {}{why}.", ty.name))
            };
            let Some((element, rank)) = ty.as_plain() else {
                let why = ": only scalars and arrays of scalars have a text or binary form";
                return Err(failed(why.into()));
            };
            arguments.push(
                reader
                    .read(ValueType { element, rank })
                    .map_err(|error| failed(format!(", at {error}")))?,
            );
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
