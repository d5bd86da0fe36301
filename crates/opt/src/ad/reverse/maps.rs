//! The reverse of a map is a map, which recomputes each iteration and then reverses it.

use kenaz_base::PrimType;
use kenaz_ir::{Atom, Axis, Fold, Op, SegOp, Stmt, Substitution, Target, Type, Var, View};

use super::adjoints::Adjoint;
use super::export::Exports;
use super::{Sweep, Term};
use crate::ad::activity::target_results;
use crate::ad::build::{addition, fold, like, read, read_or_zero, zeros_like};

/// Every iteration may test whether it is the row of this many terms, so that none is stored.
const FEW_ELEMENTS: usize = 4;

impl Sweep<'_, '_> {
    /// Its targets only add, or are not active.
    pub(super) fn reverse_map(&mut self, stmt: &Stmt, seg: &SegOp) {
        let size = seg.last_axis().size;
        let (joined, rest) = stmt.results.split_at(seg.total_count());
        let mapped = &rest[..seg.mapped().len()];
        let adjoints: Vec<Adjoint> = mapped.iter().map(|&array| self.remove(array)).collect();
        let only_maps = mapped.len() == stmt.results.len() && !self.writes_outside(stmt);
        if let Some(row) = only_row(&adjoints).filter(|_| only_maps) {
            return self.reverse_iteration(stmt, seg, row, adjoints);
        }
        for (target, results) in seg.targets.iter().zip(target_results(seg, &stmt.results)) {
            let seeds: Vec<Option<Atom>> =
                results.iter().map(|&result| self.take(result)).collect();
            for (&array, seed) in target.arrays.iter().zip(&seeds) {
                seed.iter().for_each(|&seed| self.add_dense(array, seed));
            }
            self.written.insert(target.handle, seeds);
        }
        let by_row = mapped.iter().zip(adjoints).map(|(&array, sum)| self.by_row(array, size, sum));
        let by_row: Vec<Adjoint> = by_row.collect();
        let pieces: Vec<Option<Atom>> = joined.iter().map(|&array| self.take(array)).collect();
        let ends = matches!(seg.fold, Fold::Concat(_)).then(|| self.ends(mapped[mapped.len() - 1]));
        self.map_back(size, &stmt.certs, |this, index| {
            let body = this.copy(&seg.body, Substitution::of(&[seg.last_axis().index], &[index]));
            let mut seeds = Vec::new();
            for seed in pieces {
                let lengths = mapped[mapped.len() - 1];
                let dense =
                    seed.zip(ends).map(|(seed, ends)| this.piece(seed, lengths, ends, index));
                seeds.push(Adjoint { dense, terms: Vec::new() });
            }
            for (&array, Adjoint { dense, terms }) in mapped.iter().zip(by_row) {
                let rows = [size, this.b.tables.shape(array)[0]];
                let row = |term: Term| term.clone().row(term.row_axis(&rows), index, this.b.tables);
                let terms = terms.into_iter().map(row).collect();
                seeds.push(Adjoint {
                    dense: dense.map(|dense| read(this.b, dense, &[index])),
                    terms,
                });
            }
            this.sweep(&body, seeds);
        });
        seg.targets.iter().for_each(|target| drop(self.written.remove(&target.handle)));
    }

    /// Builds a map around `reverse`, which adds to the adjoints of variables from outside it.
    pub(super) fn map_back(
        &mut self,
        size: Atom,
        certs: &[Var],
        reverse: impl FnOnce(&mut Self, Atom),
    ) {
        let axis = Axis { index: self.b.tables.var(Type::SIZE), size };
        self.depths.insert(axis.index, self.scopes.len());
        let mut exports = Exports::default();
        let (mut body, scope) = self.in_scope(true, |this| {
            reverse(this, axis.index.into());
            exports = this.leave_repetition(axis, &[], certs);
        });
        body.results = exports.values.keys().map(|&var| var.into()).collect();
        body.results.extend(exports.sums.iter().map(|(_, term)| term.value));
        let parts = exports.sums.iter().map(|(_, term)| self.b.tables.type_of(term.value));
        let parts: Vec<Type> = parts.map(|ty| ty.lift(&[size])).collect();
        let parts: Vec<Var> = parts.into_iter().map(|ty| self.b.tables.var(ty)).collect();
        let (mut seg, mut updated) = (SegOp::map(axis.index, size, body), Vec::new());
        for (&array, &handle) in &scope.handles {
            let arrays = vec![self.borrow_or_zeros(array).array()];
            let operator = Some(addition(self.b, self.b.tables.element(array)));
            seg.targets.push(Target { handle, arrays, operator, window: None });
            updated.push(like(self.b.tables, array));
        }
        let results = exports.values.values().chain(&parts).chain(&updated).copied().collect();
        self.b.push(results, Op::Seg(Box::new(seg)), Vec::new());
        scope
            .handles
            .keys()
            .zip(updated)
            .for_each(|(&array, new)| self.add_dense(array, new.into()));
        for ((var, term), parts) in exports.sums.into_iter().zip(parts) {
            let total = Term::whole(self.b, parts.into()).total(self.b);
            self.add_term(var, Term::element(&term.indices, total));
        }
        exports.terms.into_iter().for_each(|(array, term)| self.add_term(array, term));
    }

