//! Rules for branches and loops.

use kenaz_base::{PrimOp, Scalar};
use kenaz_ir::{Atom, Body, Loop, LoopForm, Op, Stmt, Substitution, Type, Var};
use rustc_hash::FxHashMap;

use super::Simplifier;
use crate::edit::add_certs;
use crate::inspect::{can_speculate, is_array, repeats, size_of};

/// What both branches together may cost, in additions, for a selection to replace them.
const SELECT_BUDGET: usize = 16;
/// The most results of a branch that is joined with its neighbour.
const MAX_JOINED: usize = 32;
const TINY_TRIPS: i64 = 4;
/// The most statements that unrolling may produce, unasked and asked.
const UNROLL_BUDGET: usize = 400;
const REQUESTED_UNROLL_BUDGET: usize = 20_000;

impl Simplifier<'_> {
    pub(super) fn simplify_if(&mut self, stmt: &mut Stmt) -> Option<Vec<Atom>> {
        let as_selection = self.is_cheap(stmt);
        let Stmt { results, op: Op::If(condition, yes, no), certs, .. } = stmt else { return None };
        if let Some(condition) = condition.as_const() {
            let taken = if condition.as_bool() { yes } else { no };
            return Some(self.splice(std::mem::take(taken), certs));
        }
        if as_selection {
            let [yes, no] = [yes, no].map(|branch| self.splice(std::mem::take(branch), certs));
            let select = |(yes, no)| {
                self.prim(PrimOp::Select, self.tables.element(yes), &[*condition, yes, no])
            };
            return Some(yes.into_iter().zip(no).map(select).collect());
        }
        self.nested(certs, |this| {
            this.scope(yes, |this| this.assume(*condition, true));
            this.scope(no, |this| this.assume(*condition, false));
        });
        let mut seen = FxHashMap::default();
        for (&result, (&yes, &no)) in results.iter().zip(yes.results.iter().zip(&no.results)) {
            let first = *seen.entry((yes, no)).or_insert(result);
            if yes == no {
                self.replace(result, yes, certs);
            } else if first != result {
                self.replace(result, first.into(), &[]);
            }
        }
        self.join_with_previous(stmt);
        None
    }

    /// Takes in the statement just before, if both choose scalars by one condition.
    fn join_with_previous(&mut self, stmt: &mut Stmt) {
        let condition_of = |stmt: &Stmt| match stmt.op {
            Op::If(condition, ..) if stmt.results.len() <= MAX_JOINED => Some(condition),
            _ => None,
        };
        let is_scalar = |stmt: &Stmt| {
            stmt.results.iter().all(|&var| !is_array(var, self.tables)) && !stmt.any(&mut repeats)
        };
        let Some(mut previous) = self.out.pop_if(|previous| {
            condition_of(previous).is_some_and(|condition| Some(condition) == condition_of(stmt))
                && stmt.certs.iter().all(|cert| !previous.results.contains(cert))
                && is_scalar(previous)
                && is_scalar(stmt)
        }) else {
            return;
        };
        for (first, second) in previous.op.bodies_mut().into_iter().zip(stmt.op.bodies_mut()) {
            Substitution::of(&previous.results, &first.results).apply(second, self.tables);
            second.stmts.splice(0..0, first.stmts.drain(..));
            second.results.splice(0..0, first.results.drain(..));
        }
        stmt.results.splice(0..0, previous.results);
        add_certs(&mut stmt.certs, &previous.certs);
        self.changed = true;
    }

    /// Whether all of it can run unconditionally at little cost.
    fn is_cheap(&self, branch: &Stmt) -> bool {
        let mut cost = 0;
        !branch.any(&mut |stmt| {
            cost += match stmt.op {
                Op::Prim(op, ty, _) if self.keep_branches && op.result_type(ty).is_float() => {
                    return true;
                }
                Op::Prim(op, ..) if can_speculate(&stmt.op) => cost_of(op),
                Op::If(..) | Op::Atom(_) => stmt.results.len().min(1),
                _ => return true,
            };
            let is_scalar = |&var: &Var| matches!(self.tables.types[var], Type::Scalar(_));
            cost > SELECT_BUDGET || !stmt.results.iter().all(is_scalar)
        })
    }

    pub(super) fn simplify_loop(
        &mut self,
        results: &[Var],
        repeat: &mut Loop,
        certs: &mut Vec<Var>,
    ) -> Option<Vec<Atom>> {
        match repeat.form {
            LoopForm::For { counter, bound } => {
                if let Some(trips) = self.unrolled_trips(bound, &repeat.body) {
                    return Some(self.unroll_loop(repeat, counter, trips, certs));
                }
            }
            LoopForm::While(flag) => {
                let mut initial = repeat.params.iter().zip(&repeat.init);
                if initial.any(|(&param, &init)| param == flag && init == false.into()) {
                    return Some(repeat.init.clone());
                }
            }
        }
        let Loop { params, form, body, .. } = repeat;
        self.nested(certs, |this| {
            this.scope(body, |this| {
                this.declare(params);
                if let LoopForm::For { counter, bound } = *form {
                    this.count_to(counter, bound);
                }
            });
        });
        self.remove_invariants(results, repeat, certs);
        None
    }

    /// The number of trips, if the body should be written out that often.
    pub(super) fn unrolled_trips(&self, bound: Atom, body: &Body) -> Option<i64> {
        let trips = i64::try_from(bound.as_const()?.as_int().max(0)).ok()?;
        let fits = |budget| size_of(body).max(1).saturating_mul(trips as usize) <= budget;
        let requested = self.place.1.unroll && fits(REQUESTED_UNROLL_BUDGET);
        let tiny = trips <= TINY_TRIPS && !body.any(&mut repeats) && fits(UNROLL_BUDGET);
        (trips <= 1 || requested || tiny).then_some(trips)
    }

    fn unroll_loop(&mut self, repeat: &Loop, counter: Var, trips: i64, certs: &[Var]) -> Vec<Atom> {
        (0..trips).fold(repeat.init.clone(), |values, trip| {
            let mut renaming = Substitution::of(&repeat.params, &values);
            renaming.insert(counter, Scalar::from_int(self.tables.element(counter), trip.into()));
            let body = renaming.copy_body(&repeat.body, self.tables);
            self.splice(body, certs)
        })
    }

    /// Replaces the parameters that keep their initial values, also by passing them to each other.
    fn remove_invariants(&mut self, results: &[Var], repeat: &mut Loop, certs: &[Var]) {
        let mut invariant: FxHashMap<Var, Atom> =
            repeat.params.iter().copied().zip(repeat.init.iter().copied()).collect();
        if let LoopForm::While(flag) = repeat.form {
            invariant.remove(&flag);
        }
        let mut count = usize::MAX;
        while std::mem::replace(&mut count, invariant.len()) != invariant.len() {
            for ((param, init), next) in
                repeat.params.iter().zip(&repeat.init).zip(&repeat.body.results)
            {
                if next.as_var().and_then(|next| invariant.get(&next)).unwrap_or(next) != init {
                    invariant.remove(param);
                }
            }
        }
        if invariant.is_empty() {
            return;
        }
        let mut renaming = Substitution::default();
        for (param, &result) in repeat.params.iter().zip(results) {
            if let Some(&init) = invariant.get(param) {
                renaming.insert(*param, init);
                self.replace(result, init, certs);
            }
        }
        repeat.params.iter().for_each(|&param| renaming.apply_to_type(param, self.tables));
        renaming.apply(&mut repeat.body, self.tables);
    }
}

fn cost_of(op: PrimOp) -> usize {
    use PrimOp::*;
    match op {
        Eq | Ne | Lt | Le | Select | Add | Sub | Mul | Min | Max | Neg | Abs | And | Or | Xor
        | Not | Shl | Shr | Lshr | Convert(_) | ToBits | FromBits | Isnan | Isinf | Fma => 1,
        Sgn | Popc | Clz | Ctz | Floor | Ceil | Trunc | Round | Copysign | MulHi => 3,
        Div | Quot | Rem => 8,
        _ => SELECT_BUDGET + 1,
    }
}
