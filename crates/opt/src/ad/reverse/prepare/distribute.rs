//! Splits a map so that each reduction inside it is in a nest of its own, whose result is stored.
//!
//! The reverse sweep then reads those results and does not compute them again. Fusion removes the
//! ones that it never reads.

use kenaz_ir::{Atom, Body, Builder, Fold, Op, SegOp, Stmt, Substitution, Tables, Var, VarSet};

use crate::ad::build::read;
use crate::ad::reverse::is_regular;
use crate::edit::{builder_at, define, needed_by, retain_flagged};

/// The maps that replace this one, unless it is best left whole.
pub(super) fn distribute(stmt: &Stmt, tables: &mut Tables) -> Option<Vec<Stmt>> {
    let Op::Seg(seg) = &stmt.op else { return None };
    let stmts = &seg.body.stmts;
    let last = stmts.iter().rposition(reduces)?;
    let is_perfect = last + 1 == stmts.len() && !stmts[..last].iter().any(reduces);
    let is_map = matches!(seg.fold, Fold::None) && seg.targets.is_empty();
    if is_perfect || !is_map || !can_split(seg, tables) {
        return None;
    }
    let mut b = builder_at(stmt, tables);
    // The body so far, which reads the results of its reductions from their arrays.
    let mut light = Vec::new();
    for (position, inner) in stmts.iter().enumerate() {
        light.push(inner.clone());
        if reduces(inner) || is_shared_epilogue(seg, position, b.tables) {
            let rows: Vec<Atom> = inner.results.iter().map(|&result| result.into()).collect();
            let types = rows.iter().map(|&row| b.tables.type_of(row).lift(&seg.sizes()));
            let types: Vec<_> = types.collect();
            let arrays: Vec<Var> = types.into_iter().map(|ty| b.tables.var(ty)).collect();
            push_part(&mut b, stmt, seg, &light, &rows, arrays.clone());
            light.pop();
            let reads = b.body(|b| {
                let index = seg.last_axis().index.into();
                let rows: Vec<Atom> =
                    arrays.iter().map(|&array| read(b, array, &[index])).collect();
                define(b, &inner.results, &rows, &[]);
                Vec::new()
            });
            light.extend(reads.stmts);
        }
    }
    push_part(&mut b, stmt, seg, &light, &seg.body.results, stmt.results.clone());
    Some(b.stmts)
}

/// Whether the statement maps over an array of totals, for several readers or for a product. Stored
/// too, it gets one adjoint, and is not computed again for the product's.
fn is_shared_epilogue(seg: &SegOp, position: usize, tables: &Tables) -> bool {
    let (before, [stmt, after @ ..]) = seg.body.stmts.split_at(position) else { return false };
    let (Op::Seg(_), &[array]) = (&stmt.op, &stmt.results[..]) else { return false };
    let free = stmt.free_vars(tables);
    let totals = before.iter().filter(|stmt| reduces(stmt)).flat_map(|stmt| &stmt.results);
    let mut totals = totals.filter(|&&total| tables.shape(total) == tables.shape(array));
    let readers: Vec<&Stmt> =
        after.iter().filter(|stmt| stmt.free_vars(tables).contains(&array)).collect();
    let is_product =
        |stmt: &&Stmt| stmt.op.bodies().iter().any(|body| body.stmts.iter().any(reduces));
    let feeds_product = readers.iter().any(is_product);
    totals.any(|total| feeds_product || readers.len() > 1 && free.contains(total))
}

/// Whether it is a reduction, or a nest of maps around one.
fn reduces(stmt: &Stmt) -> bool {
    let Op::Seg(seg) = &stmt.op else { return false };
    match seg.fold {
        Fold::Reduce { .. } => true,
        Fold::None => seg.body.stmts.iter().any(reduces),
        Fold::Scan { .. } | Fold::Concat(_) => false,
    }
}

/// Whether the reductions' results can be stored, and all else can be repeated at little cost.
fn can_split(seg: &SegOp, tables: &Tables) -> bool {
    let mut locals: VarSet =
        seg.body.stmts.iter().flat_map(|stmt| &stmt.results).copied().collect();
    locals.insert(seg.last_axis().index);
    let regular = |&var: &Var| is_regular(var, |size| locals.contains(&size), tables);
    let mut has_effect = |stmt: &Stmt| matches!(stmt.op, Op::Write { .. } | Op::Trace(..));
    let mut is_dear = |stmt: &Stmt| matches!(stmt.op, Op::Loop(_) | Op::Call(..)) || reduces(stmt);
    !seg.body.any(&mut has_effect)
        && seg.body.stmts.iter().all(|stmt| match reduces(stmt) {
            true => stmt.results.iter().all(regular),
            false => !stmt.any(&mut is_dear),
        })
}

/// A map of what the rows need of these statements, and of the checks that must be made.
fn push_part(
    b: &mut Builder,
    whole: &Stmt,
    seg: &SegOp,
    stmts: &[Stmt],
    rows: &[Atom],
    results: Vec<Var>,
) {
    let is_required = |stmt: &Stmt| matches!(&stmt.op, Op::Assert(assert) if assert.required);
    let checks = stmts.iter().filter(|stmt| is_required(stmt)).flat_map(|stmt| &stmt.results);
    let mut wanted: VarSet =
        rows.iter().filter_map(|row| row.as_var()).chain(checks.copied()).collect();
    let mut stmts = stmts.to_vec();
    let needed = needed_by(&stmts, &mut wanted, b.tables);
    retain_flagged(&mut stmts, &needed);
    let mut renaming = Substitution::default();
    let index = renaming.rebind(seg.last_axis().index, b.tables);
    let body = renaming.copy_body(&Body { stmts, results: rows.to_vec() }, b.tables);
    let map = SegOp::map(index, seg.last_axis().size, body);
    b.push(results, Op::Seg(Box::new(map)), whole.certs.clone());
}
