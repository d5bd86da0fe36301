//! Adds state to a loop.

use kenaz_base::PrimType;
use kenaz_ir::{Atom, Builder, Loop, LoopForm, Op, Substitution, Tables, Var};

use crate::ad::build::like;
use crate::edit::atoms;

/// A loop that is given more parameters.
pub(super) struct Growing {
    pub repeat: Loop,
    pub results: Vec<Var>,
}

impl Growing {
    /// Adds a parameter, and gives its last value. `next` appends to the body.
    pub fn carry(
        &mut self,
        b: &mut Builder,
        init: Atom,
        next: impl FnOnce(&mut Builder, Var) -> Atom,
    ) -> Var {
        let param = like(b.tables, init);
        let more = b.body(|b| vec![next(b, param)]);
        self.repeat.body.stmts.extend(more.stmts);
        self.push(b.tables, param, init, more.results[0])
    }

    pub fn push(&mut self, tables: &mut Tables, param: Var, init: Atom, next: Atom) -> Var {
        let result = like(tables, param);
        Substitution::of(&self.repeat.params, &atoms(&self.results)).apply_to_type(result, tables);
        self.repeat.params.push(param);
        self.repeat.init.push(init);
        self.repeat.body.results.push(next);
        self.results.push(result);
        result
    }

    /// The number of a trip, and the number of trips.
    pub fn count(&mut self, b: &mut Builder) -> (Atom, Atom) {
        if let LoopForm::For { counter, bound } = self.repeat.form {
            let trip = b.body(|b| vec![b.convert(counter.into(), PrimType::I64)]);
            self.repeat.body.stmts.splice(0..0, trip.stmts);
            let bound = b.convert(bound, PrimType::I64);
            return (trip.results[0], b.max(bound, 0));
        }
        let trips = self.carry(b, 0.into(), |b, trip| b.add(trip, 1));
        (self.repeat.params[self.repeat.params.len() - 1].into(), trips.into())
    }

    pub fn finish(self, b: &mut Builder) {
        b.push(self.results, Op::Loop(Box::new(self.repeat)), Vec::new());
    }
}
