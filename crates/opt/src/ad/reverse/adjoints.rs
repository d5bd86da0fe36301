//! The adjoints that the statements reversed so far have given to each variable.

use indexmap::IndexMap;
use kenaz_ir::{Atom, Body, Stmt, Type, Var};

use super::{Sweep, Term};
use crate::ad::build::{add_to, like, zeros_like};
use crate::inspect::is_array;

/// The sum of a value and some terms. A scalar has no terms.
#[derive(Clone, Default)]
pub(super) struct Adjoint {
    pub dense: Option<Atom>,
    pub terms: Vec<Term>,
}

#[derive(Default)]
pub(super) struct Scope {
    /// Whether it is the body of a map, whose iterations cannot pass an adjoint from one to the next.
    pub is_map: bool,
    /// What this body has added, also for variables from outside it.
    pub adjoints: IndexMap<Var, Adjoint>,
    /// For an outer array whose adjoint is updated here: the variable for its earlier value, which
    /// the dense part then includes.
    pub incoming: IndexMap<Var, Var>,
    /// For an outer array whose adjoint is a target of this map: its handle.
    pub handles: IndexMap<Var, Var>,
}

impl Sweep<'_, '_> {
    pub(super) fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the function's own scope stays")
    }

    /// Collects the statements that `build` makes in a scope of its own.
    pub(super) fn in_scope(
        &mut self,
        is_map: bool,
        build: impl FnOnce(&mut Self),
    ) -> (Body, Scope) {
        self.scopes.push(Scope { is_map, ..Scope::default() });
        let stmts = self.appended(Vec::new(), build);
        (Body { stmts, results: Vec::new() }, self.scopes.pop().expect("it was just pushed"))
    }

    pub(super) fn appended(
        &mut self,
        stmts: Vec<Stmt>,
        build: impl FnOnce(&mut Self),
    ) -> Vec<Stmt> {
        let outer = std::mem::replace(&mut self.b.stmts, stmts);
        build(self);
        std::mem::replace(&mut self.b.stmts, outer)
    }

    pub(super) fn has_adjoint(&mut self, var: Var) -> bool {
        self.scope().adjoints.contains_key(&var)
    }

    pub(super) fn remove(&mut self, var: Var) -> Adjoint {
        self.scope().adjoints.swap_remove(&var).unwrap_or_default()
    }

    /// The adjoint as one value, unless it is zero.
    pub(super) fn take(&mut self, var: Var) -> Option<Atom> {
        let adjoint = self.remove(var);
        self.evaluate(var, adjoint)
    }

    pub(super) fn take_or_zeros(&mut self, var: Var) -> Atom {
        self.take(var).unwrap_or_else(|| zeros_like(self.b, var))
    }

    pub(super) fn evaluate(
        &mut self,
        var: Var,
        Adjoint { dense, mut terms }: Adjoint,
    ) -> Option<Atom> {
        let ty = self.b.tables.type_of(var);
        terms.sort_by_key(|term| !term.covers(ty.shape()));
        terms.iter().fold(dense, |sum, term| Some(term.add_to(self.b, sum, &ty)))
    }

    pub(super) fn add(&mut self, to: Atom, Adjoint { dense, terms }: Adjoint) {
        dense.into_iter().for_each(|dense| self.add_dense(to, dense));
        terms.into_iter().for_each(|term| self.add_term(to, term));
    }

    pub(super) fn add_dense(&mut self, to: impl Into<Atom>, value: Atom) {
        let Some(var) = to.into().as_var().filter(|&var| self.is_active(var)) else { return };
        if is_array(var, self.b.tables) && self.outermost_map(var).is_some() {
            let term = Term::whole(self.b, value);
            return self.add_term(var, term);
        }
        let old = self.scope().adjoints.entry(var).or_default().dense;
        self.scope().adjoints[&var].dense = Some(add_to(self.b, old, value));
    }

    pub(super) fn add_term(&mut self, to: impl Into<Atom>, mut term: Term) {
        let Some(var) = to.into().as_var().filter(|&var| self.is_active(var)) else { return };
        if term.indices.is_empty() {
            let total = term.total(self.b);
            return self.add_dense(var, total);
        }
        if term.space.is_empty() {
            let (indices, value) = term.at(self.b, &[]);
            term = Term::element(&indices, value);
        }
        self.scope().adjoints.entry(var).or_default().terms.push(term);
    }

    /// The scope of the outermost map around here that the variable is bound outside of.
    pub(super) fn outermost_map(&self, var: Var) -> Option<usize> {
        (self.depth(var) + 1..self.scopes.len()).find(|&depth| self.scopes[depth].is_map)
    }

    pub(super) fn depth(&self, var: Var) -> usize {
        self.depths.get(&var).copied().unwrap_or(0)
    }

    /// Removes the dense part of an array's adjoint, with all that outer scopes have added to it,
    /// so that it can be updated in place. No map may lie between here and the array.
    pub(super) fn borrow(&mut self, array: Var) -> Option<Atom> {
        let own = self.scope().adjoints.get_mut(&array).and_then(|adjoint| adjoint.dense.take());
        let is_outer = self.depth(array) + 1 < self.scopes.len();
        if own.is_some() || !is_outer {
            return own;
        }
        let incoming = like(self.b.tables, array);
        self.scope().incoming.insert(array, incoming);
        Some(incoming.into())
    }

    pub(super) fn borrow_or_zeros(&mut self, array: Var) -> Atom {
        self.borrow(array).unwrap_or_else(|| zeros_like(self.b, array))
    }

    /// Adds the term to the array's adjoint here and now.
    pub(super) fn flush(&mut self, array: Var, term: &Term) {
        if let Some(depth) = self.outermost_map(array) {
            let handle = self.scopes[depth].handles.entry(array);
            let handle = *handle.or_insert_with(|| self.b.tables.var(Type::Accumulator));
            return term.write(self.b, handle);
        }
        let (old, ty) = (self.borrow(array), self.b.tables.type_of(array));
        let new = term.add_to(self.b, old, &ty);
        self.add_dense(array, new);
    }
}
