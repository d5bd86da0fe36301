//! Removes the arithmetic and loads that nothing uses, from code whose memory is planned.

use kenaz_ir::{Body, Memory, Op, Var};
use rustc_hash::FxHashSet;

pub fn remove_dead_code(body: &mut Body) {
    sweep(body, &mut FxHashSet::default());
}

fn sweep(body: &mut Body, used: &mut FxHashSet<Var>) {
    used.extend(body.results.iter().filter_map(|result| result.as_var()));
    body.stmts.reverse();
    body.stmts.retain_mut(|stmt| {
        let pure = matches!(stmt.op, Op::Atom(_) | Op::Prim(..) | Op::Memory(Memory::Load(..)));
        if pure && !used.contains(&stmt.results[0]) {
            return false;
        }
        stmt.op.for_each_operand(|atom| used.extend(atom.as_var()));
        stmt.op.bodies_mut().into_iter().for_each(|inner| sweep(inner, used));
        true
    });
    body.stmts.reverse();
}
