//! Joins a perfect nest of maps into one operation over several axes.
//!
//! Cheap statements between the two maps sink into the inner body.

use kenaz_base::PrimOp;
use kenaz_ir::{Atom, Body, Fold, Op, Stmt, Tables, Var};
use rustc_hash::FxHashSet;

use crate::edit::{add_certs, builder_at, guard};
use crate::inspect::size_of;

/// The most statements that may sink.
const MAX_SUNK: usize = 100;

/// Joins every nest in the body, at any depth.
pub fn join_nests(body: &mut Body, tables: &mut Tables) {
    for mut stmt in std::mem::take(&mut body.stmts) {
        while join_nest(&mut stmt, &mut body.stmts, tables) {}
        stmt.op.bodies_mut().into_iter().for_each(|inner| join_nests(inner, tables));
        body.stmts.push(stmt);
    }
}

/// Joins a map with the one map inside it, and says whether it could. Checks that are the same for
/// all of the outer map are appended to `before`: they may be what makes the inner size valid.
pub fn join_nest(stmt: &mut Stmt, before: &mut Vec<Stmt>, tables: &mut Tables) -> bool {
    let Some(order) = inner_rows(stmt, tables) else { return false };
    let mut builder = builder_at(stmt, tables);
    let Op::Seg(outer) = &mut stmt.op else { return false };
    let Some(Stmt { op: Op::Seg(mut inner), mut certs, .. }) = outer.body.stmts.pop() else {
        return false;
    };
    let mut varying: FxHashSet<Var> = outer.space.iter().map(|axis| axis.index).collect();
    let sizes = outer.sizes();
    for mut sunk in std::mem::take(&mut outer.body.stmts) {
        let invariant = sunk.free_vars(builder.tables).iter().all(|var| !varying.contains(var));
        if let (Op::Assert(assert), true) = (&mut sunk.op, invariant) {
            for &size in &sizes {
                let is_empty =
                    builder.prim(PrimOp::Eq, builder.tables.element(size), &[size, 0.into()]);
                assert.condition = builder.or(assert.condition, is_empty);
            }
            add_certs(&mut sunk.certs, &stmt.certs);
            stmt.certs.extend(&sunk.results);
            builder.stmts.push(sunk);
        } else {
            varying.extend(&sunk.results);
            outer.body.stmts.push(sunk);
        }
    }
    add_certs(
        &mut stmt.certs,
        &certs.extract_if(.., |cert| !varying.contains(cert)).collect::<Vec<_>>(),
    );
    before.append(&mut builder.stmts);

    guard(&mut inner.body.stmts, &certs);
    builder.stmts = inner.body.stmts;
    let mut guarded = |row: Atom| {
        if certs.is_empty() {
            return row;
        }
        let result = builder.tables.var(builder.tables.type_of(row));
        builder.push(vec![result], Op::Atom(row), certs.clone());
        result.into()
    };
    outer.body.results = order.into_iter().map(|at| guarded(inner.body.results[at])).collect();
    outer.body.stmts.append(&mut builder.stmts);
    outer.space.append(&mut inner.space);
    true
}

pub(crate) fn is_perfect_nest(stmt: &Stmt, tables: &Tables) -> bool {
    inner_rows(stmt, tables).is_some()
}

/// If the statement is a perfect nest, which result of the inner map each of its rows is.
fn inner_rows(stmt: &Stmt, tables: &Tables) -> Option<Vec<usize>> {
    let Op::Seg(outer) = &stmt.op else { return None };
    let (last, prefix) = outer.body.stmts.split_last()?;
    let Op::Seg(inner) = &last.op else { return None };
    let are_maps = matches!((&outer.fold, &inner.fold), (Fold::None, Fold::None));
    let (ours, theirs) = (stmt.attributes, last.attributes);
    let same_level = ours.sequential
        || !(ours.sequential_outer
            || ours.sequential_inner
            || theirs.sequential
            || theirs.sequential_outer
            || theirs.sequential_inner);
    if !are_maps || !same_level || !inner.targets.is_empty() || !can_sink(prefix, tables) {
        return None;
    }
    let is_local = |var: Var| {
        outer.space.iter().any(|axis| axis.index == var)
            || prefix.iter().any(|stmt| stmt.results.contains(&var))
    };
    if inner.space.iter().any(|axis| axis.size.as_var().is_some_and(is_local)) {
        return None;
    }
    let position = |row: &Atom| last.results.iter().position(|&array| *row == array.into());
    outer.body.results.iter().map(position).collect()
}

fn can_sink(stmts: &[Stmt], tables: &Tables) -> bool {
    let mut is_dear = |stmt: &Stmt| match &stmt.op {
        Op::Prim(..) | Op::Atom(_) | Op::Index(..) | Op::View(..) | Op::Assert(_) => false,
        Op::If(..) => stmt.results.iter().any(|&result| tables.types[result].is_array()),
        _ => true,
    };
    let size = |stmt: &Stmt| 1 + stmt.op.bodies().into_iter().map(size_of).sum::<usize>();
    !stmts.iter().any(|stmt| stmt.any(&mut is_dear))
        && stmts.iter().map(size).sum::<usize>() <= MAX_SUNK
}
