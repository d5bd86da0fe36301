//! Branches, loops and nested operations in vector code. Those that diverge run under masks.

use kenaz_ir::{Atom, Body, Fold, Loop, LoopForm, Op, Operator, SegOp, Var};

use super::{Spread, Vectoriser, Vectors, any};
use crate::c::{Sequential, emit, emit_open, text};
use crate::cpu::transposed::{walks_of_loop, walks_of_operation};

/// Up to this many statements of plain arithmetic are cheaper to run than to skip.
const CHEAP_BRANCH: usize = 8;

impl Vectoriser<'_, '_> {
    pub(super) fn branch(&mut self, results: &[Var], condition: Atom, branches: [&Body; 2]) {
        for &result in results {
            if self.lanes.spread(result) == Spread::Varying {
                self.define(
                    result,
                    &self.each(|_| format!("kzv_splat_{}(0)", self.element(result))),
                );
            } else {
                self.cpu.declare(&[result]);
            }
        }
        if self.lanes.is_uniform(condition) {
            emit_open!(self, "if ({})", text::atom(condition));
            self.body_into(branches[0], results);
            self.out().otherwise();
            self.body_into(branches[1], results);
            return self.out().close();
        }
        let holds = self.vectors(condition);
        self.masked_branch(&holds, branches[0], |this, body| this.body_into(body, results));
        let fails = self.each(|copy| format!("kzv_not_bool({})", holds[copy]));
        self.masked_branch(&fails, branches[1], |this, body| {
            this.stmts(&body.stmts);
            for (&result, &value) in results.iter().zip(&body.results) {
                this.blend(this.element(result), &this.vectors(result), &this.vectors(value));
            }
        });
    }

    fn masked_branch(
        &mut self,
        taken: &[String],
        body: &Body,
        print: impl FnOnce(&mut Self, &Body),
    ) {
        if body.stmts.is_empty() && body.results.is_empty() {
            return;
        }
        let mask = self.narrowed(taken);
        let is_cheap = body.stmts.len() <= CHEAP_BRANCH
            && body.stmts.iter().all(|stmt| matches!(stmt.op, Op::Prim(..)))
            && crate::cpu::cost::vector(body, self.lanes, &self.cpu.tables)
                <= 2.0 * CHEAP_BRANCH as f64;
        self.out().open(&if is_cheap { String::new() } else { format!("if ({})", any(&mask)) });
        self.under(mask, |this| print(this, body));
        self.out().close();
    }

    fn body_into(&mut self, body: &Body, results: &[Var]) {
        self.stmts(&body.stmts);
        for (&result, &value) in results.iter().zip(&body.results) {
            let (places, values) =
                (self.as_form_of(result, result), self.as_form_of(result, value));
            self.cpu.assign(&places, &values);
        }
    }

    /// The results hold the state, and each trip reads it into the parameters.
    pub(super) fn repeat(&mut self, results: &[Var], repeat: &Loop) {
        for (&result, &first) in results.iter().zip(&repeat.init) {
            self.define(result, &self.as_form_of(result, first));
        }
        let diverges = self.lanes.diverges(repeat.form);
        let trip = |this: &mut Self| {
            for (&param, &result) in repeat.params.iter().zip(results) {
                this.define(param, &this.as_form_of(param, result));
            }
            if !diverges {
                return this.body_into(&repeat.body, results);
            }
            this.stmts(&repeat.body.stmts);
            for (&result, &next) in results.iter().zip(&repeat.body.results) {
                let (places, values) = (this.vectors(result), this.vectors(next));
                // A lane that has left needs to keep only what is read after the loop.
                if this.lanes.is_used(result) {
                    this.blend(this.element(result), &places, &values);
                } else {
                    this.cpu.assign(&places, &values);
                }
            }
        };
        match repeat.form {
            LoopForm::For { counter, bound } => {
                let walks = walks_of_loop(repeat, self.lanes, &self.cpu.tables);
                self.with_walks(walks, |this| this.count_up(counter, bound, trip));
            }
            LoopForm::While(flag) => {
                let position = repeat.params.iter().position(|&param| param == flag);
                let flag = results[position.expect("the flag is a parameter")];
                if diverges {
                    self.masked_loop("for (;;)", &self.vectors(flag), trip);
                } else {
                    emit_open!(self, "while ({flag})");
                    trip(self);
                    self.out().close();
                }
            }
        }
    }

