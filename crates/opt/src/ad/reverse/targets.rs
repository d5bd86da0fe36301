//! The reverse of a scatter, and of a histogram of minima, maxima or products.
//!
//! Its indices and values are stored arrays. Of several writes that could have left the same value
//! in a place, exactly one gets its adjoint.

use kenaz_base::{PrimOp, PrimType, Scalar};
use kenaz_ir::{Atom, Builder, Operator, SegOp, Stmt, Type, Var};

use super::folds::{Product, stored};
use super::{Sweep, Term};
use crate::ad::build::{componentwise, generate, monoid, read, scatter, when, zeros, zeros_like};
use crate::array_folds::read_all;

/// Whether it is a scatter or histogram, which are then all that it does.
pub(super) fn is_stored(seg: &SegOp) -> bool {
    let adds = |operator: &Operator| componentwise(operator) == Some(PrimOp::Add);
    matches!(&seg.targets[..], [target] if !target.operator.as_ref().is_some_and(adds))
        && seg.mapped().is_empty()
}

/// The writes of an operation.
struct Writes<'a> {
    size: Atom,
    indices: &'a [Atom],
    /// Of the dimensions that are indexed.
    shape: &'a [Atom],
}

impl Writes<'_> {
    fn apply(
        &self,
        b: &mut Builder,
        array: Atom,
        operator: Option<Operator>,
        value: impl Fn(&mut Builder, Atom, &[Atom]) -> Atom,
    ) -> Atom {
        let write = &mut |b: &mut Builder, index: &[Atom]| {
            let place = read_all(b, self.indices, index);
            let value = value(b, index[0], &place);
            (place, vec![value])
        };
        scatter(b, &[array.array()], operator, &[self.size], write)[0].into()
    }

    /// For each value that is written within range, an adjoint from its index and its place.
    fn gather(
        &self,
        b: &mut Builder,
        values: Atom,
        adjoint: impl FnOnce(&mut Builder, &[Atom], &[Atom]) -> Atom,
    ) -> Term {
        let ty = b.tables.type_of(values);
        Term::each(b, ty.shape(), |b, index| {
            let place = [&read_all(b, self.indices, &index[..1]), &index[1..]].concat();
            let inside = b.in_bounds(&place, self.shape);
            let zero = Scalar::zero(ty.element());
            when(b, inside, |b| vec![adjoint(b, index, &place)], |_| vec![zero.into()])[0]
        })
    }

    /// The seed at a place, if this write is the winner there.
    fn if_winner(
        &self,
        b: &mut Builder,
        winners: Atom,
        write: Atom,
        seed: Atom,
        place: &[Atom],
    ) -> Atom {
        let (winner, seed) = (read(b, winners, &place[..self.shape.len()]), read(b, seed, place));
        let (wins, zero) = (b.eq(winner, write), zeros_like(b, seed));
        b.select(wins, seed, zero)
    }
}

impl Sweep<'_, '_> {
    pub(super) fn reverse_target(&mut self, stmt: &Stmt, seg: &SegOp) {
        let (target, arrays) = (&seg.targets[0], stored(&seg.body));
        let (indices, values) = arrays.split_at(arrays.len() - target.arrays.len());
        let shape = self.b.tables.shape(target.arrays[0])[..indices.len()].to_vec();
        let writes = Writes { size: seg.last_axis().size, indices, shape: &shape };
        let mut winners = None;
        for ((&result, &old), &values) in stmt.results.iter().zip(&target.arrays).zip(values) {
            let Some(seed) = self.take(result) else { continue };
            match target.operator.as_ref().map(componentwise) {
                None => {
                    let winners = *winners.get_or_insert_with(|| {
                        let unset = crate::edit::blank(self.b, Type::SIZE.lift(&shape));
                        writes.apply(self.b, unset, None, |_, write, _| write)
                    });
                    self.reverse_scatter(&writes, old, values, winners, seed);
                }
                Some(Some(PrimOp::Mul)) => self.reverse_products(&writes, old, values, seed),
                Some(_) => self.reverse_extrema(&writes, old, values, result, seed),
            }
        }
    }

    fn reverse_scatter(
        &mut self,
        writes: &Writes,
        old: Var,
        values: Atom,
        winners: Atom,
        seed: Atom,
    ) {
        let ty = self.b.tables.type_of(values);
        if self.is_active(values) {
            let term = writes.gather(self.b, values, |b, index, place| {
                writes.if_winner(b, winners, index[0], seed, place)
            });
            // Now, so that the seed can then be cleared in place.
            let gathered = term.add_to(self.b, None, &ty);
            self.add_dense(values, gathered);
        }
        let rest = writes.apply(self.b, seed, None, |b, _, _| zeros(b, &ty.peel(1)));
        self.add_dense(old, rest);
    }

    /// The winner is the old value if that stays, and otherwise the first write that equals the new.
    fn reverse_extrema(&mut self, writes: &Writes, old: Var, values: Atom, new: Var, seed: Atom) {
        let (nobody, old_value) = (Atom::from(i64::MAX), Atom::from(-1));
        let initial = generate(self.b, writes.shape, &mut |b, place| {
            let [old, new] = [old, new].map(|array| read(b, array, place));
            let stays = b.eq(old, new);
            b.select(stays, old_value, nobody)
        });
        let first = monoid(self.b, PrimOp::Min, Scalar::from_int(PrimType::I64, i64::MAX.into()));
        let winners = writes.apply(self.b, initial, Some(first), |b, write, place| {
            let inside = b.in_bounds(place, writes.shape);
            let candidate = |b: &mut Builder| {
                let (value, new) = (read(b, values, &[write]), read(b, new, place));
                let equal = b.eq(value, new);
                vec![b.select(equal, write, nobody)]
            };
            when(b, inside, candidate, |_| vec![nobody])[0]
        });
        let term = writes.gather(self.b, values, |b, index, place| {
            writes.if_winner(b, winners, index[0], seed, place)
        });
        self.add_term(values, term);
        let term = Term::each(self.b, writes.shape, |b, place| {
            writes.if_winner(b, winners, old_value, seed, place)
        });
        self.add_term(old, term);
    }

    fn reverse_products(&mut self, writes: &Writes, old: Var, values: Atom, seed: Atom) {
        let operators = Product::operators(self.b, self.b.tables.element(old));
        let parts = operators.into_iter().enumerate().map(|(part, operator)| {
            let part_of = |b: &mut Builder, array: Atom, indices: &[Atom]| {
                let factor = read(b, array, indices);
                Product::of(b, factor)[part]
            };
            let initial = generate(self.b, writes.shape, &mut |b, at| part_of(b, old.into(), at));
            writes
                .apply(self.b, initial, Some(operator), |b, write, _| part_of(b, values, &[write]))
        });
        let parts: Vec<Atom> = parts.collect();
        let adjoint = |b: &mut Builder, factors: Atom, index: &[Atom], place: &[Atom]| {
            let (parts, factor) = (read_all(b, &parts, place), read(b, factors, index));
            let others = Product { nonzero: parts[0], zeros: parts[1] }.without(b, factor);
            let seed = read(b, seed, place);
            b.mul(seed, others)
        };
        let term =
            writes.gather(self.b, values, |b, index, place| adjoint(b, values, index, place));
        self.add_term(values, term);
        let term =
            Term::each(self.b, writes.shape, |b, place| adjoint(b, old.into(), place, place));
        self.add_term(old, term);
    }
}
