//! The version of a nest that gives each iteration a block of threads.
//!
//! All that is bound outside the inner operations is the same for the whole block. So any loop or
//! branch may hold them, and their sizes may differ between iterations.

use kenaz_ir::{Atom, Body, Builder, Fold, Level, Op, Stmt, Tables, Var};

use super::choose::is_small;
use super::nest::Nest;
use super::{Work, flatten_stmts};

/// Stands in for a size that differs between iterations.
const TYPICAL_SIZE: i64 = 64;

pub(super) fn blocks(b: &mut Builder, work: Work) -> Vec<Var> {
    let mut stmt = work.into_stmt(Level::Blocks, b);
    if let Op::Seg(seg) = &mut stmt.op {
        flatten_stmts(&mut seg.body.stmts, &Nest::of_block(), b.tables);
    }
    let results = stmt.results.clone();
    b.stmts.push(stmt);
    results
}

/// Whether the nest is a map whose targets a block's threads can write side by side.
pub(super) fn is_possible(work: &Work, tables: &Tables) -> bool {
    let operators = work.targets.iter().flat_map(|target| &target.operator);
    let mut params = operators.flat_map(|operator| &operator.lambda.params);
    matches!(work.fold, Fold::None) && params.all(|&param| tables.shape(param).is_empty())
}

/// Whether an iteration has work for many threads.
pub fn has_width(body: &Body) -> bool {
    body.any(&mut |stmt| {
        matches!(&stmt.op, Op::Seg(seg) if !stmt.attributes.sequential && !is_small(&seg.sizes()))
    })
}

/// The most threads that one iteration could keep busy.
pub(super) fn inner_parallelism(b: &mut Builder, work: &Work) -> Atom {
    let varying = work.varying();
    let known = |size: Atom| if varying.varies(size) { TYPICAL_SIZE.into() } else { size };
    let mut spaces = Vec::new();
    deepest_spaces(&work.body.stmts, &[], &mut spaces);
    let mut spaces: Vec<Vec<Atom>> =
        spaces.into_iter().map(|space| space.into_iter().map(known).collect()).collect();
    spaces.sort();
    spaces.dedup();
    spaces.iter().fold(1.into(), |most, space| {
        let size = b.product(space);
        b.max(most, size)
    })
}

/// For each innermost operation, its sizes and those of the operations around it.
fn deepest_spaces(stmts: &[Stmt], around: &[Atom], found: &mut Vec<Vec<Atom>>) {
    for stmt in stmts.iter().filter(|stmt| !stmt.attributes.sequential) {
        if let Op::Seg(seg) = &stmt.op {
            let (space, before) = ([around, &seg.sizes()].concat(), found.len());
            deepest_spaces(&seg.body.stmts, &space, found);
            found.extend((found.len() == before).then_some(space));
        } else {
            stmt.op.bodies().iter().for_each(|body| deepest_spaces(&body.stmts, around, found));
        }
    }
}
