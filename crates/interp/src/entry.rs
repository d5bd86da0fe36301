//! Calls of entry points from outside.

use kenaz_base::{Component, EntryStructure, EntryType, Scalar, Signature, Sources};
use kenaz_data::{Value as Data, ValueType};
use kenaz_sema::typed::{Entry, Program};

use crate::array::Array;

use crate::failure::{Failure, Outcome, fail};
use crate::machine::{Machine, THREAD_STACK};
use crate::value::Value;

/// Evaluates the program's constants, and then calls `entry` on a value for each component of its
/// parameters but `()`. The results are likewise, with a unit in place of each that is opaque.
/// `trace` is given a line for each value that `#[trace]` shows.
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
    check_arguments(&entry.signature, arguments)?;
    for id in program.defs.keys() {
        let value = machine.define(program, id)?;
        machine.globals.push(value);
    }
    let mut leaves = arguments.iter().map(import);
    let inputs: Vec<Value> =
        entry.signature.params.iter().map(|param| build(&param.ty, &mut leaves)).collect();
    let mut result = machine.globals[entry.def.as_u32() as usize].clone();
    if !inputs.is_empty() {
        result = machine.apply(&result, &inputs)?;
    }
    let mut results = Vec::new();
    export(&entry.signature.result, &result, &mut results)?;
    Ok(results)
}

fn check_arguments(entry: &Signature, arguments: &[Data]) -> Outcome<()> {
    let mut params = entry.param_components();
    params.retain(|param| !param.is_silent());
    if params.len() != arguments.len() {
        let (name, wanted, given) = (&entry.name, params.len(), arguments.len());
        return fail(format!("Entry point `{name}` takes {wanted} values, but was given {given}."));
    }
    for (Component { name, ty, .. }, argument) in params.into_iter().zip(arguments) {
        let type_name = &ty.name;
        let Some((element, rank)) = ty.as_plain() else {
            return fail(format!(
                "Parameter `{name}` has the opaque type {type_name}, and cannot be given."
            ));
        };
        if argument.ty() != (ValueType { element, rank }) {
            let found = argument.sized_type();
            return fail(format!(
                "Parameter `{name}` has type {type_name}, but was given a {found}."
            ));
        }
    }
    Ok(())
}

/// The type is made of tuples and plain values.
fn build(ty: &EntryType, leaves: &mut dyn Iterator<Item = Value>) -> Value {
    let EntryStructure::Record(fields) = &ty.structure else {
        return leaves.next().expect("the arguments were counted");
    };
    Value::record(fields.iter().map(|(_, field)| build(field, leaves)).collect())
}

fn import(data: &Data) -> Value {
    let shape = data.shape().iter().map(|&length| length as i64);
    Array::from_bytes(data.element(), shape, data.bytes().to_vec()).into()
}

fn export(ty: &EntryType, value: &Value, results: &mut Vec<Data>) -> Outcome<()> {
    match value {
        _ if ty.is_unit() && !ty.is_abstract => {}
        Value::Record(values) if ty.is_tuple() && !ty.is_abstract => {
            for ((_, field), value) in ty.fields().iter().zip(values.iter()) {
                export(field.ty, value, results)?;
            }
        }
        _ if ty.as_plain().is_none() => results.push(Scalar::UNIT.into()),
        Value::Array(array) => {
            let shape = array.shape().map(|length| length as usize).collect();
            results.push(Data::from_bytes(array.element, shape, array.to_bytes()?));
        }
        _ => results.push(value.scalar().into()),
    }
    Ok(())
}
