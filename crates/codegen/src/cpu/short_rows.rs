//! Reduces a short row in scalar code, if vector code would have to gather. Most rows of a sparse matrix
//! are short, and starting a gather and combining its lanes would take longer than the row.

use kenaz_ir::{Fold, Memory, Op, SegOp, Stmt, VarSet};

use super::Cpu;
use crate::c::{Sequential, emit_open, text};

const SHORT_ROW: i64 = 32;
/// In statements. A second version of a longer body is not worth the C compiler's time.
const SHORT_BODY: usize = 40;

pub fn suits(seg: &SegOp) -> bool {
    let (mut loaded, mut gathers) = (VarSet::default(), false);
    for stmt in &seg.body.stmts {
        let mut follows_load = false;
        stmt.op.for_each_operand(|it| {
            follows_load |= it.as_var().is_some_and(|it| loaded.contains(&it))
        });
        let is_load = matches!(stmt.op, Op::Memory(Memory::Load(..)));
        gathers |= is_load && follows_load;
        loaded.extend(stmt.results.iter().filter(|_| is_load || follows_load));
    }
    gathers
        && matches!((&seg.fold, &seg.space[..]), (Fold::Reduce { .. }, [axis]) if axis.size.as_var().is_some())
        && seg.body.stmts.len() <= SHORT_BODY
        && seg.body.stmts.iter().all(|stmt| stmt.op.bodies().is_empty())
}

impl Cpu<'_> {
    /// `otherwise` prints the reduction for a longer row.
    pub(super) fn scalar_if_short(
        &mut self,
        stmt: &Stmt,
        seg: &SegOp,
        otherwise: impl FnOnce(&mut Self),
    ) {
        let (index, size) = (seg.last_axis().index, text::atom(seg.last_axis().size));
        let totals = self.accumulators(&seg.fold);
        emit_open!(self, "if ({size} < {SHORT_ROW})");
        emit_open!(self, "for (kz_i64 {index} = 0; {index} < {size}; {index}++)");
        self.iteration(seg, &totals);
        self.out.close();
        self.out.otherwise();
        otherwise(self);
        self.assign(&totals, &stmt.results.iter().map(ToString::to_string).collect::<Vec<_>>());
        self.out.close();
        self.define(&stmt.results, &totals);
    }
}
