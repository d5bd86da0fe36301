//! Entry points: their signatures, and calls from outside.

use std::rc::Rc;

use kenaz_base::{PrimType, Sources};
use kenaz_data::{Value as Data, ValueType};
use kenaz_sema::typed::{Entry, EntryStructure, EntryType, Program};

use crate::array::Array;
use crate::compile;
use crate::failure::{Failure, Outcome, fail};
use crate::machine::{Closure, Machine, THREAD_STACK};
use crate::value::{TAG, Value};

/// One scalar or array of an entry point's parameters or results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryValue {
    /// The name of the parameter that this is, or is a part of.
    pub name: String,
    pub type_name: String,
    pub element: PrimType,
    pub rank: usize,
    /// Whether it is part of a value that has no text or binary form.
    pub opaque: bool,
}

/// The values that an executable reads and prints: a tuple stands for its components.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub params: Vec<EntryValue>,
    pub results: Vec<EntryValue>,
}

pub fn signature(entry: &Entry) -> Signature {
    let params = entry.params.iter().flat_map(|param| components(&param.name, &param.ty));
    Signature { params: params.collect(), results: components("result", &entry.result) }
}

fn components(name: &str, ty: &EntryType) -> Vec<EntryValue> {
    if let EntryStructure::Record(fields) = &ty.structure
        && !ty.is_abstract
        && fields.iter().enumerate().all(|(position, (name, _))| *name == position.to_string())
    {
        return fields.iter().flat_map(|(_, field)| components(name, field)).collect();
    }
    let (mut values, opaque) = (Vec::new(), !is_transparent(ty));
    build(ty, 0, &mut |ValueType { element, rank }| {
        values.push(EntryValue {
            name: name.into(),
            type_name: ty.name.clone(),
            element,
            rank,
            opaque,
        });
        Value::UNIT
    });
    values
}

fn is_transparent(ty: &EntryType) -> bool {
    match &ty.structure {
        EntryStructure::Prim(_) => !ty.is_abstract,
        EntryStructure::Array(row) => !ty.is_abstract && is_transparent(row),
        EntryStructure::Record(_) | EntryStructure::Sum(_) => false,
    }
}

/// Makes a value from its leaves, within `rank` dimensions. A lone `()` takes no leaf.
fn build(ty: &EntryType, rank: usize, leaf: &mut dyn FnMut(ValueType) -> Value) -> Value {
    match &ty.structure {
        EntryStructure::Prim(element) => leaf(ValueType { element: *element, rank }),
        EntryStructure::Array(row) => build(row, rank + 1, leaf),
        EntryStructure::Record(fields) => {
            build_record(fields.iter().map(|(_, field)| field), rank, leaf)
        }
        EntryStructure::Sum(constructors) => {
            let mut fields = vec![leaf(ValueType { element: TAG, rank })];
            fields.extend(
                constructors.iter().map(|(_, payload)| build_record(payload.iter(), rank, leaf)),
            );
            Value::record(fields)
        }
    }
}

fn build_record<'a>(
    fields: impl ExactSizeIterator<Item = &'a EntryType>,
    rank: usize,
    leaf: &mut dyn FnMut(ValueType) -> Value,
) -> Value {
    if fields.len() == 0 && rank > 0 {
        return leaf(ValueType { element: PrimType::Unit, rank });
    }
    Value::record(fields.map(|field| build(field, rank, leaf)).collect())
}

/// Evaluates the program's constants, and then calls `entry` on one value for each parameter of its
/// [`signature`]. `trace` is given a line for each value that `#[trace]` shows.
pub fn run(
    program: &Program,
    sources: &Sources,
    entry: &Entry,
    arguments: &[Data],
    trace: &mut (dyn FnMut(&str) + Send),
) -> Result<Vec<Data>, Failure> {
    let outcome = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(THREAD_STACK);
        match thread
            .spawn_scoped(scope, || call(&mut Machine::new(trace), program, entry, arguments))
        {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => fail(format!("Cannot start the interpreter's thread: {error}.")),
        }
    });
    outcome.map_err(|fault| fault.locate(sources))
}

fn call(
    machine: &mut Machine,
    program: &Program,
    entry: &Entry,
    arguments: &[Data],
) -> Outcome<Vec<Data>> {
    check_arguments(entry, arguments)?;
    for (id, definition) in &program.defs {
        let function = Rc::new(compile::definition(program, id));
        let closure = Value::Closure(Rc::new(Closure { function, given: Vec::new() }));
        let value = if definition.is_constant() { machine.apply(&closure, &[])? } else { closure };
        machine.globals.push(value);
    }
    let mut leaves = arguments.iter().map(import);
    let mut leaf = |_| leaves.next().expect("the arguments were counted");
    let inputs: Vec<Value> =
        entry.params.iter().map(|param| build(&param.ty, 0, &mut leaf)).collect();
    let mut result = machine.globals[entry.def.as_u32() as usize].clone();
    if !inputs.is_empty() {
        result = machine.apply(&result, &inputs)?;
    }
    let mut results = Vec::new();
    export(&result, &mut results)?;
    Ok(results)
}

fn check_arguments(entry: &Entry, arguments: &[Data]) -> Outcome<()> {
    let params = signature(entry).params;
    if params.len() != arguments.len() {
        let (name, wanted, given) = (&entry.name, params.len(), arguments.len());
        return fail(format!("Entry point `{name}` takes {wanted} values, but was given {given}."));
    }
    for (EntryValue { name, type_name, element, rank, opaque }, argument) in
        params.into_iter().zip(arguments)
    {
        if opaque {
            return fail(format!(
                "Parameter `{name}` has the opaque type {type_name}, and cannot be given."
            ));
        }
        if argument.ty() != (ValueType { element, rank }) {
            let found = argument.sized_type();
            return fail(format!(
                "Parameter `{name}` has type {type_name}, but was given a {found}."
            ));
        }
    }
    Ok(())
}

fn import(data: &Data) -> Value {
    let shape = data.shape().iter().map(|&length| length as i64);
    Array::from_bytes(data.element(), shape, data.bytes().to_vec()).into()
}

fn export(value: &Value, results: &mut Vec<Data>) -> Outcome<()> {
    match value {
        Value::Unit(_) => {}
        Value::Array(array) => {
            let shape = array.shape().map(|length| length as usize).collect();
            results.push(Data::from_bytes(array.element, shape, array.to_bytes()?));
        }
        Value::Record(fields) => fields.iter().try_for_each(|field| export(field, results))?,
        _ => results.push(value.scalar().into()),
    }
    Ok(())
}
