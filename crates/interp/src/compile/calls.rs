//! Lambdas and applications. Static arguments are passed like others, ahead of them.

use std::rc::Rc;

use kenaz_sema::typed::{self, Exp, ExpKind, StaticArg};

use super::{Compiler, Position, global, run_all};
use crate::failure::{Outcome, Site};
use crate::machine::{Closure, Code, Machine};
use crate::value::Value;

struct Inputs {
    statics: Vec<Code>,
    arguments: Vec<Code>,
}

impl Inputs {
    /// Evaluates them onto the stack, and counts them.
    #[inline]
    fn push(&self, machine: &mut Machine) -> Outcome<usize> {
        for input in self.arguments.iter().rev().chain(&self.statics) {
            let value = input.run(machine)?;
            machine.push(value);
        }
        machine.reverse_top(self.statics.len());
        Ok(self.statics.len() + self.arguments.len())
    }
}

impl Compiler<'_> {
    pub(super) fn lambda(&mut self, lambda: &typed::Function) -> Code {
        let captures: Vec<Code> =
            lambda.captures.iter().rev().map(|&var| Code::Slot(self.slot(var))).collect();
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
        if let ExpKind::Global(id, _) = callee.kind
            && (id, position) == (self.definition, Position::Tail)
            && self.program.defs[id].function.params.len() == arguments.len()
        {
            return restart(inputs);
        }
        Code::new(move |machine| {
            let count = inputs.push(machine)?;
            let function = function.run(machine)?;
            site.blame(machine.call(&function, count))
        })
    }

    fn inputs(&mut self, statics: &[StaticArg], arguments: &[Exp]) -> Inputs {
        let statics = statics.iter().map(|argument| match argument {
            StaticArg::Type(ty) => self.blank(ty),
            StaticArg::Size(size) => self.size(size),
        });
        Inputs { statics: statics.collect(), arguments: self.exps(arguments) }
    }
}

/// A definition's tail call of itself, which takes no stack.
fn restart(inputs: Inputs) -> Code {
    Code::new(move |machine| {
        let count = inputs.push(machine)?;
        machine.restart_with(count);
        Ok(Value::UNIT)
    })
}
