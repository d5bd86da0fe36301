//! Takes terms out of the body that made them.
//!
//! A term copies the cheap statements that it needs. The other values are exported: the body
//! returns them, and the term reads them from there.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use kenaz_base::PrimOp::*;
use kenaz_base::PrimType::{Bool, I64, Unit};
use kenaz_ir::{Atom, Axis, Body, Builder, Op, Stmt, Tables, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::adjoints::Adjoint;
use super::{Sweep, Term, is_regular};
use crate::ad::build::read;
use crate::edit::{define, guard};
use crate::inspect::is_array;

/// The operations on floats that count as little, and the most statements of any kind.
const LITTLE: usize = 12;
const LONGEST: usize = 48;

/// The terms that have left a body, and what they need of it.
#[derive(Default)]
pub(super) struct Exports {
    /// For each exported variable, the result that holds it.
    pub values: IndexMap<Var, Var>,
    pub terms: Vec<(Var, Term)>,
    /// Elements of adjoints, or scalar ones, to which every iteration adds a value.
    pub sums: Vec<(Var, Term)>,
}

/// How much of a body a term may repeat.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeat {
    /// Indices, checks and single elements. The rest would be computed once for each of its points.
    Reads,
    /// A few simple operations.
    Little,
    /// All arithmetic on scalars.
    Scalars,
}

/// The variables that a body binds.
pub(super) struct Locals {
    all: FxHashSet<Var>,
    /// The statements that work on scalars, and need only others of their kind.
    stmts: Vec<Stmt>,
    positions: FxHashMap<Var, usize>,
}

impl Locals {
    pub fn of(params: &[Var], stmts: &[Stmt], tables: &Tables) -> Locals {
        let results = stmts.iter().flat_map(|stmt| &stmt.results);
        let all = params.iter().chain(results).copied().collect();
        let mut locals = Locals { all, stmts: Vec::new(), positions: FxHashMap::default() };
        for stmt in stmts {
            let mut is_large = |stmt: &Stmt| match stmt.op {
                Op::Atom(_) | Op::View(..) | Op::Index(..) | Op::Assert(_) | Op::Prim(..) => false,
                Op::If(..) => stmt.results.iter().any(|&result| is_array(result, tables)),
                _ => true,
            };
            let is_known = |var: &Var| !locals.contains(*var) || locals.positions.contains_key(var);
            if !stmt.any(&mut is_large) && stmt.free_vars(tables).iter().all(is_known) {
                locals.positions.extend(stmt.results.iter().map(|&var| (var, locals.stmts.len())));
                locals.stmts.push(stmt.clone());
            }
        }
        locals
    }

    pub fn contains(&self, atom: impl Into<Atom>) -> bool {
        atom.into().as_var().is_some_and(|var| self.all.contains(&var))
    }

    /// The positions of the statements that compute the variable, if they may be repeated.
    fn slice(&self, var: Var, repeat: Repeat, tables: &Tables) -> Option<Vec<usize>> {
        let mut slice = IndexSet::from([*self.positions.get(&var)?]);
        let (mut spent, mut next) = (0, 0);
        let budget = match repeat {
            Repeat::Reads => 1,
            Repeat::Little => LITTLE,
            Repeat::Scalars => usize::MAX,
        };
        while let Some(&position) = slice.get_index(next) {
            next += 1;
            let stmt = &self.stmts[position];
            spent += cost(stmt, tables);
            if spent > budget || repeat != Repeat::Scalars && next > LONGEST {
                return None;
            }
            slice.extend(stmt.free_vars(tables).iter().filter_map(|var| self.positions.get(var)));
        }
        Some(slice.into_iter().collect())
    }

    /// The term with the statements that it repeats, and the variables that it still lacks.
    /// Nothing if one of their sizes, or of its own, is bound here.
    pub fn detach(&self, term: &Term, repeat: Repeat, tables: &Tables) -> Option<(Term, Vec<Var>)> {
        let (mut copied, mut lacking) = (BTreeSet::new(), Vec::new());
        for var in term.free_vars(tables).into_iter().filter(|&var| self.contains(var)) {
            match self.slice(var, repeat, tables) {
                Some(slice) => copied.extend(slice),
                None => lacking.push(var),
            }
        }
        lacking.retain(|var| !self.positions.get(var).is_some_and(|at| copied.contains(at)));
        let mut body = Body::default();
        body.stmts.extend(copied.iter().map(|&at| self.stmts[at].clone()));
        body.walk_mut(&mut |stmt| {
            // The body itself makes the checks that must be made.
            if let Op::Assert(assert) = &mut stmt.op {
                assert.required = false;
            }
        });
        let stmts = [body.stmts, term.stmts.clone()].concat();
        let regular = !term.space.iter().any(|axis| self.contains(axis.size))
            && lacking.iter().all(|&var| is_regular(var, |size| self.contains(size), tables));
        regular.then(|| (Term { stmts, ..term.clone() }, lacking))
    }
}

/// In simple operations on floats. Those on indices and conditions count for nothing.
fn cost(stmt: &Stmt, tables: &Tables) -> usize {
    match stmt.op {
        Op::If(..) => LITTLE + 1,
        Op::Atom(_) | Op::View(..) => 0,
        _ if matches!(tables.element(stmt.results[0]), I64 | Bool | Unit) => 0,
        Op::Index(..) => 1,
        Op::Prim(Add | Sub | Mul | Neg | Min | Max | Select | Convert(_), ..) => 1,
        _ => LITTLE + 1,
    }
}

impl Repeat {
    pub fn suiting(term: &Term) -> Repeat {
        if term.space.is_empty() { Repeat::Little } else { Repeat::Reads }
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
    /// Removes the terms of the current scope.
    pub(super) fn drain_terms(&mut self) -> Vec<(Var, Term)> {
        let adjoints = self.scope().adjoints.iter_mut();
        adjoints.flat_map(|(&var, sum)| sum.terms.drain(..).map(move |term| (var, term))).collect()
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
        // A loop computes its axis first.
        let first = self.b.stmts.iter().position(|stmt| stmt.results == [axis.index]);
        let stmts = &self.b.stmts[first.map_or(0, |at| at + 1)..];
        let locals = Locals::of(params, stmts, self.b.tables);
        // The last ones are the least worth an export, but may find it made already.
        let moves = |term: &Term| term.indices.contains(&axis.index.into());
        terms.sort_by_key(|(_, term)| Reverse((term.space.len(), moves(term))));
        for (array, term) in terms {
            let is_fixed = |&index: &Atom| !locals.contains(index) && index != axis.index.into();
            if term.space.is_empty() && term.indices.iter().all(is_fixed) {
                exports.sums.push((array, term));
                continue;
            }
            let detached = locals
                .detach(&term, self.repeat(array, &term, axis), self.b.tables)
                .map(|(mut term, lacking)| {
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

    /// A value that an outer map will sum is computed again in that sum. Exporting it would take
    /// memory for every pair of iterations.
    fn repeat(&self, array: Var, term: &Term, axis: Axis) -> Repeat {
        let outer = self.outermost_map(array).filter(|&depth| depth + 1 < self.scopes.len());
        let is_summed = outer.is_some_and(|depth| {
            let mut indices = term.indices.iter().filter_map(|index| index.as_var());
            indices.all(|index| index == axis.index || self.depth(index) < depth)
        });
        if is_summed && term.space.is_empty() { Repeat::Scalars } else { Repeat::suiting(term) }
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
