//! Frees matrix products that are buried in the body of a larger operation, so that they can be tiled.
//!
//! Fusion leaves attention, or the layers of a network, as one row at a time, which streams a whole
//! matrix through the cache for each row. Such an operation becomes a loop over blocks of rows, and
//! within a block each product is a perfect nest of its own. Only a block's rows are ever stored.

mod blocks;
mod find;
mod split;
mod sums;

use std::collections::VecDeque;

use kenaz_ir::{Body, Op, Program, Tables};

use crate::edit::for_each_body;
use blocks::in_blocks;
use find::find_product;

/// Further in, the rows are too few to be worth it.
const MAX_DEPTH: usize = 1;

pub fn expose_products(program: &mut Program) {
    let mut changed = false;
    for_each_body(program, |body, tables| changed |= expose_within(body, 0, tables));
    if changed {
        crate::simplify(program);
    }
}

fn expose_within(body: &mut Body, depth: usize, tables: &mut Tables) -> bool {
    let mut changed = false;
    let mut later = VecDeque::from(std::mem::take(&mut body.stmts));
    while let Some(mut stmt) = later.pop_front() {
        if let Some(product) = find_product(&stmt, tables) {
            body.stmts.extend(in_blocks(stmt, product.columns, later.make_contiguous(), tables));
            changed = true;
            continue;
        }
        let depth = depth + usize::from(matches!(stmt.op, Op::Seg(_)));
        for inner in stmt.op.bodies_mut().into_iter().filter(|_| depth <= MAX_DEPTH) {
            changed |= expose_within(inner, depth, tables);
        }
        body.stmts.push(stmt);
    }
    changed
}
