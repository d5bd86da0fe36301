//! Decides, for a CPU, which operations are spread over threads.
//!
//! The outermost ones are. So are those directly inside them, for when the outer one is too short
//! to keep every thread busy.

use kenaz_ir::{Body, Level, Op, Program, Stmt, Tables};

use crate::edit::for_each_body;
use crate::inspect::{is_array, is_handle};
use crate::nests::join_nests;

const PARALLEL_LEVELS: usize = 2;

pub fn parallelise(program: &mut Program) {
    crate::concat::expand_remaining(program, true);
    for_each_body(program, |body, tables| {
        join_nests(body, tables);
        set_levels(body, PARALLEL_LEVELS, tables);
    });
}

/// `levels` is how many more parallel operations may nest here.
fn set_levels(body: &mut Body, levels: usize, tables: &Tables) {
    for stmt in &mut body.stmts {
        let attributes = stmt.attributes;
        let mut inner = if attributes.sequential { 0 } else { levels };
        let is_seg = matches!(stmt.op, Op::Seg(_));
        let parallel = is_seg && inner > 0 && can_be_parallel(stmt, tables);
        if let Op::Seg(seg) = &mut stmt.op {
            seg.level = if parallel { Level::Parallel } else { Level::Sequential };
            // An outermost operation that stays sequential leaves its place to those inside it.
            let takes_level = parallel || inner < PARALLEL_LEVELS;
            inner = if attributes.sequential_inner {
                0
            } else {
                inner.saturating_sub(takes_level.into())
            };
        }
        for (position, body) in stmt.op.bodies_mut().into_iter().enumerate() {
            // All the bodies of a combinator but the first belong to its fold and its targets.
            set_levels(body, if is_seg && position > 0 { 0 } else { inner }, tables);
        }
    }
}

fn can_be_parallel(stmt: &Stmt, tables: &Tables) -> bool {
    let Op::Seg(seg) = &stmt.op else { return false };
    let operators = seg.targets.iter().flat_map(|target| &target.operator);
    let combines_arrays = operators.flat_map(|op| &op.neutral).any(|&ne| is_array(ne, tables));
    let writes_outside = stmt.free_vars(tables).iter().any(|&var| is_handle(var, tables));
    !(stmt.attributes.sequential_outer || combines_arrays || writes_outside)
}
