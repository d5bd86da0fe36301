//! Moves combinators, loops and calls that are the same in every trip out of what repeats them.
//!
//! They take along the statements that they need, and run only if there is a first trip: they may
//! fail, or rely on there being one.

use kenaz_base::Scalar;
use kenaz_ir::{
    Atom, Body, Builder, LoopForm, Op, Program, Stmt, Substitution, Tables, Var, VarSet,
};
use rustc_hash::FxHashSet;

use crate::aliases::Aliases;
use crate::edit::{builder_at, for_each_body, only_if};
use crate::inspect::{Effects, is_array, is_handle, repeats};

pub fn hoist_invariants(program: &mut Program) {
    let hoister = Hoister { aliases: Aliases::of(program), effects: Effects::of(program) };
    for_each_body(program, |body, tables| hoister.body(body, tables));
}

struct Hoister {
    aliases: Aliases,
    effects: Effects,
}

impl Hoister {
    fn body(&self, body: &mut Body, tables: &mut Tables) {
        for mut stmt in std::mem::take(&mut body.stmts) {
            stmt.op.bodies_mut().into_iter().for_each(|inner| self.body(inner, tables));
            if matches!(stmt.op, Op::Loop(_) | Op::Seg(_)) {
                let binders = stmt.op.binders().into_iter().copied().collect();
                let inner = stmt.op.bodies_mut().swap_remove(0);
                let mut chosen = self.choose(inner, binders, tables).into_iter();
                let hoisted: Vec<Stmt> =
                    inner.stmts.extract_if(.., |_| chosen.next() == Some(true)).collect();
                if !hoisted.is_empty() {
                    let mut builder = builder_at(&stmt, tables);
                    let condition = has_trips(&mut builder, &stmt.op);
                    only_if(&mut builder, condition, hoisted, stmt.certs.clone());
                    body.stmts.extend(builder.stmts);
                }
            }
            body.stmts.push(stmt);
        }
    }

    /// Flags the statements that move.
    fn choose(&self, body: &Body, mut varying: FxHashSet<Var>, tables: &Tables) -> Vec<bool> {
        if !body.any(&mut repeats) {
            return Vec::new();
        }
        let free = body.stmts.iter().map(|stmt| {
            let free = stmt.free_vars(tables);
            let invariant =
                free.iter().all(|&var| !varying.contains(&var) && !is_handle(var, tables))
                    && self.can_share(stmt, tables);
            if !invariant {
                varying.extend(&stmt.results);
            }
            invariant.then_some(free)
        });
        let free: Vec<Option<VarSet>> = free.collect();
        let (mut chosen, mut wanted) = (vec![false; free.len()], VarSet::default());
        let mut any_chosen = false;
        for (position, (stmt, free)) in body.stmts.iter().zip(free).enumerate().rev() {
            let Some(free) = free else { continue };
            // Later statements count on a check of a size without naming its certificate.
            let is_needed = any_chosen && self.effects.within(stmt)
                || stmt.results.iter().any(|result| wanted.contains(result));
            if is_needed || is_worthwhile(stmt, body) {
                (chosen[position], any_chosen) = (true, true);
                wanted.extend(free);
            }
        }
        chosen
    }

    /// Whether all trips can use the results of one run.
    fn can_share(&self, stmt: &Stmt, tables: &Tables) -> bool {
        let is_stable = |&var: &Var| !is_array(var, tables) || self.aliases.is_stable(var);
        let mut must_repeat = |stmt: &Stmt| match stmt.op {
            Op::Assert(_) => false,
            Op::Opaque(_) => true,
            _ => self.effects.at(stmt),
        };
        stmt.results.iter().all(is_stable) && !stmt.any(&mut must_repeat)
    }
}

/// A plain map that the body returns is made in place, which is as fast as copying it there.
fn is_worthwhile(stmt: &Stmt, body: &Body) -> bool {
    let returned = |&result: &Var| body.results.contains(&result.into());
    let is_plain_row = matches!(&stmt.op, Op::Seg(seg) if seg.fold.operand_count() == 0
        && seg.body.stmts.len() <= 4
        && !seg.body.any(&mut |stmt| matches!(stmt.op, Op::Loop(_) | Op::Call(..))))
        && stmt.results.iter().all(returned);
    stmt.any(&mut repeats) && !is_plain_row
}

fn has_trips(builder: &mut Builder, repetition: &Op) -> Atom {
    match repetition {
        Op::Loop(repeat) => match repeat.form {
            LoopForm::For { bound, .. } => {
                builder.lt(Scalar::zero(builder.tables.element(bound)), bound)
            }
            LoopForm::While(flag) => Substitution::of(&repeat.params, &repeat.init).atom(flag),
        },
        Op::Seg(seg) => builder.in_bounds(&vec![0.into(); seg.space.len()], &seg.sizes()),
        _ => true.into(),
    }
}
