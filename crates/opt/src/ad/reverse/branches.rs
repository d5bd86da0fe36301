//! The reverse of a branch is a branch on the same condition.

use kenaz_base::{PrimOp, PrimType, Scalar};
use kenaz_ir::{Atom, Body, Builder, Op, Stmt, Var, VarSet};

use super::export::{Exports, Locals, Repeat};
use super::{Sweep, Term};
use crate::ad::build::{add_to, like, zeros_like};
use crate::edit::{blank, define, guard};
use crate::inspect::can_speculate;

impl Sweep<'_, '_> {
    /// `reverse` is told which way the branch went.
    pub(super) fn reverse_branch(
        &mut self,
        condition: Atom,
        certs: &[Var],
        mut reverse: impl FnMut(&mut Self, bool),
    ) {
        let mut exports = [Exports::default(), Exports::default()];
        let mut branches = [true, false].map(|taken| {
            self.in_scope(false, |this| {
                reverse(this, taken);
                exports[usize::from(!taken)] = this.leave_branch();
            })
        });
        let scopes = branches.iter().map(|(_, scope)| scope);
        let dense = scopes.flat_map(|scope| &scope.adjoints).filter(|(_, sum)| sum.dense.is_some());
        let changed: VarSet = dense.map(|(&var, _)| var).collect();
        for &var in &changed {
            let is_updated = branches.iter().any(|(_, scope)| scope.incoming.contains_key(&var));
            let earlier = is_updated.then(|| self.borrow_or_zeros(var));
            for (body, scope) in &mut branches {
                let own = scope.adjoints.get(&var).and_then(|adjoint| adjoint.dense);
                let incoming = scope.incoming.get(&var).copied();
                define(self.b, incoming.as_slice(), earlier.as_slice(), &[]);
                let earlier = earlier.filter(|_| incoming.is_none());
                extend(self.b, body, |b| match own {
                    Some(own) => add_to(b, earlier, own),
                    None => earlier.unwrap_or_else(|| zeros_like(b, var)),
                });
            }
        }
        let adjoints: Vec<Var> = changed.iter().map(|&var| like(self.b.tables, var)).collect();
        let (mut results, [(mut yes, _), (mut no, _)]) = (adjoints.clone(), branches);
        for (exports, taken) in exports.iter().zip([true, false]) {
            let (own, other) = if taken { (&mut yes, &mut no) } else { (&mut no, &mut yes) };
            for (&var, &result) in &exports.values {
                own.results.push(var.into());
                extend(self.b, other, |b| blank(b, b.tables.type_of(var)));
                results.push(result);
            }
        }
        self.b.push(results, Op::If(condition, Box::new(yes), Box::new(no)), Vec::new());
        changed.iter().zip(adjoints).for_each(|(&var, sum)| self.add_dense(var, sum.into()));
        let opposite = self.b.prim(PrimOp::Not, PrimType::Bool, &[condition]);
        for (exports, condition) in exports.into_iter().zip([condition, opposite]) {
            for (array, term) in exports.terms {
                let mut term = only_if(self.b, condition, term);
                guard(&mut term.stmts, certs);
                self.add_term(array, term);
            }
        }
    }

    fn leave_branch(&mut self) -> Exports {
        let (mut exports, terms) = (Exports::default(), self.drain_terms());
        let locals = Locals::of(&[], &self.b.stmts, self.b.tables);
        for (array, term) in terms {
            // A large term would cost its time even when the branch is not taken.
            let leaves = term.space.is_empty() || self.outermost_map(array).is_some();
            match locals.detach(&term, Repeat::suiting(&term), self.b.tables).filter(|_| leaves) {
                Some((mut term, lacking)) => {
                    exports.supply(self.b, &mut term, &lacking, None);
                    exports.terms.push((array, term));
                }
                None => self.flush(array, &term),
            }
        }
        exports
    }
}

/// Gives the body one more result.
fn extend(b: &mut Builder, body: &mut Body, result: impl FnOnce(&mut Builder) -> Atom) {
    let more = b.body(|b| vec![result(b)]);
    body.stmts.extend(more.stmts);
    body.results.extend(more.results);
}

/// The term, with zero for its value unless the condition holds. Harmless arithmetic on indices
/// stays outside, where its pattern can still be seen.
fn only_if(b: &mut Builder, condition: Atom, mut term: Term) -> Term {
    let mut guarded = VarSet::default();
    let is_harmless = |stmt: &Stmt| {
        let is_index = stmt.results.iter().all(|&var| b.tables.element(var) == PrimType::I64);
        let harmless = (can_speculate(&stmt.op) || matches!(stmt.op, Op::Atom(_)))
            && is_index
            && stmt.free_vars(b.tables).iter().all(|var| !guarded.contains(var));
        guarded.extend(stmt.results.iter().filter(|_| !harmless));
        harmless
    };
    let (mut stmts, inside): (Vec<Stmt>, _) = term.stmts.into_iter().partition(is_harmless);
    let (mut yes, mut no) = (Body { stmts: inside, results: Vec::new() }, Body::default());
    let is_guarded = |index: &&mut Atom| index.as_var().is_some_and(|var| guarded.contains(&var));
    let mut results = Vec::new();
    for value in term.indices.iter_mut().filter(is_guarded).chain([&mut term.value]) {
        let result = like(b.tables, *value);
        yes.results.push(std::mem::replace(value, result.into()));
        no.results.push(Scalar::zero(b.tables.element(result)).into());
        results.push(result);
    }
    let branch = b.body(|b| {
        b.push(results, Op::If(condition, Box::new(yes), Box::new(no)), Vec::new());
        Vec::new()
    });
    stmts.extend(branch.stmts);
    Term { stmts, ..term }
}
