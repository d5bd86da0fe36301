//! Rewrites the writes to targets, so that the elements of a row can be written by different threads.

use kenaz_ir::{Atom, Builder, Fold, Op, SegOp, Stmt, Tables, Type, Var, VarSet};

/// Turns each write of whole rows into a map of writes of their elements, unless its operator needs
/// the rows whole.
pub fn expand_row_writes(stmt: &mut Stmt, tables: &mut Tables) {
    expand(stmt, &mut VarSet::default(), tables);
}

fn expand(stmt: &mut Stmt, by_element: &mut VarSet, tables: &mut Tables) {
    if let Op::Write { handle, indices, values } = &stmt.op
        && by_element.contains(handle)
        && let Some(&size) = values.first().and_then(|&value| tables.shape(value).first())
        && values.iter().all(|&value| tables.shape(value) == tables.shape(values[0]))
    {
        let index = tables.var(Type::SIZE);
        let body = Builder::new(tables, stmt.origin).body(|b| {
            let values =
                values.iter().map(|row| b.index(row.array(), &[index.into()]).into()).collect();
            let indices = [&indices[..], &[index.into()]].concat();
            b.push(Vec::new(), Op::Write { handle: *handle, indices, values }, Vec::new());
            Vec::new()
        });
        stmt.op = Op::Seg(Box::new(SegOp::map(index, size, body)));
    }
    if let Op::Seg(seg) = &stmt.op {
        let is_scalar = |param: &Var| tables.shape(*param).is_empty();
        let plain = seg.targets.iter().filter(|target| {
            target
                .operator
                .as_ref()
                .is_none_or(|operator| operator.lambda.params.iter().all(is_scalar))
        });
        by_element.extend(plain.map(|target| target.handle));
    }
    for body in stmt.op.bodies_mut() {
        body.stmts.iter_mut().for_each(|stmt| expand(stmt, by_element, tables));
    }
}

/// Puts `outer` in front of the indices of each write to one of the operation's own targets.
pub fn write_within(seg: &mut SegOp, outer: &[Atom]) {
    let handles: Vec<Var> = seg.targets.iter().map(|target| target.handle).collect();
    let mut extend = |stmt: &mut Stmt| {
        if let Op::Write { handle, indices, .. } = &mut stmt.op
            && handles.contains(handle)
        {
            indices.splice(0..0, outer.iter().copied());
        }
    };
    seg.body.walk_mut(&mut extend);
    if let Fold::Scan { post, .. } = &mut seg.fold {
        post.body.walk_mut(&mut extend);
    }
}
