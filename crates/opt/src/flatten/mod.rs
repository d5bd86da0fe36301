//! Turns nests of array combinators into kernels, for GPUs.
//!
//! A nest can give each index of its space a thread, which runs the rest in sequence, or a block of
//! threads. Or it is distributed over its statements, so that inner axes join the space. Where none
//! is sure to win, several versions are made, and thresholds choose at run time.

mod blocks;
mod choose;
mod distribute;
mod layout;
mod nest;
mod rows;
mod scalars;
mod sequential;
mod versions;

use kenaz_ir::{
    Body, Builder, Fold, Level, Op, Program, SegOp, Stmt, Substitution, Tables, Target, Type, Var,
};

use crate::edit::for_each_body;
pub(crate) use choose::is_small;
use nest::Nest;
pub(crate) use rows::expand_row_writes;
pub(crate) use sequential::loop_over_outer;
use sequential::sequentialise;
use versions::parallelise;

pub fn flatten(program: &mut Program) {
    for_each_body(program, |body, tables| {
        loop_over_outer(body, tables);
        flatten_stmts(&mut body.stmts, &Nest::default(), tables);
        scalars::keep_on_device(body, tables);
    });
}

/// `root` is the empty nest of the host, or of a block.
fn flatten_stmts(stmts: &mut Vec<Stmt>, root: &Nest, tables: &mut Tables) {
    for mut stmt in std::mem::take(stmts) {
        match &stmt.op {
            Op::Seg(_) if choose::is_spread(&stmt, root) => {
                stmts.extend(flatten_nest(stmt, root, tables));
                continue;
            }
            Op::Seg(_) => sequentialise(&mut stmt),
            _ => {
                let bodies = stmt.op.bodies_mut();
                bodies.into_iter().for_each(|body| flatten_stmts(&mut body.stmts, root, tables));
            }
        }
        stmts.push(stmt);
    }
}

fn flatten_nest(mut stmt: Stmt, root: &Nest, tables: &mut Tables) -> Vec<Stmt> {
    expand_row_writes(&mut stmt, tables);
    let Op::Seg(seg) = stmt.op else { unreachable!("a nest starts with a combinator") };
    let SegOp { space, targets, body, fold, .. } = *seg;
    let types = stmt.results.iter().map(|&result| tables.type_of(result)).collect();
    let mut b = Builder::new(tables, stmt.origin);
    b.attributes = stmt.attributes;
    let work = Work { nest: root.within(&space), targets, body, fold, types };
    for (result, value) in stmt.results.into_iter().zip(parallelise(&mut b, work)) {
        b.push(vec![result], Op::Atom(value.into()), stmt.certs.clone());
    }
    b.stmts
}

/// A segmented operation over a whole nest, whose body may use what the nest has bound.
#[derive(Clone)]
struct Work {
    nest: Nest,
    targets: Vec<Target>,
    body: Body,
    fold: Fold,
    /// Of its results, as for a `SegOp`. Their sizes are bound outside the nest.
    types: Vec<Type>,
}

impl Work {
    /// The nest, in which all that the body binds varies too.
    fn varying(&self) -> Nest {
        let mut nest = self.nest.clone();
        self.body.walk(&mut |stmt| {
            nest.let_vary(&stmt.results);
            stmt.op.binders().into_iter().for_each(|&var| nest.let_vary(&[var]));
        });
        nest
    }

    /// The operation, in which all that is bound is fresh.
    fn into_stmt(self, level: Level, b: &mut Builder) -> Stmt {
        let Work { nest, targets, mut body, mut fold, types } = self;
        nest.close(&mut body, b.tables);
        if let Fold::Scan { post, .. } = &mut fold {
            nest.close(&mut post.body, b.tables);
            *post = Substitution::default().copy_lambda(post, b.tables);
        }
        let seg = SegOp { level, space: nest.axes, targets, body, fold };
        b.bind_all(types, Op::Seg(Box::new(seg)));
        let original = b.stmts.pop().expect("it was just bound");
        Substitution::default().copy_stmt(&original, b.tables)
    }
}

/// One thread for each index of the nest.
fn kernel(b: &mut Builder, work: Work) -> Vec<Var> {
    let in_block = work.nest.in_block;
    let mut stmt = work.into_stmt(Level::Parallel, b);
    sequentialise(&mut stmt);
    if !in_block {
        layout::transpose_inputs(b, &mut stmt);
    }
    let results = stmt.results.clone();
    b.stmts.push(stmt);
    results
}
