//! Takes parallelism away from operations.

use kenaz_ir::{Body, Builder, Fold, Level, Loop, LoopForm, Op, SegOp, Stmt, Tables, Var};

use crate::array_folds::set_row;
use crate::edit::{atoms, blank, builder_at};

/// Whatever in the statement has no level yet runs on the thread that reaches it.
pub fn sequentialise(stmt: &mut Stmt) {
    if let Op::Seg(seg) = &mut stmt.op
        && seg.level == Level::Open
    {
        seg.level = Level::Sequential;
    }
    let bodies = stmt.op.bodies_mut().into_iter();
    bodies.for_each(|body| body.stmts.iter_mut().for_each(sequentialise));
}

/// Carries out `#[sequential_outer]`. An operation with targets keeps its threads if there are others
/// inside it, since they could not write from a loop.
pub fn loop_over_outer(body: &mut Body, tables: &mut Tables) {
    for mut stmt in std::mem::take(&mut body.stmts) {
        stmt.op.bodies_mut().into_iter().for_each(|inner| loop_over_outer(inner, tables));
        if let Op::Seg(seg) = &stmt.op
            && stmt.attributes.sequential_outer
        {
            if !seg.body.any(&mut |inner| matches!(inner.op, Op::Seg(_))) {
                stmt.attributes.sequential = true;
            } else if seg.targets.is_empty() {
                let mut b = builder_at(&stmt, tables);
                stmt.op = Op::Loop(Box::new(as_loop(&mut b, seg, &stmt.results)));
                body.stmts.extend(b.stmts);
            }
        }
        body.stmts.push(stmt);
    }
}

fn as_loop(b: &mut Builder, seg: &SegOp, results: &[Var]) -> Loop {
    let params: Vec<Var> = results.iter().map(|&var| b.tables.var(b.tables.type_of(var))).collect();
    let (totals, outputs) = params.split_at(seg.total_count());
    let mut init = seg.fold.neutral();
    init.extend(outputs.iter().map(|&output| blank(b, b.tables.type_of(output))));
    let axis = seg.last_axis();
    let body = b.body(|b| {
        b.stmts.extend(seg.body.stmts.iter().cloned());
        let (operands, others) = seg.body.results.split_at(totals.len());
        let mut next = b.combine(seg.fold.operators(), &atoms(totals), operands);
        let rows = match &seg.fold {
            Fold::Scan { post, .. } => b.apply(post, &[&next, others].concat()),
            _ => others.to_vec(),
        };
        let stored = outputs.iter().zip(rows);
        next.extend(stored.map(|(&array, row)| set_row(b, array, axis.index.into(), row)));
        next
    });
    Loop { params, init, form: LoopForm::For { counter: axis.index, bound: axis.size }, body }
}
