//! Decides what each statement of a nest is to distribution, and whether distributing pays.

use kenaz_ir::{Atom, Body, Fold, Level, LoopForm, Op, Operator, SegOp, Stmt, Tables};

use super::Work;
use super::blocks::has_width;
use super::layout::walks_own_row;
use super::nest::Nest;
use crate::inspect::repeats;

/// An axis or an array of a constant size up to this is not worth threads of its own.
const SMALL: i64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The same at every index, and safe to run outside the nest.
    Invariant,
    /// Repeated wherever it is needed.
    Cheap,
    /// Run once by a thread, and stored.
    Sequential,
    /// Its own axes can join the nest's, or it holds such a statement.
    Parallel,
}

/// The parallelism inside a nest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inside {
    Nothing,
    /// Distributing it costs nothing.
    Flat,
    /// It can be distributed, at a price.
    Regular,
    /// Its sizes, or whether it is reached, differ between iterations.
    Irregular,
}

pub fn is_small(sizes: &[Atom]) -> bool {
    let count = sizes.iter().try_fold(1i64, |count, size| count.checked_mul(size.as_i64()?));
    count.is_some_and(|count| count <= SMALL)
}

pub fn role(stmt: &Stmt, nest: &Nest, tables: &Tables) -> Role {
    let invariant = || !stmt.free_vars(tables).iter().any(|&var| nest.varies(var));
    match &stmt.op {
        Op::Prim(..) | Op::Assert(_) | Op::Table(_) if invariant() => Role::Invariant,
        Op::Atom(atom) if tables.shape(*atom).is_empty() && invariant() => Role::Invariant,
        Op::Assert(assert) if assert.required => Role::Sequential,
        Op::Prim(..) | Op::Assert(_) | Op::Atom(_) | Op::Table(_) => Role::Cheap,
        Op::Index(..) | Op::View(..) | Op::Reshape(_) | Op::Copy(_) => Role::Cheap,
        _ if is_parallel(stmt, nest, tables) => Role::Parallel,
        _ => Role::Sequential,
    }
}

/// Each statement's role, and the nest as it is after them all.
fn roles(body: &Body, nest: &Nest, tables: &Tables) -> (Vec<Role>, Nest) {
    let mut nest = nest.clone();
    let roles = body.stmts.iter().map(|stmt| {
        let role = role(stmt, &nest, tables);
        if role != Role::Invariant {
            nest.let_vary(&stmt.results);
        }
        role
    });
    (roles.collect(), nest)
}

fn has_parallelism(body: &Body, nest: &Nest, tables: &Tables) -> bool {
    roles(body, nest, tables).0.contains(&Role::Parallel)
}

fn is_parallel(stmt: &Stmt, nest: &Nest, tables: &Tables) -> bool {
    let fixed = |vars: &[kenaz_ir::Var], nest: &Nest| {
        vars.iter().all(|&var| nest.has_fixed_shape(var, tables))
    };
    let mut inner = nest.clone();
    inner.let_vary(&stmt.results);
    if stmt.attributes.sequential || !fixed(&stmt.results, &inner) {
        return false;
    }
    match &stmt.op {
        Op::Seg(seg) => {
            let worthwhile = || {
                !is_small(&seg.sizes())
                    || has_parallelism(&seg.body, &nest.within(&seg.space), tables)
            };
            can_join(stmt, seg, nest, tables) && worthwhile()
        }
        Op::If(condition, yes, no) => {
            !nest.varies(*condition)
                && !writes_outward(stmt, tables)
                && (has_parallelism(yes, nest, tables) || has_parallelism(no, nest, tables))
        }
        Op::Loop(repeat) => {
            inner.let_vary(&repeat.params);
            matches!(repeat.form, LoopForm::For { bound, .. } if !nest.varies(bound))
                && fixed(&repeat.params, &inner)
                && !writes_outward(stmt, tables)
                && has_parallelism(&repeat.body, &inner, tables)
        }
        _ => false,
    }
}

fn writes_outward(stmt: &Stmt, tables: &Tables) -> bool {
    stmt.free_vars(tables).iter().any(|&var| tables.types[var] == kenaz_ir::Type::Accumulator)
}

