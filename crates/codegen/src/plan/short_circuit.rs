//! Lets a map write straight into the slice that its result is about to update.
//!
//! The map may read the array too, but only the element that the same iteration replaces, or
//! elements that lie before the slice in some dimension. Anything less evident keeps its temporary.

use std::collections::BTreeMap;

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Fold, Op, SegOp, Stmt, Var, View};
use rustc_hash::FxHashMap;

use super::Planner;

/// How far after a map its update is looked for.
const REACH: usize = 64;

/// The sums and differences of `i64`s, by the variable that each defines.
#[derive(Default)]
pub struct Sums(FxHashMap<Var, [(i64, Atom); 2]>);

impl Sums {
    pub fn note(&mut self, stmt: &Stmt) {
        if let Op::Prim(op @ (PrimOp::Add | PrimOp::Sub), PrimType::I64, args) = &stmt.op {
            let sign = if *op == PrimOp::Add { 1 } else { -1 };
            self.0.insert(stmt.results[0], [(1, args[0]), (sign, args[1])]);
        }
    }

    /// The value of a signed sum, if its variables cancel.
    fn constant(&self, terms: &[(i64, Atom)]) -> Option<i64> {
        let (mut constant, mut vars, mut pending) = (0i64, BTreeMap::new(), terms.to_vec());
        for _ in 0..REACH {
            match pending.pop() {
                None => return vars.values().all(|&count| count == 0).then_some(constant),
                Some((sign, Atom::Const(value))) => {
                    constant = constant.checked_add(value.as_i64().checked_mul(sign)?)?;
                }
                Some((sign, Atom::Var(var))) => match self.0.get(&var) {
                    Some(parts) => pending.extend(parts.map(|(inner, atom)| (sign * inner, atom))),
                    None => *vars.entry(var).or_insert(0) += sign,
                },
            }
        }
        None
    }

    /// Whether, in this dimension, `index` is below all of a view whose strides are 1.
    fn precedes(&self, index: Atom, view: &View, axis: usize) -> bool {
        self.constant(&[(1, index), (-1, view.start[axis])]).is_some_and(|gap| gap < 0)
    }

    fn is_element(&self, indices: &[Atom], view: &View, position: &[Var]) -> bool {
        indices.iter().enumerate().all(|(axis, &index)| {
            let steps = view.steps.iter().zip(position).filter(|(step, _)| step.axis == axis);
            let mut terms = vec![(1, index), (-1, view.start[axis])];
            terms.extend(steps.map(|(_, &at)| (-1, at.into())));
            self.constant(&terms) == Some(0)
        })
    }
}

/// The indices of the element that an iteration yields, if that is a scalar made by nested maps.
fn position(seg: &SegOp, mapped: usize, planner: &Planner) -> Option<Vec<Var>> {
    let Fold::None = seg.fold else { return None };
    let mut indices: Vec<Var> = seg.space.iter().map(|axis| axis.index).collect();
    if let Some(row) = seg.body.results.get(mapped)?.as_var().filter(|&row| planner.is_array(row)) {
        let producer = seg.body.stmts.iter().find(|stmt| stmt.results.contains(&row))?;
        let Op::Seg(inner) = &producer.op else { return None };
        indices.extend(position(inner, producer.results.iter().position(|&r| r == row)?, planner)?);
    }
    Some(indices)
}

impl Planner<'_> {
    /// Wishes each result of the first statement into the slice that a later one writes it to.
    pub(super) fn short_circuit(&mut self, producer: &Stmt, later: &[Stmt], returned: &[Atom]) {
        let Op::Seg(seg) = &producer.op else { return };
        for (mapped, &result) in producer.results.iter().enumerate() {
            let writes =
                |stmt: &Stmt| matches!(stmt.op, Op::Update { value, .. } if value == result.into());
            let Some(at) = later.iter().take(REACH).position(writes) else { continue };
            let Op::Update { array, view, .. } = &later[at].op else { continue };
            let root = self.roots.root(*array);
            let Some(position) = position(seg, mapped, self) else { continue };
            producer.walk(&mut |stmt| self.sums.note(stmt));
            let mut others = later[..at].iter().chain(&later[at + 1..]);
            let is_safe = self.arrays.contains_key(&root)
                && view.steps.iter().all(|step| step.stride == 1.into())
                && view.steps.is_sorted_by(|a, b| a.axis < b.axis)
                && !returned.contains(&result.into())
                && !others.any(|stmt| stmt.free_vars(self.b.tables).contains(&result))
                && self.is_ready(view, producer, &later[..at])
                && self.leaves_alone(producer, root, view, Some(&position))
                && later[..at].iter().all(|stmt| self.leaves_alone(stmt, root, view, None));
            if is_safe {
                let place = self.view(root, view, self.shape(result));
                self.wishes.insert(result, place);
                self.written_early.insert(result);
            }
        }
    }

    /// Whether the slice is known, and has been checked, before the producer runs.
    fn is_ready(&self, view: &View, producer: &Stmt, between: &[Stmt]) -> bool {
        let binds = |stmt: &Stmt| stmt.results.iter().any(|&var| view.start.contains(&var.into()));
        let may_check = |stmt: &Stmt| matches!(stmt.op, Op::Assert(_) | Op::Call(..));
        !binds(producer)
            && !between.iter().any(|stmt| binds(stmt) || stmt.any(&mut |s| may_check(s)))
    }

    /// Whether a statement touches no element of the slice, but for a read of the one at `own`.
    fn leaves_alone(&self, stmt: &Stmt, root: Var, view: &View, own: Option<&[Var]>) -> bool {
        let home = self.arrays[&root].buffer;
        let is_apart = |var: Var| {
            // An array that is not planned yet is made by a statement that passes this test too.
            self.arrays.get(&self.roots.root(var)).is_none_or(|layout| {
                layout.buffer != home
                    && self.originals.contains(&layout.buffer)
                    && self.originals.contains(&home)
            })
        };
        let is_before = |indices: &[Atom], axis| self.sums.precedes(indices[axis], view, axis);
        !stmt.any(&mut |stmt| {
            let allowed = match &stmt.op {
                Op::Index(array, indices) if self.roots.root(*array) == root => {
                    (0..indices.len()).any(|axis| is_before(indices, axis))
                        || own.is_some_and(|own| self.sums.is_element(indices, view, own))
                }
                Op::Update { array, view: other, value } if self.roots.root(*array) == root => {
                    let is_fixed = |axis| other.steps.iter().all(|step| step.axis != axis);
                    (0..other.start.len())
                        .any(|axis| is_fixed(axis) && is_before(&other.start, axis))
                        && value.as_var().is_none_or(is_apart)
                }
                op => {
                    let mut apart = true;
                    let mut visit = |atom: Atom| apart &= atom.as_var().is_none_or(is_apart);
                    op.for_each_operand(&mut visit);
                    op.bodies().iter().flat_map(|body| &body.results).for_each(|&atom| visit(atom));
                    apart
                }
            };
            !allowed
        })
    }
}
