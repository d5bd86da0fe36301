//! Decides what each statement of a nest is to distribution, and whether distributing pays.

use kenaz_ir::{
    Atom, Body, Builder, Fold, Level, LoopForm, Op, Operator, SegOp, Stmt, Tables, VarSet,
};

use super::layout::walks_own_row;
use super::nest::Nest;
use super::{SHORT_ROW, Work};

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

pub enum Version {
    Threads,
    Distributed,
    /// Threads, if there are enough and the rows that each would walk are short.
    Either {
        rows: Vec<Atom>,
    },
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

pub(super) fn version(work: &Work, b: &Builder) -> Version {
    let (body, tables) = (&work.body, &*b.tables);
    let (roles, after) = roles(body, &work.nest, tables);
    let with_role = |role| body.stmts.iter().zip(&roles).filter(move |p| *p.1 == role).map(|p| p.0);
    let parallel: Vec<&Stmt> = with_role(Role::Parallel).collect();
    let is_map = |stmt: &&Stmt| matches!(&stmt.op, Op::Seg(seg) if matches!(seg.fold, Fold::None));
    let only_checks = with_role(Role::Sequential).all(|stmt| matches!(stmt.op, Op::Assert(_)));
    let gives_rows = body.results.iter().any(|&result| !is_small(tables.shape(result)));
    let regular = body.results.iter().all(|&result| after.has_fixed_shape(result, tables));
    if b.attributes.sequential_inner
        || !regular
        || parallel.is_empty() && !(only_checks && gives_rows)
    {
        return Version::Threads;
    }
    let perfect = only_checks && parallel.len() <= 1 && parallel.iter().all(is_map);
    let stores_anyway = match &work.fold {
        Fold::None => false,
        Fold::Reduce { .. } => body.results.len() > work.fold.operand_count(),
        Fold::Scan { .. } | Fold::Concat(_) => true,
    };
    if perfect && matches!(work.fold, Fold::None) || stores_anyway {
        return Version::Distributed;
    }
    // A sequential loop over a thread's arrays is best left with the maps that fill them.
    let mut rows = Vec::new();
    if !body.any(&mut |stmt| is_sequential_array_loop(stmt, tables)) {
        let mut bound = VarSet::default();
        body.walk(&mut |stmt| bound.extend(stmt.results.iter().chain(stmt.op.binders())));
        parallel.iter().for_each(|stmt| rows.extend(long_rows(stmt, work, gives_rows, tables)));
        rows.retain(|&size| {
            !work.nest.varies(size) && !size.as_var().is_some_and(|v| bound.contains(&v))
        });
    }
    if rows.iter().any(|size| size.as_i64().is_some_and(|size| size > SHORT_ROW)) {
        return Version::Distributed;
    }
    rows.sort();
    rows.dedup();
    Version::Either { rows }
}

fn is_sequential_array_loop(stmt: &Stmt, tables: &Tables) -> bool {
    let Op::Loop(repeat) = &stmt.op else { return false };
    repeat.params.iter().any(|&param| !is_small(tables.shape(param)))
        && !repeat.body.any(&mut |stmt| matches!(stmt.op, Op::Seg(_)))
}

/// The sizes of the inner axes along which one thread would read or write a row of its own.
///
/// Arrays that never leave a thread do not count. They are interleaved, and exist only for the threads
/// that are running, where distribution would store them for the whole nest.
fn long_rows(stmt: &Stmt, work: &Work, gives_rows: bool, tables: &Tables) -> Vec<Atom> {
    let mut whole = work.body.clone();
    work.nest.close(&mut whole, tables);
    let mut rows = Vec::new();
    stmt.walk(&mut |stmt| {
        if let Op::Seg(seg) = &stmt.op {
            let writes = gives_rows && !seg.mapped().is_empty()
                || seg.body.any(&mut |s| matches!(s.op, Op::Write { .. }));
            if writes || walks_own_row(&whole, &work.nest.axes, seg.last_axis().index, tables) {
                rows.push(seg.last_axis().size);
            }
        }
    });
    rows
}