fn can_join(stmt: &Stmt, seg: &SegOp, nest: &Nest, tables: &Tables) -> bool {
    let is_plain = |operator: &Operator| {
        let free = operator.lambda.body.free_vars(tables);
        let scalar = operator.lambda.params.iter().all(|&param| tables.shape(param).is_empty());
        let mut used =
            free.iter().map(|&var| Atom::from(var)).chain(operator.neutral.iter().copied());
        scalar && !used.any(|atom| nest.varies(atom))
    };
    let combiners = seg.targets.iter().filter_map(|target| target.operator.as_ref());
    seg.level == Level::Open
        && !seg.sizes().into_iter().any(|size| nest.varies(size))
        && seg.fold.operators().iter().chain(combiners).all(is_plain)
        && (matches!(seg.fold, Fold::None) || !writes_outward(stmt, tables))
}

/// Whether an operation that is inside no other gets threads. A block's threads each do a small sum
/// sooner than they could share it.
pub fn is_spread(stmt: &Stmt, root: &Nest) -> bool {
    let Op::Seg(seg) = &stmt.op else { return false };
    let is_small_sum = matches!(seg.fold, Fold::Reduce { .. })
        && is_small(&seg.sizes())
        && !seg.body.any(&mut repeats);
    seg.level == Level::Open && !stmt.attributes.sequential && !(root.in_block && is_small_sum)
}

fn gives_rows(body: &Body, tables: &Tables) -> bool {
    body.results.iter().any(|&result| !is_small(tables.shape(result)))
}

pub(super) fn inside(work: &Work, tables: &Tables) -> Inside {
    let body = &work.body;
    let (roles, after) = roles(body, &work.nest, tables);
    let with_role = |role| body.stmts.iter().zip(&roles).filter(move |p| *p.1 == role).map(|p| p.0);
    let parallel: Vec<&Stmt> = with_role(Role::Parallel).collect();
    let is_map = |stmt: &&Stmt| matches!(&stmt.op, Op::Seg(seg) if matches!(seg.fold, Fold::None));
    let only_checks = with_role(Role::Sequential).all(|stmt| matches!(stmt.op, Op::Assert(_)));
    let regular = body.results.iter().all(|&result| after.has_fixed_shape(result, tables));
    if !regular || parallel.is_empty() && !(only_checks && gives_rows(body, tables)) {
        return if has_width(body) { Inside::Irregular } else { Inside::Nothing };
    }
    let perfect = only_checks && parallel.len() <= 1 && parallel.iter().all(is_map);
    let costs_nothing = match &work.fold {
        Fold::None => perfect,
        // These store their elements anyway.
        Fold::Reduce { .. } => body.results.len() > work.fold.operand_count(),
        Fold::Scan { .. } | Fold::Concat(_) => true,
    };
    if costs_nothing { Inside::Flat } else { Inside::Regular }
}

/// Whether a loop changes a large array one element at a time.
pub fn has_recurrence(body: &Body, tables: &Tables) -> bool {
    body.any(&mut |stmt| {
        let Op::Loop(repeat) = &stmt.op else { return false };
        repeat.params.iter().any(|&param| !is_small(tables.shape(param)))
            && !repeat.body.any(&mut |stmt| matches!(stmt.op, Op::Seg(_)))
    })
}

/// The sizes of the inner axes along which one thread would read or write a row of its own.
///
/// Arrays that never leave a thread do not count. They are interleaved, and exist only for the threads
/// that are running, where distribution would store them for the whole nest.
pub(super) fn walked_rows(work: &Work, tables: &Tables) -> Vec<Atom> {
    // A sequential loop over a thread's arrays is best left with the maps that fill them.
    if has_recurrence(&work.body, tables) {
        return Vec::new();
    }
    let (mut whole, gives_rows) = (work.body.clone(), gives_rows(&work.body, tables));
    work.nest.close(&mut whole, tables);
    let mut rows = Vec::new();
    work.body.walk(&mut |stmt| {
        if let Op::Seg(seg) = &stmt.op {
            let writes = gives_rows && !seg.mapped().is_empty()
                || seg.body.any(&mut |s| matches!(s.op, Op::Write { .. }));
            if writes || walks_own_row(&whole, &work.nest.axes, seg.last_axis().index, tables) {
                rows.push(seg.last_axis().size);
            }
        }
    });
    let varying = work.varying();
    rows.retain(|&size| !varying.varies(size));
    rows.sort();
    rows.dedup();
    rows
}
