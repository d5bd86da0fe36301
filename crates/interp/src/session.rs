//! Evaluates the definitions of a program that grows, and shows their values as source text.

use std::sync::atomic::AtomicBool;

use cranelift_entity::EntityRef;
use kenaz_base::{Scalar, Sources};
use kenaz_sema::Evaluation;
use kenaz_sema::typed::{Program, Type};

use crate::failure::{Failure, Outcome};
use crate::machine::Machine;
use crate::value::Value;

/// Each constant is evaluated once, when it is first needed.
#[derive(Default)]
pub struct Session {
    globals: Vec<Value>,
    evaluated: Vec<bool>,
}

impl Session {
    /// Gives the value of an expression. It needs a stack of 512 MB, and fails soon after
    /// `interrupted` is set.
    pub fn evaluate(
        &mut self,
        (program, sources): (&Program, &Sources),
        line: &Evaluation,
        trace: &mut dyn FnMut(&str),
        interrupted: &AtomicBool,
    ) -> Result<Option<String>, Failure> {
        self.globals.resize(program.defs.len(), Value::UNIT);
        self.evaluated.resize(program.defs.len(), false);
        let mut machine = Machine::new(trace);
        (machine.globals, machine.interrupted) =
            (std::mem::take(&mut self.globals), Some(interrupted));
        let outcome = line.needs.iter().try_for_each(|&id| -> Outcome<()> {
            if !self.evaluated[id.index()] {
                machine.globals[id.index()] = machine.define(program, id)?;
                self.evaluated[id.index()] = true;
            }
            Ok(())
        });
        self.globals = machine.globals;
        outcome.map_err(|fault| fault.locate(sources))?;
        // Nothing can name an expression's value again.
        Ok(line.result.map(|id| {
            let value = std::mem::replace(&mut self.globals[id.index()], Value::UNIT);
            show(&value, &program.defs[id].result)
        }))
    }
}

fn show(value: &Value, ty: &Type) -> String {
    match ty {
        Type::Function => "#<fun>".into(),
        Type::Prim(_) => without_suffix(value.scalar()),
        Type::Array(_, row) => {
            let rows = (0..value.length()).map(|index| show(&value.get(&[index]), row));
            format!("[{}]", rows.collect::<Vec<_>>().join(", "))
        }
        Type::Record(fields) if fields.is_empty() => "()".into(),
        Type::Record(fields) => {
            let is_tuple = fields.len() > 1
                && fields.iter().enumerate().all(|(at, (name, _))| *name == at.to_string());
            let parts =
                fields.iter().zip(value.fields()).map(|((name, ty), field)| match is_tuple {
                    true => show(field, ty),
                    false => format!("{name} = {}", show(field, ty)),
                });
            let parts = parts.collect::<Vec<_>>().join(", ");
            if is_tuple { format!("({parts})") } else { format!("{{{parts}}}") }
        }
        Type::Sum(constructors) => {
            let tag = value.fields()[0].scalar().as_i64() as usize;
            let (name, payload) = &constructors[tag];
            payload.iter().enumerate().fold(format!("#{name}"), |text, (at, ty)| {
                let part = show(&value.fields()[1 + tag].fields()[at], ty);
                match part.starts_with('-') || (part.starts_with('#') && part.contains(' ')) {
                    true => format!("{text} ({part})"),
                    false => format!("{text} {part}"),
                }
            })
        }
        Type::Param(_) | Type::Acc(_) => value.to_string(),
    }
}

fn without_suffix(scalar: Scalar) -> String {
    let text = scalar.to_string();
    text.strip_suffix(scalar.ty().name()).unwrap_or(&text).to_string()
}
