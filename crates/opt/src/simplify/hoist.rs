//! Moves harmless scalar operations and transposes out of the loops and combinators that repeat them.
//!
//! Nothing that reads memory or can fail moves: the body might never have run. Nor does a slice,
//! whose check may have gone because the body does run.

use kenaz_ir::{Atom, Body, Op, Program, Stmt, Tables, Var, View};
use rustc_hash::FxHashSet;

use crate::edit::{for_each_body, guard};
use crate::inspect::can_speculate;

/// Says whether anything moved.
pub(super) fn hoist_cheap(program: &mut Program) -> bool {
    let mut changed = false;
    for_each_body(program, |body, tables| changed |= hoist_within(body, tables));
    changed
}

fn hoist_within(body: &mut Body, tables: &Tables) -> bool {
    let mut changed = false;
    for mut stmt in std::mem::take(&mut body.stmts) {
        for inner in stmt.op.bodies_mut() {
            changed |= hoist_within(inner, tables);
        }
        if matches!(stmt.op, Op::Loop(_) | Op::Seg(_)) {
            let mut hoisted = take_invariants(&mut stmt, tables);
            changed |= !hoisted.is_empty();
            guard(&mut hoisted, &stmt.certs);
            body.stmts.append(&mut hoisted);
        }
        body.stmts.push(stmt);
    }
    changed
}

fn take_invariants(repetition: &mut Stmt, tables: &Tables) -> Vec<Stmt> {
    let mut varying: FxHashSet<Var> = repetition.op.binders().into_iter().copied().collect();
    let mut hoisted = Vec::new();
    for body in repetition.op.bodies_mut() {
        hoisted.extend(body.stmts.extract_if(.., |stmt| {
            let invariant = is_harmless(stmt, tables) && !uses_any(stmt, &varying, tables);
            if !invariant {
                varying.extend(&stmt.results);
            }
            invariant
        }));
    }
    hoisted
}

fn is_harmless(stmt: &Stmt, tables: &Tables) -> bool {
    match &stmt.op {
        Op::View(array, view) => {
            let order: Vec<usize> = view.steps.iter().map(|step| step.axis).collect();
            let sizes = order.iter().map(|&axis| &tables.shape(*array)[axis]);
            *view == View::permutation(&order) && sizes.eq(tables.shape(stmt.results[0]))
        }
        Op::Table(_) => true,
        op => can_speculate(op),
    }
}

/// For a statement with no bodies.
fn uses_any(stmt: &Stmt, vars: &FxHashSet<Var>, tables: &Tables) -> bool {
    let mut found = stmt.certs.iter().any(|cert| vars.contains(cert));
    let mut check = |atom: Atom| found |= atom.as_var().is_some_and(|var| vars.contains(&var));
    stmt.op.for_each_operand(&mut check);
    stmt.results.iter().flat_map(|&result| tables.shape(result)).for_each(|&size| check(size));
    found
}
