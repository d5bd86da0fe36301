//! Flattens nests whose inner sizes vary, and recursion, for GPUs.
//!
//! The iterations of a nest are a *batch*, and each statement is lifted to run for all of them at once.
//! An inner operation becomes a batch of its elements, a branch a batch for each side, and a call one
//! of a function that takes a batch. What comes out has no nested parallelism, and is fused again.

mod batch;
mod calls;
mod control;
mod delayed;
mod folds;
mod lifter;
mod ragged;
mod roles;
mod segmented;
mod transfer;
mod versions;

use kenaz_ir::{Body, Builder, Op, Program, Stmt, Substitution, Tables};

use crate::edit::{builder_at, define, for_each_body, guard};
use crate::flatten::{expand_row_writes, loop_over_outer};
use calls::Functions;
use lifter::Lifter;
use versions::Choice;

pub fn flatten_irregular(program: &mut Program) {
    let (mut functions, mut changed) = (Functions::of(program), false);
    for_each_body(program, |body, tables| {
        loop_over_outer(body, tables);
        changed |= flatten_body(body, &mut functions, tables);
    });
    program.functions.extend(functions.finish());
    changed |= crate::concat::expand_remaining(program, false);
    if changed {
        crate::inline(program);
        crate::simplify(program);
        crate::fuse(program);
    }
}

/// Says whether it flattened anything.
fn flatten_body(body: &mut Body, functions: &mut Functions, tables: &mut Tables) -> bool {
    let mut changed = false;
    for mut stmt in std::mem::take(&mut body.stmts) {
        if !matches!(stmt.op, Op::Seg(_)) {
            for inner in stmt.op.bodies_mut() {
                changed |= flatten_body(inner, functions, tables);
            }
        } else if let Some(choice) = versions::choose(&stmt, functions, tables) {
            let mut b = builder_at(&stmt, tables);
            let flat = flat_version(&mut b, &stmt, functions);
            if choice == Choice::AtRunTime {
                versions::branch(&mut b, stmt, flat);
            } else {
                b.stmts.extend(flat.stmts);
                define(&mut b, &stmt.results, &flat.results, &stmt.certs);
            }
            body.stmts.extend(b.stmts);
            changed = true;
            continue;
        }
        body.stmts.push(stmt);
    }
    changed
}

fn flat_version(b: &mut Builder, nest: &Stmt, functions: &mut Functions) -> Body {
    let mut copy = Substitution::default().copy_stmt(nest, b.tables);
    expand_row_writes(&mut copy, b.tables);
    let Op::Seg(seg) = copy.op else { unreachable!("a nest starts with a combinator") };
    let mut lifter = Lifter::new(b.tables, nest.origin, functions);
    let results = lifter.outermost(*seg, &copy.results);
    let mut body = Body { stmts: lifter.b.stmts, results };
    guard(&mut body.stmts, &nest.certs);
    body
}
