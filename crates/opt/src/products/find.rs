//! Recognises a product: a reduction, two combinators deep, of a row with a column that all rows share.

use kenaz_ir::{Atom, Body, Fold, Op, SegOp, Stmt, Tables, Var, VarSet};

use crate::edit::needed_by;
use crate::inspect::{is_array, is_handle, repeats, size_of};
use crate::nests::is_perfect_nest;

/// A constant size below this leaves nothing to tile.
const SMALLEST: i64 = 8;
const LONGEST_REDUCTION: usize = 40;
/// Finding and splitting walk the whole operation for each product.
const LONGEST_OPERATION: usize = 2000;

pub(super) struct Product {
    /// The position, in the operation's body, of the combinator over the columns.
    pub position: usize,
    pub columns: Atom,
    /// The position of the reduction in that combinator's body.
    pub reduction: usize,
    /// Flags the statements there that give the reduction, itself included.
    pub element: Vec<bool>,
    /// Flags the statements of the operation's body that must run before the product.
    pub before: Vec<bool>,
}

fn is_worthwhile(size: Atom) -> bool {
    size.as_i64().is_none_or(|size| size >= SMALLEST)
}

/// The variables of the body, at any depth, that depend on the index.
fn varying(body: &Body, index: Var, tables: &Tables) -> VarSet {
    let mut varying = VarSet::from_iter([index]);
    body.walk(&mut |stmt| {
        if stmt.free_vars(tables).iter().any(|var| varying.contains(var)) {
            varying.extend(&stmt.results);
        }
    });
    varying
}

/// The first product that is not a perfect nest already.
pub(super) fn find_product(stmt: &Stmt, tables: &Tables) -> Option<Product> {
    let Op::Seg(outer) = &stmt.op else { return None };
    let attributes = stmt.attributes;
    let mut holds_nest = outer.body.stmts.iter().flat_map(|inner| inner.op.bodies());
    if !holds_nest.any(|body| body.any(&mut repeats))
        || attributes.sequential_outer
        || attributes.sequential_inner
        || matches!(outer.fold, Fold::Scan { .. })
        || !is_worthwhile(outer.last_axis().size)
        || size_of(&outer.body) > LONGEST_OPERATION
        || outer.body.any(&mut |stmt| matches!(stmt.op, Op::Trace(..) | Op::Call(..)))
        || stmt.free_vars(tables).iter().any(|&var| is_handle(var, tables))
        || outer.targets.is_empty() && is_perfect_nest(stmt, tables)
    {
        return None;
    }
    let by_row = varying(&outer.body, outer.last_axis().index, tables);
    (0..outer.body.stmts.len()).find_map(|position| product_at(outer, position, &by_row, tables))
}

fn product_at(outer: &SegOp, position: usize, by_row: &VarSet, tables: &Tables) -> Option<Product> {
    let (earlier, holder) = (&outer.body.stmts[..position], &outer.body.stmts[position]);
    let Op::Seg(inner) = &holder.op else { return None };
    let is_local = |size: &Atom| {
        size.as_var().is_some_and(|var| {
            by_row.contains(&var) || earlier.iter().any(|stmt| stmt.results.contains(&var))
        })
    };
    let columns = inner.last_axis().size;
    // Columns that are only folded are not stored today, and would have to be.
    let only_folds = inner.mapped().is_empty() && inner.fold.operand_count() > 0;
    if only_folds || is_local(&columns) || !is_worthwhile(columns) {
        return None;
    }
    let by_column = varying(&inner.body, inner.last_axis().index, tables);
    let reduction =
        inner.body.stmts.iter().position(|stmt| is_product(stmt, by_row, &by_column, tables))?;
    let mut wanted: VarSet = inner.body.stmts[reduction].results.iter().copied().collect();
    let element = needed_by(&inner.body.stmts, &mut wanted, tables);
    let mut repeated = inner.body.stmts[..reduction].iter().zip(&element);
    if repeated.any(|(stmt, &needed)| needed && stmt.any(&mut repeats) || is_required(stmt)) {
        return None;
    }
    wanted.extend(&holder.certs);
    wanted.extend(earlier.iter().filter(|stmt| is_required(stmt)).flat_map(|stmt| &stmt.results));
    let before = needed_by(earlier, &mut wanted, tables);
    let stored = earlier.iter().zip(&before).filter(|(_, before)| **before);
    let mut sizes = stored.flat_map(|(stmt, _)| &stmt.results).flat_map(|&var| tables.shape(var));
    (!sizes.any(is_local)).then_some(Product { position, columns, reduction, element, before })
}

/// Later statements may count on such a check without naming its certificate.
pub(super) fn is_required(stmt: &Stmt) -> bool {
    matches!(&stmt.op, Op::Assert(assert) if assert.required)
}

fn is_product(stmt: &Stmt, by_row: &VarSet, by_column: &VarSet, tables: &Tables) -> bool {
    let Op::Seg(seg) = &stmt.op else { return false };
    let varies = |var: Var| by_row.contains(&var) || by_column.contains(&var);
    let reads = |wanted: &VarSet, unwanted: &VarSet| {
        seg.body.stmts.iter().any(|stmt| {
            matches!(stmt.op, Op::Index(..))
                && wanted.contains(&stmt.results[0])
                && !unwanted.contains(&stmt.results[0])
        })
    };
    matches!(seg.fold, Fold::Reduce { .. })
        && stmt.results.iter().all(|&result| !is_array(result, tables))
        && !seg.last_axis().size.as_var().is_some_and(varies)
        && size_of(&seg.body) <= LONGEST_REDUCTION
        && !seg.body.any(&mut |stmt| repeats(stmt) || matches!(stmt.op, Op::Write { .. }))
        && reads(by_row, by_column)
        && reads(by_column, by_row)
}
