//! Decides how each statement of a batch is run.

use kenaz_ir::{Fold, Op, SegOp, Stmt, Tables, Target};

use super::batch::Batch;
use super::calls::Functions;
use crate::flatten::is_small;
use crate::inspect::{is_array, is_handle, repeats, size_of};

/// The most statements that are repeated for a value, in place of storing it.
pub const LIGHT: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The same in every iteration, so the host runs it.
    Invariant,
    /// Repeated wherever it is needed.
    Cheap,
    /// Run once, by its iteration's thread.
    Thread,
    /// Its own work is spread over threads.
    Spread,
}

pub fn role(stmt: &Stmt, batch: &Batch, functions: &Functions, tables: &Tables) -> Role {
    let free = stmt.free_vars(tables);
    let writes = free.iter().any(|&var| is_handle(var, tables));
    // The host would have to wait for an element.
    if !writes && !matches!(stmt.op, Op::Index(..)) && !free.iter().any(|&var| batch.varies(var)) {
        return Role::Invariant;
    }
    let is_wide = || functions.has_width(stmt, tables);
    let gives_bulk = stmt.results.iter().any(|&result| !is_small(tables.shape(result)));
    let spread = match &stmt.op {
        Op::Assert(assert) if assert.required => false,
        Op::Prim(..) | Op::Assert(_) | Op::Index(..) | Op::Table(_) => return Role::Cheap,
        Op::Atom(_) | Op::Opaque(_) | Op::View(..) | Op::Reshape(_) | Op::Copy(_) => {
            return Role::Cheap;
        }
        Op::If(..) if !writes && is_light(stmt, tables) => return Role::Cheap,
        Op::If(..) => gives_bulk || is_wide(),
        Op::Seg(seg) => {
            (gives_bulk || is_wide() || matches!(seg.fold, Fold::Concat(_)))
                && seg.targets.iter().all(|target| is_plain(target, seg, batch, tables))
        }
        Op::Literal(rows) => rows.iter().any(|&row| !is_small(tables.shape(row))),
        Op::Update { .. } | Op::Scratch => gives_bulk,
        Op::Loop(_) => is_wide(),
        Op::Call(..) => !writes && is_wide(),
        _ => false,
    };
    let declined = stmt.attributes.sequential && !functions.is_called_by(stmt);
    if spread && !declined { Role::Spread } else { Role::Thread }
}

fn is_light(stmt: &Stmt, tables: &Tables) -> bool {
    let mut is_dear = |stmt: &Stmt| {
        repeats(stmt)
            || matches!(&stmt.op, Op::Assert(assert) if assert.required)
            || stmt.results.iter().any(|&result| is_array(result, tables))
    };
    !stmt.any(&mut is_dear) && stmt.op.bodies().into_iter().map(size_of).sum::<usize>() <= LIGHT
}

/// Whether the targets of all iterations can be one flat target.
fn is_plain(target: &Target, seg: &SegOp, batch: &Batch, tables: &Tables) -> bool {
    let inner_shape = |array| &tables.shape(array)[1..];
    let alike = target.arrays.iter().all(|&it| inner_shape(it) == inner_shape(target.arrays[0]));
    let same_operator = target.operator.as_ref().is_none_or(|operator| {
        let free = operator.lambda.body.free_vars(tables);
        operator.neutral.iter().all(|&it| !batch.varies(it) && !is_array(it, tables))
            && !free.iter().any(|&var| batch.varies(var))
    });
    let mut writes_rows = |stmt: &Stmt| match &stmt.op {
        Op::Write { handle, values, .. } if *handle == target.handle => {
            values.iter().any(|&value| is_array(value, tables))
        }
        _ => false,
    };
    let post = if let Fold::Scan { post, .. } = &seg.fold { Some(&post.body) } else { None };
    alike && same_operator && ![&seg.body].into_iter().chain(post).any(|b| b.any(&mut writes_rows))
}