    fn count_up(&mut self, counter: Var, bound: Atom, trip: impl FnOnce(&mut Self)) {
        let ty = self.element(counter);
        if self.lanes.is_uniform(bound) {
            let bound = text::atom(bound);
            emit_open!(self, "for (kz_{ty} {counter} = 0; {counter} < {bound}; {counter}++)");
            trip(self);
            self.out().close();
        } else {
            let bounds = self.vectors(bound);
            let goes_on = self
                .each(|copy| format!("kzv_lt_{ty}(kzv_splat_{ty}({counter}), {})", bounds[copy]));
            self.masked_loop(&format!("for (kz_{ty} {counter} = 0;; {counter}++)"), &goes_on, trip);
        }
    }

    fn masked_loop(&mut self, head: &str, goes_on: &[String], trip: impl FnOnce(&mut Self)) {
        let entering = self.each(|copy| self.mask(copy).to_string());
        let mask = self.temporary("mask", kenaz_base::PrimType::Bool, &entering);
        self.out().open(head);
        for (mask, goes_on) in mask.iter().zip(goes_on) {
            emit!(self, "{mask} = kzv_and_bool({mask}, {goes_on});");
        }
        emit!(self, "if (!{}) break;", any(&mask));
        self.under(mask, trip);
        self.out().close();
    }

    /// Each lane runs the whole of a nested operation, in order.
    pub(super) fn nested(&mut self, results: &[Var], seg: &SegOp) {
        self.nested_from(0, results, seg);
    }

    fn nested_from(&mut self, depth: usize, results: &[Var], seg: &SegOp) {
        let axis = seg.space[depth];
        if depth + 1 < seg.space.len() {
            return self
                .count_up(axis.index, axis.size, |this| this.nested_from(depth + 1, results, seg));
        }
        let totals = self.neutral_totals(&seg.fold);
        let blend = !self.lanes.is_uniform(axis.size);
        let trip = |this: &mut Self| {
            this.stmts(&seg.body.stmts);
            let values = this.all_vectors(&seg.body.results);
            this.combine(seg.fold.operators(), [&totals, &values], &totals, blend);
            if let Fold::Scan { post, .. } = &seg.fold {
                this.apply(post, &[&totals, &values[totals.len()..]].concat(), &[], false);
            }
        };
        let walks = walks_of_operation(seg, self.lanes, &self.cpu.tables);
        self.with_walks(walks, |this| this.count_up(axis.index, axis.size, trip));
        match &seg.fold {
            Fold::Reduce { finish, .. } if depth > 0 => self.apply(finish, &totals, &[], false),
            _ => {
                results.iter().zip(&totals).for_each(|(&result, total)| self.define(result, total))
            }
        }
    }

    pub(super) fn neutral_totals(&mut self, fold: &Fold) -> Vec<Vectors> {
        let neutral = fold.neutral().into_iter();
        neutral
            .map(|value| self.temporary("total", self.element(value), &self.vectors(value)))
            .collect()
    }

    /// `places = left op right`, for a fold's operators side by side.
    pub(super) fn combine(
        &mut self,
        operators: &[Operator],
        [left, right]: [&[Vectors]; 2],
        places: &[Vectors],
        blend: bool,
    ) {
        let mut first = 0;
        for operator in operators {
            let group = first..first + operator.neutral.len();
            first = group.end;
            let args = [&left[group.clone()], &right[group.clone()]].concat();
            self.apply(&operator.lambda, &args, &places[group], blend);
        }
    }
}