    /// Evaluates the terms that cannot be computed row by row.
    fn by_row(&mut self, array: Var, size: Atom, mut adjoint: Adjoint) -> Adjoint {
        let elements = adjoint.terms.iter_mut().filter(|term| term.space.is_empty());
        for term in elements.take(FEW_ELEMENTS) {
            let (row, rest) = (term.indices[0], term.indices[1..].to_vec());
            *term = Term::each(self.b, &[size], |b, index| {
                let (is_row, zero) = (b.eq(index[0], row), zeros_like(b, term.value));
                b.select(is_row, term.value, zero)
            });
            term.indices.extend(rest);
        }
        let rows = [size, self.b.tables.shape(array)[0]];
        let (terms, rest) =
            adjoint.terms.into_iter().partition(|term| term.row_axis(&rows).is_some());
        Adjoint { dense: self.evaluate(array, Adjoint { terms: rest, ..adjoint }), terms }
    }

    /// Only one row has an adjoint, so the other iterations are left out.
    fn reverse_iteration(&mut self, stmt: &Stmt, seg: &SegOp, row: Atom, mut seeds: Vec<Adjoint>) {
        let Axis { index, size } = seg.last_axis();
        for seed in &mut seeds {
            let terms = seed.terms.drain(..).map(|term| term.row(None, row, self.b.tables));
            seed.terms = terms.collect();
        }
        let inside = self.b.in_bounds(&[row], &[size]);
        self.reverse_branch(inside, &stmt.certs, |this, taken| {
            if taken {
                let body = this.copy(&seg.body, Substitution::of(&[index], &[row]));
                this.sweep(&body, std::mem::take(&mut seeds));
            }
        });
    }

    /// Where each piece of a `flatmap` ends.
    fn ends(&mut self, lengths: Var) -> Atom {
        let (sum, size) = (addition(self.b, PrimType::I64), self.b.tables.shape(lengths)[0]);
        fold(self.b, vec![sum], size, true, |b, index| vec![read(b, lengths, &[index])])[0]
    }

    fn piece(&mut self, joined: Atom, lengths: Var, ends: Atom, index: Atom) -> Atom {
        let (length, end) = (read(self.b, lengths, &[index]), read(self.b, ends, &[index]));
        let ty = self.b.tables.type_of(joined).peel(1).lift(&[length]);
        let mut view = View::row(&[], ty.rank());
        view.start[0] = self.b.sub(end, length);
        self.b.bind(ty, Op::View(joined.array(), view)).into()
    }

    /// What is added to an element has that element's adjoint.
    pub(super) fn reverse_write(&mut self, handle: Var, indices: &[Atom], values: &[Atom]) {
        for (&value, seed) in values.iter().zip(self.written[&handle].clone()) {
            if let Some(seed) = seed.filter(|_| self.is_active(value)) {
                let part = read_or_zero(self.b, seed.array(), indices);
                self.add_dense(value, part);
            }
        }
    }
}

/// The row that all of these adjoints lie in, if there is one.
fn only_row(adjoints: &[Adjoint]) -> Option<Atom> {
    let mut rows = adjoints.iter().flat_map(|adjoint| &adjoint.terms).map(Term::only_row);
    let first = rows.next()??;
    let is_sparse = adjoints.iter().all(|adjoint| adjoint.dense.is_none());
    (is_sparse && rows.all(|row| row == Some(first))).then_some(first)
}
