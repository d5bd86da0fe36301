//! Turns nests of array combinators into flat kernels, for GPUs.
//!
//! A nest either gives one thread to each index of its space, which runs the rest in sequence, or is
//! distributed over its statements so that inner axes join the space. Where neither is sure to win,
//! both versions are made, and the sizes choose at run time.

mod choose;
mod distribute;
mod layout;
mod nest;
mod rows;

use kenaz_ir::{
    Atom, Body, Builder, Fold, Level, Op, Program, SegOp, Stmt, Tables, Target, Type, Var,
};

use choose::Version;
use nest::Nest;

/// With this many threads, a GPU needs no more parallelism.
const ENOUGH_THREADS: i64 = 1 << 15;
/// A thread can walk along a row of this length without wasting much of what it fetches.
const SHORT_ROW: i64 = 32;

pub fn flatten(program: &mut Program) {
    let tables = &mut program.tables;
    flatten_stmts(&mut program.constants, tables);
    for function in program.functions.values_mut() {
        flatten_stmts(&mut function.body.stmts, tables);
    }
}

fn flatten_stmts(stmts: &mut Vec<Stmt>, tables: &mut Tables) {
    for mut stmt in std::mem::take(stmts) {
        match &stmt.op {
            Op::Seg(seg) if seg.level == Level::Open && !stmt.attributes.sequential => {
                stmts.extend(flatten_nest(stmt, tables));
                continue;
            }
            Op::Seg(_) => sequentialise(&mut stmt),
            _ => {
                let bodies = stmt.op.bodies_mut();
                bodies.into_iter().for_each(|body| flatten_stmts(&mut body.stmts, tables));
            }
        }
        stmts.push(stmt);
    }
}

fn flatten_nest(mut stmt: Stmt, tables: &mut Tables) -> Vec<Stmt> {
    rows::expand_row_writes(&mut stmt, tables);
    let Op::Seg(seg) = stmt.op else { unreachable!("a nest starts with a combinator") };
    let SegOp { space, targets, body, fold, .. } = *seg;
    let types = stmt.results.iter().map(|&result| tables.type_of(result)).collect();
    let mut b = Builder::new(tables, stmt.origin);
    b.attributes = stmt.attributes;
    let work = Work { nest: Nest::default().within(&space), targets, body, fold, types };
    for (result, value) in stmt.results.into_iter().zip(parallelise(&mut b, work)) {
        b.push(vec![result], Op::Atom(value.into()), stmt.certs.clone());
    }
    b.stmts
}

fn sequentialise(stmt: &mut Stmt) {
    if let Op::Seg(seg) = &mut stmt.op
        && seg.level == Level::Open
    {
        seg.level = Level::Sequential;
    }
    let bodies = stmt.op.bodies_mut().into_iter();
    bodies.for_each(|body| body.stmts.iter_mut().for_each(sequentialise));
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

fn parallelise(b: &mut Builder, work: Work) -> Vec<Var> {
    let rows = match choose::version(&work, b) {
        Version::Threads => return kernel(b, work),
        Version::Distributed => None,
        Version::Either { rows } => Some(rows),
    };
    // The kernel is a copy, so it is made first: distribution moves statements out as they are.
    let atoms = |vars: Vec<Var>| vars.into_iter().map(Atom::from).collect();
    let threads = b.body(|b| atoms(kernel(b, work.clone())));
    let (types, sizes, mut possible) = (work.types.clone(), work.nest.sizes(), true);
    let distributed = b.body(|b| {
        let results = distribute::distribute(b, work);
        possible = results.is_some();
        atoms(results.unwrap_or_default())
    });
    let only = match rows {
        _ if !possible => threads,
        None => distributed,
        Some(rows) => {
            let width = b.product(&sizes);
            let condition = rows.into_iter().fold(b.le(ENOUGH_THREADS, width), |all, row| {
                let short = b.le(row, SHORT_ROW);
                b.and(all, short)
            });
            match condition.as_const() {
                Some(known) if known == true.into() => threads,
                Some(_) => distributed,
                None => {
                    return b
                        .bind_all(types, Op::If(condition, threads.into(), distributed.into()));
                }
            }
        }
    };
    b.stmts.extend(only.stmts);
    only.results.into_iter().map(Atom::array).collect()
}

/// One thread for each index of the nest. All that it binds is fresh.
fn kernel(b: &mut Builder, work: Work) -> Vec<Var> {
    let Work { nest, targets, mut body, mut fold, types } = work;
    nest.close(&mut body, b.tables);
    if let Fold::Scan { post, .. } = &mut fold {
        nest.close(&mut post.body, b.tables);
        *post = kenaz_ir::Substitution::default().copy_lambda(post, b.tables);
    }
    let seg = SegOp { level: Level::Parallel, space: nest.axes, targets, body, fold };
    b.bind_all(types, Op::Seg(Box::new(seg)));
    let original = b.stmts.pop().expect("it was just bound");
    let mut stmt = kenaz_ir::Substitution::default().copy_stmt(&original, b.tables);
    sequentialise(&mut stmt);
    layout::transpose_inputs(b, &mut stmt);
    let results = stmt.results.clone();
    b.stmts.push(stmt);
    results
}
