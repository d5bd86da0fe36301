//! Takes terms out of the body that made them.
//!
//! A term copies the cheap statements that it needs. The other values are exported: the body
//! returns them, and the term reads them from there.

use indexmap::IndexMap;
use kenaz_base::PrimOp::*;
use kenaz_ir::{Atom, Axis, Builder, Op, Stmt, Tables, Var, VarSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::adjoints::Adjoint;
use super::{Sweep, Term, is_regular};
use crate::ad::build::read;
use crate::edit::{define, guard};

/// The most operations that a term repeats to get one value.
const BUDGET: usize = 12;

/// The terms that have left a body, and what they need of it.
#[derive(Default)]
pub(super) struct Exports {
    /// For each exported variable, the result that holds it.
    pub values: IndexMap<Var, Var>,
    pub terms: Vec<(Var, Term)>,
    /// Elements of adjoints, or scalar ones, to which every iteration adds a value.
    pub sums: Vec<(Var, Term)>,
}

/// The variables that a body binds.
pub(super) struct Locals {
    all: FxHashSet<Var>,
    stmts: Vec<Stmt>,
    /// For a cheap variable, its cost and the position of its statement.
    cheap: FxHashMap<Var, (usize, usize)>,
}

impl Locals {
    pub fn of(params: &[Var], stmts: &[Stmt], tables: &Tables) -> Locals {
        let results = stmts.iter().flat_map(|stmt| &stmt.results);
        let all = params.iter().chain(results).copied().collect();
        let mut locals = Locals { all, stmts: Vec::new(), cheap: FxHashMap::default() };
        for stmt in stmts {
            if let Some(cost) = locals.cost(stmt, tables).filter(|&cost| cost <= BUDGET) {
                locals.cheap.insert(stmt.results[0], (cost, locals.stmts.len()));
                locals.stmts.push(stmt.clone());
            }
        }
        locals
    }

    fn cost(&self, stmt: &Stmt, tables: &Tables) -> Option<usize> {
        let own = match stmt.op {
            Op::Atom(_) | Op::View(..) => 0,
            Op::Index(..) | Op::Assert(_) => 1,
            Op::Prim(op, ..) => match op {
                Add | Sub | Mul | Neg | Min | Max | Select | Convert(_) => 1,
                Eq | Ne | Lt | Le | And | Or | Not => 1,
                _ => return None,
            },
            _ => return None,
        };
        let mut used = stmt.free_vars(tables).into_iter().filter(|&var| self.contains(var));
        used.try_fold(own, |sum, var| {
            let (cost, _) = self.cheap.get(&var)?;
            Some(if stmt.certs.contains(&var) { sum } else { sum + cost })
        })
    }

    pub fn contains(&self, atom: impl Into<Atom>) -> bool {
        atom.into().as_var().is_some_and(|var| self.all.contains(&var))
    }

    /// The term with the cheap statements that it needs, and the variables that it still lacks.
    /// Nothing if one of their sizes, or of its own, is bound here.
    pub fn detach(&self, term: &Term, tables: &Tables) -> Option<(Term, Vec<Var>)> {
        let mut wanted: VarSet = term.free_vars(tables);
        let (mut copied, mut lacking, mut next) = (Vec::new(), Vec::new(), 0);
        while let Some(&var) = wanted.get_index(next) {
            next += 1;
            if let Some(&(_, position)) = self.cheap.get(&var) {
                copied.push(position);
                wanted.extend(self.stmts[position].free_vars(tables));
            } else if self.contains(var) {
                lacking.push(var);
            }
        }
        copied.sort_unstable();
        let mut stmts: Vec<Stmt> = copied.iter().map(|&at| self.stmts[at].clone()).collect();
        for stmt in &mut stmts {
            // The body itself makes the checks that must be made.
            if let Op::Assert(assert) = &mut stmt.op {
                assert.required = false;
            }
        }
        stmts.extend(term.stmts.iter().cloned());
        let regular = !term.space.iter().any(|axis| self.contains(axis.size))
            && lacking.iter().all(|&var| is_regular(var, |size| self.contains(size), tables));
        regular.then(|| (Term { stmts, ..term.clone() }, lacking))
    }
}

impl Exports {
    /// Makes the term read what it lacks from the results: at this axis, if the body is repeated.
    pub fn supply(
        &mut self,
        b: &mut Builder,
        term: &mut Term,
        lacking: &[Var],
        axis: Option<Axis>,
    ) {
        let (index, size): (Vec<Atom>, Vec<Atom>) =
            axis.iter().map(|axis| (Atom::from(axis.index), axis.size)).unzip();
        let reads = b.body(|b| {
            for &var in lacking {
                let ty = b.tables.type_of(var).lift(&size);
                let result = *self.values.entry(var).or_insert_with(|| b.tables.var(ty));
                let value = read(b, result, &index);
                define(b, &[var], &[value], &[]);
            }
            Vec::new()
        });
        term.stmts.splice(0..0, reads.stmts);
    }
}

impl Sweep<'_, '_> {
    /// Removes the terms of the current scope. Those with no space are computed here.
    pub(super) fn drain_terms(&mut self) -> Vec<(Var, Term)> {
        let adjoints = self.scope().adjoints.iter_mut();
        let each =
            adjoints.flat_map(|(&var, adjoint)| adjoint.terms.drain(..).map(move |t| (var, t)));
        let mut terms: Vec<(Var, Term)> = each.collect();
        for (_, term) in terms.iter_mut().filter(|(_, term)| term.space.is_empty()) {
            let (indices, value) = term.at(self.b, &[]);
            *term = Term::element(&indices, value);
        }
        terms
    }

    /// Ends the body of a map or a loop. Each term gains its axis, or is flushed if that is cheaper.
    pub(super) fn leave_repetition(
        &mut self,
        axis: Axis,
        params: &[Var],
        certs: &[Var],
    ) -> Exports {
        let (mut exports, mut terms) = (Exports::default(), self.drain_terms());
        let tables = &*self.b.tables;
        let adjoints = &mut self.scopes.last_mut().expect("a body is being reversed").adjoints;
        for (var, Adjoint { dense, .. }) in
            adjoints.extract_if(.., |&var, _| tables.shape(var).is_empty())
        {
            exports.sums.extend(dense.map(|value| (var, Term::element(&[], value))));
        }
        let mut locals = Locals::of(params, &self.b.stmts, self.b.tables);
        locals.all.remove(&axis.index);
        // Those with more axes gain the most from exports, which the others then get for nothing.
        terms.sort_by_key(|(_, term)| std::cmp::Reverse(term.space.len()));
        for (array, term) in terms {
            let is_fixed = |&index: &Atom| !locals.contains(index) && index != axis.index.into();
            if term.space.is_empty() && term.indices.iter().all(is_fixed) {
                exports.sums.push((array, term));
                continue;
            }
            let detached = locals.detach(&term, self.b.tables).map(|(mut term, lacking)| {
                term.space.insert(0, axis);
                (term, lacking)
            });
            match detached.filter(|(term, lacking)| self.pays(array, term, lacking, &exports)) {
                Some((mut term, lacking)) => {
                    exports.supply(self.b, &mut term, &lacking, Some(axis));
                    guard(&mut term.stmts, certs);
                    exports.terms.push((array, term));
                }
                None => self.flush(array, &term),
            }
        }
        exports
    }

    /// Whether it is worth the memory to keep a term that has gained its first axis.
    fn pays(&self, array: Var, term: &Term, lacking: &[Var], exports: &Exports) -> bool {
        let new = lacking.iter().filter(|var| !exports.values.contains_key(*var));
        let rank = new.map(|&var| self.b.tables.shape(var).len()).max().unwrap_or(0);
        // As for an outer product, whose factors are smaller than it is.
        let is_factored = rank + 1 < term.space.len() && term.space.len() > 2;
        if self.outermost_map(array).is_none() {
            return is_factored;
        }
        let moves = term.coefficients().into_iter().flatten().any(|steps| steps[0] != 0);
        rank == 0 || is_factored || moves
    }
}
