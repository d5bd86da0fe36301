//! A loop saves its state before each trip, and its reverse restores the states from last to first.
//!
//! Of an array that a trip only updates in places, it saves what is overwritten. A tape that the
//! reverse never reads is dead code.

mod growing;
mod inner;
mod tape;

use kenaz_ir::{Atom, Axis, Body, Loop, LoopForm, Op, Stmt, Substitution, Type, Var};

use super::adjoints::Adjoint;
use super::export::Exports;
use super::{Sweep, Term};
use crate::ad::build::{add, like, mirror, zeros_like};
use crate::array_folds::set_row;
use growing::Growing;
pub(super) use inner::Kept;
pub(super) use tape::Tape;
use tape::{restore, varying_sizes};

impl Sweep<'_, '_> {
    pub(super) fn reverse_loop(&mut self, stmt: &Stmt, repeat: &Loop, tape: Tape) {
        let seeds = repeat.params.iter().zip(&stmt.results);
        let seeds =
            seeds.map(|(&param, &last)| self.is_active(param).then(|| self.take_or_zeros(last)));
        let seeds: Vec<Option<Atom>> = seeds.collect();
        let counter = self.b.tables.var(Type::SIZE);
        let form = LoopForm::For { counter, bound: tape.trips };
        let empty = Loop { params: Vec::new(), init: Vec::new(), form, body: Body::default() };
        let mut back = Growing { repeat: empty, results: Vec::new() };
        let (mut exports, mut adjoints, mut trip) = (Exports::default(), Vec::new(), counter);
        let (body, scope) = self.in_scope(false, |this| {
            let mirrored = mirror(this.b, tape.trips, counter);
            trip = this.b.bind(Type::SIZE, Op::Atom(mirrored));
            adjoints = this.reverse_trip(stmt, repeat, &tape, trip, &seeds, &mut back);
            let axis = Axis { index: trip, size: tape.trips };
            let params = [&back.repeat.params[..], &[counter]].concat();
            exports = this.leave_repetition(axis, &params, &stmt.certs);
        });
        back.repeat.body.stmts = body.stmts;
        for (&var, &all) in &exports.values {
            let empty = self.b.bind(self.b.tables.type_of(all), Op::Scratch);
            back.carry(self.b, empty.into(), |b, array| set_row(b, array, trip.into(), var.into()));
            *back.results.last_mut().expect("it was just added") = all;
        }
        for (var, term) in exports.sums {
            let zero = zeros_like(self.b, term.value);
            let total = back.carry(self.b, zero, |b, sum| add(b, sum.into(), term.value));
            exports.terms.push((var, Term::element(&term.indices, total.into())));
        }
        for (&array, adjoint) in &scope.adjoints {
            let Some(own) = adjoint.dense else { continue };
            let earlier = self.borrow_or_zeros(array);
            let last = match scope.incoming.get(&array) {
                Some(&param) => back.push(self.b.tables, param, earlier, own),
                None => back.carry(self.b, earlier, |b, sum| add(b, sum.into(), own)),
            };
            adjoints.push((array.into(), last));
        }
        back.finish(self.b);
        // The arrays that were borrowed come last, and are given back first.
        adjoints.into_iter().rev().for_each(|(to, sum)| self.add_dense(to, sum.into()));
        exports.terms.into_iter().for_each(|(var, term)| self.add_term(var, term));
    }

    /// Restores the state before a trip, and reverses it. Gives the adjoints of the initial values.
    fn reverse_trip(
        &mut self,
        stmt: &Stmt,
        repeat: &Loop,
        tape: &Tape,
        trip: Var,
        seeds: &[Option<Atom>],
        back: &mut Growing,
    ) -> Vec<(Atom, Var)> {
        let mut renaming = Substitution::default();
        if let LoopForm::For { counter, .. } = repeat.form {
            renaming.insert(counter, self.b.convert(trip.into(), self.b.tables.element(counter)));
        }
        // The adjoints have the sizes of the state after the trip.
        let (sizes, mut after) = (varying_sizes(repeat, self.b.tables), Substitution::default());
        for ((&param, &last), saved) in repeat.params.iter().zip(&stmt.results).zip(&tape.saved) {
            let state = renaming.rebind(param, self.b.tables);
            restore(self.b, saved, (state, last), trip.into(), &renaming, back);
            self.depths.insert(state, self.scopes.len() - 1);
            if self.is_active(param) {
                self.active.insert(state);
            }
            if sizes.contains(&param) {
                let size = after.rebind(param, self.b.tables);
                back.push(self.b.tables, size, last.into(), state.into());
            }
        }
        let mut params = Vec::new();
        for (&param, seed) in repeat.params.iter().zip(seeds) {
            params.push(seed.map(|_| like(self.b.tables, param)));
        }
        params.iter().flatten().for_each(|&param| after.apply_to_type(param, self.b.tables));
        let states: Vec<Var> = repeat.params.iter().map(|&p| renaming.atom(p).array()).collect();
        let body = self.copy(&repeat.body, renaming);
        for (original, copy) in repeat.body.stmts.iter().zip(&body.stmts) {
            let kept = tape.inner.get(&original.results);
            self.kept.extend(kept.map(|kept| (copy.results.clone(), kept.during(trip))));
        }
        let given =
            params.iter().map(|param| Adjoint { dense: param.map(Atom::Var), terms: vec![] });
        self.sweep(&body, given.collect());
        let mut adjoints = Vec::new();
        for (at, (param, seed)) in params.iter().zip(seeds).enumerate() {
            if let Some((param, seed)) = param.zip(*seed) {
                let next = self.take_or_zeros(states[at]);
                adjoints.push((repeat.init[at], back.push(self.b.tables, param, seed, next)));
            }
        }
        adjoints
    }
}
