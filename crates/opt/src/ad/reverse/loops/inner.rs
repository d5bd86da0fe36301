//! Keeps the states of an inner loop of scalars for all trips of the outer one, if they fit the cache.
//!
//! That is only known at run time. If they fit, the reverse runs the inner loop for no trips and
//! reads what was kept. If not, every trip overwrites one element, which nothing reads.

use kenaz_base::{PrimOp, PrimType, Scalar};
use kenaz_ir::{Atom, Builder, Loop, LoopForm, Op, Stmt, Var, View};

use super::Growing;
use crate::Target;
use crate::ad::build::{like, read, when};
use crate::ad::reverse::Sweep;
use crate::edit::define;
use crate::inspect::{is_array, repeats};

/// For one lane of a vector.
const MAX_BYTES: usize = 16 << 10;

#[derive(Clone)]
pub struct Kept {
    fits: Atom,
    /// For each parameter, a row for each outer trip: the states before each inner trip, and the last.
    tapes: Vec<Var>,
    row: Atom,
}

impl Sweep<'_, '_> {
    /// The loops in the body whose states may be kept. A GPU computes them again
    /// faster than it reads them, and a further derivative would save these tapes at each trip.
    pub(super) fn short_inner_loops<'a>(&self, outer: &'a Loop) -> Vec<&'a Stmt> {
        if self.context.target != Target::Cpu || !self.context.is_last {
            return Vec::new();
        }
        let mut outside = outer.body.free_vars(self.b.tables);
        outside.retain(|var| !outer.params.contains(var));
        if let LoopForm::For { counter, .. } = outer.form {
            outside.swap_remove(&counter);
        }
        let suits = |stmt: &&Stmt| {
            let Op::Loop(inner) = &stmt.op else { return false };
            let LoopForm::For { bound, .. } = inner.form else { return false };
            bound.as_var().is_none_or(|bound| outside.contains(&bound))
                && stmt.results.iter().any(|&result| self.is_active(result))
                && stmt.results.iter().all(|&result| !is_array(result, self.b.tables))
                && !inner.body.any(&mut repeats)
        };
        outer.body.stmts.iter().filter(suits).collect()
    }
}

impl Kept {
    /// Makes the outer loop, of at most `capacity` trips, record the one in its body.
    pub(super) fn record(
        b: &mut Builder,
        outer: &mut Growing,
        stmt: &Stmt,
        trip: Atom,
        capacity: Atom,
    ) -> Kept {
        let Op::Loop(repeat) = &stmt.op else { unreachable!("it is a loop") };
        let mut inner = Growing { repeat: (**repeat).clone(), results: stmt.results.clone() };
        let (step, steps) = inner.count(b);
        let bytes: usize = stmt.results.iter().map(|&var| b.tables.element(var).bytes()).sum();
        let (most, trips) = (Atom::from((MAX_BYTES / bytes.max(1)) as i64), b.max(capacity, 1));
        let share = b.prim(PrimOp::Quot, PrimType::I64, &[most, trips]);
        let (fits, length) = (b.lt(steps, share), b.add(steps, 1));
        let shape = [b.select(fits, capacity, 1.into()), b.select(fits, length, 1.into())];

        let mut tapes = Vec::new();
        for &param in &repeat.params {
            let ty = b.tables.types[param].lift(&shape);
            tapes.push((b.bind(ty.clone(), Op::Scratch), b.tables.var(ty)));
        }
        let mut filled = Vec::new();
        let recording = b.body(|b| {
            let store = |b: &mut Builder, array: Var, column: Atom, value: Var| {
                let place = [trip, column].map(|index| b.select(fits, index, 0.into()));
                let op = Op::Update { array, view: View::row(&place, 2), value: value.into() };
                Atom::from(b.bind(b.tables.type_of(array), op))
            };
            for (&(_, tape), &param) in tapes.iter().zip(&repeat.params) {
                filled.push(inner.carry(b, tape.into(), |b, tape| store(b, tape, step, param)));
            }
            b.stmts.push(Stmt {
                results: inner.results,
                op: Op::Loop(Box::new(inner.repeat)),
                ..stmt.clone()
            });
            filled
                .iter()
                .zip(&stmt.results)
                .map(|(&tape, &last)| store(b, tape, steps, last))
                .collect()
        });
        let stmts = &mut outer.repeat.body.stmts;
        let at =
            stmts.iter().position(|own| own.results == stmt.results).expect("it is in the body");
        stmts.splice(at..=at, recording.stmts);
        let tapes = tapes.into_iter().zip(recording.results);
        let tapes =
            tapes.map(|((empty, param), next)| outer.push(b.tables, param, empty.into(), next));
        Kept { fits, tapes: tapes.collect(), row: trip }
    }

    /// As the reverse of this outer trip sees it.
    pub(super) fn during(&self, trip: Var) -> Kept {
        Kept { row: trip.into(), ..self.clone() }
    }

    /// Makes the loop that would compute the states again run only if it must, and gives its trips.
    pub(super) fn skip(&self, b: &mut Builder, again: &mut Growing, trips: Atom) -> Atom {
        if let LoopForm::For { bound, .. } = &mut again.repeat.form {
            *bound = b.select(self.fits, Scalar::zero(b.tables.element(*bound)).into(), *bound);
        }
        again.results.iter_mut().for_each(|result| *result = like(b.tables, *result));
        b.select(self.fits, 0.into(), trips)
    }

    /// Binds the results of that loop, which is the builder's last statement.
    pub(super) fn finish(&self, b: &mut Builder, results: &[Var], trips: Atom) {
        let again = b.stmts.last().expect("the loop was just made").results.clone();
        for (at, &result) in results.iter().enumerate() {
            let last = self.state(b, at, trips, |_| again[at].into());
            define(b, &[result], &[last], &[]);
        }
    }

    /// The parameter at this position before a trip, if it was kept.
    pub(super) fn state(
        &self,
        b: &mut Builder,
        position: usize,
        trip: Atom,
        otherwise: impl FnOnce(&mut Builder) -> Atom,
    ) -> Atom {
        let kept = |b: &mut Builder| vec![read(b, self.tapes[position], &[self.row, trip])];
        when(b, self.fits, kept, |b| vec![otherwise(b)])[0]
    }
}
