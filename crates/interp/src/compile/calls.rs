//! Lambdas and applications. Static arguments are passed like others, ahead of them.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use kenaz_sema::typed::{self, DefId, Exp, ExpKind, StaticArg};

use super::{Compiler, Position, Values, global, run_all};
use crate::failure::{Outcome, Site};
use crate::machine::{Closure, Code, Machine};
use crate::value::Value;

/// The inputs of a call in the order of their evaluation, each with its position.
type Inputs = Vec<(usize, Code)>;

impl Compiler<'_> {
    pub(super) fn lambda(&mut self, lambda: &typed::Function) -> Code {
        let captures: Vec<Code> =
            lambda.captures.iter().map(|&var| Code::Slot(self.slot(var))).collect();
        let function =
            Rc::new(Compiler::new(self.program, self.definition).function(lambda, Position::Inner));
        Code::new(move |machine| {
            let given = run_all(&captures, machine)?.into_vec();
            Ok(Value::Closure(Rc::new(Closure { function: function.clone(), given })))
        })
    }

    pub(super) fn apply(
        &mut self,
        callee: &Exp,
        arguments: &[Exp],
        site: Site,
        position: Position,
    ) -> Code {
        let (function, statics) = match &callee.kind {
            ExpKind::Local(var, statics) => (Code::Slot(self.slot(*var)), statics.as_slice()),
            ExpKind::Global(id, statics) => (global(*id), statics.as_slice()),
            _ => (self.exp(callee), &[][..]),
        };
        let inputs = self.inputs(statics, arguments);
        // An entry point's own definition is generated, so its call is none that the user wrote.
        let generated = self.program.entries.iter().any(|entry| entry.def == self.definition);
        let site = if generated { Site(None) } else { site };
        match callee.kind {
            ExpKind::Global(id, _)
                if self.program.defs[id].function.params.len() == arguments.len() =>
            {
                if id == self.definition && position == Position::Tail {
                    restart(inputs)
                } else {
                    direct_call(id, inputs, site)
                }
            }
            _ => Code::new(move |machine| {
                let inputs = in_position(&inputs, machine)?;
                let function = function.run(machine)?;
                site.blame(machine.apply(&function, &inputs))
            }),
        }
    }

    fn inputs(&mut self, statics: &[StaticArg], arguments: &[Exp]) -> Inputs {
        let positions = statics.len()..statics.len() + arguments.len();
        let mut inputs: Inputs = positions.zip(self.exps(arguments)).rev().collect();
        let statics = statics.iter().map(|argument| match argument {
            StaticArg::Type(ty) => self.blank(ty),
            StaticArg::Size(size) => self.size(size),
        });
        inputs.extend(statics.enumerate());
        inputs
    }
}

#[inline]
fn in_position(inputs: &Inputs, machine: &mut Machine) -> Outcome<Values> {
    let mut values: Values = inputs.iter().map(|_| Value::UNIT).collect();
    for (position, input) in inputs {
        values[*position] = input.run(machine)?;
    }
    Ok(values)
}

fn direct_call(id: DefId, inputs: Inputs, site: Site) -> Code {
    Code::new(move |machine| {
        let Value::Closure(closure) = machine.globals[id.index()].clone() else {
            unreachable!("a definition with inputs is a function")
        };
        machine.call(&closure.function, &inputs, site)
    })
}

/// A definition's tail call of itself, which takes no stack.
fn restart(inputs: Inputs) -> Code {
    Code::new(move |machine| {
        for (slot, value) in in_position(&inputs, machine)?.into_iter().enumerate() {
            machine.store(slot, value);
        }
        machine.restart = true;
        Ok(Value::UNIT)
    })
}
