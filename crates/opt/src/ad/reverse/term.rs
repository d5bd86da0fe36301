//! A part of an array's adjoint, as a formula: `for each point of a space, adjoint[indices] += value`.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{
    Atom, Axis, Body, Builder, Op, Stmt, Substitution, Tables, Type, Var, VarSet, View,
};
use rustc_hash::FxHashMap;

use crate::ad::build::{for_each, read, sizes_of};

#[derive(Clone)]
pub(super) struct Term {
    /// Outermost first. No size depends on an axis.
    pub space: Vec<Axis>,
    /// What computes the indices and the value. They are copied wherever they are used.
    pub stmts: Vec<Stmt>,
    /// One for each dimension. They may be out of range where the value is zero.
    pub indices: Vec<Atom>,
    pub value: Atom,
}

impl Term {
    pub fn element(indices: &[Atom], value: Atom) -> Term {
        Term { space: Vec::new(), stmts: Vec::new(), indices: indices.to_vec(), value }
    }

    /// Adds a value to each element of an array of this shape.
    pub fn each(
        b: &mut Builder,
        shape: &[Atom],
        value: impl FnOnce(&mut Builder, &[Atom]) -> Atom,
    ) -> Term {
        let space: Vec<Axis> =
            shape.iter().map(|&size| Axis { index: b.tables.var(Type::SIZE), size }).collect();
        let indices: Vec<Atom> = space.iter().map(|axis| axis.index.into()).collect();
        let Body { stmts, results } = b.body(|b| vec![value(b, &indices)]);
        Term { space, stmts, indices, value: results[0] }
    }

    pub fn whole(b: &mut Builder, dense: Atom) -> Term {
        let ty = b.tables.type_of(dense);
        Term::each(b, ty.shape(), |b, indices| read(b, dense, indices))
    }

    /// From a term of a view, to one of its array.
    pub fn through(mut self, b: &mut Builder, view: &View) -> Term {
        let located = b.body(|b| {
            let mut located = view.start.clone();
            for (step, &index) in view.steps.iter().zip(&self.indices) {
                let distance = b.mul(index, step.stride);
                located[step.axis] = b.add(located[step.axis], distance);
            }
            located
        });
        self.stmts.extend(located.stmts);
        Term { indices: located.results, ..self }
    }

    /// The axis that is the first index, if it runs over exactly this many rows.
    pub fn row_axis(&self, rows: &[Atom]) -> Option<usize> {
        let is_row =
            |axis: &Axis| self.indices[0] == axis.index.into() && rows.contains(&axis.size);
        self.space.iter().position(is_row)
    }

    /// The first index, if it is the same at every point.
    pub fn only_row(&self) -> Option<Atom> {
        let row = self.indices[0];
        let binds = |var: Var| {
            self.space.iter().any(|axis| axis.index == var)
                || self.stmts.iter().any(|stmt| stmt.results.contains(&var))
        };
        (!row.as_var().is_some_and(binds)).then_some(row)
    }

    /// The term of one row, where the axis at this position, if any, has this value.
    pub fn row(mut self, axis: Option<usize>, index: Atom, tables: &mut Tables) -> Term {
        let mut renaming = Substitution::default();
        if let Some(axis) = axis {
            renaming.insert(self.space.remove(axis).index, index);
        }
        let Body { stmts, mut results } = renaming.copy_body(&self.body(), tables);
        let value = results.pop().expect("the value is last");
        Term { space: self.space, stmts, indices: results.split_off(1), value }
    }

    fn body(&self) -> Body {
        Body { stmts: self.stmts.clone(), results: [&self.indices[..], &[self.value]].concat() }
    }

    pub fn free_vars(&self, tables: &Tables) -> VarSet {
        let mut free = self.body().free_vars(tables);
        free.retain(|var| self.space.iter().all(|axis| axis.index != *var));
        free
    }

    /// The indices and the value at a point.
    pub fn at(&self, b: &mut Builder, point: &[Atom]) -> (Vec<Atom>, Atom) {
        let axes: Vec<Var> = self.space.iter().map(|axis| axis.index).collect();
        let mut body = Substitution::of(&axes, point).copy_body(&self.body(), b.tables);
        b.stmts.append(&mut body.stmts);
        let value = body.results.pop().expect("the value is last");
        (body.results, value)
    }

    /// For each index that is linear in the axes, its coefficients.
    pub fn coefficients(&self) -> Vec<Option<Vec<i64>>> {
        let count = self.space.len();
        let mut known: FxHashMap<Var, Option<Vec<i64>>> = FxHashMap::default();
        for (position, axis) in self.space.iter().enumerate() {
            known.insert(axis.index, Some((0..count).map(|at| (at == position).into()).collect()));
        }
        let of = |known: &FxHashMap<Var, Option<Vec<i64>>>, atom: Atom| {
            atom.as_var().and_then(|var| known.get(&var).cloned()).unwrap_or(Some(vec![0; count]))
        };
        for stmt in &self.stmts {
            let linear = || {
                let Op::Prim(op, PrimType::I64, args) = &stmt.op else { return None };
                let [left, right] = args[..] else { return None };
                let pairs = of(&known, left)?.into_iter().zip(of(&known, right)?);
                let combine = |(a, b): (i64, i64)| match op {
                    PrimOp::Add => a.checked_add(b),
                    PrimOp::Sub => a.checked_sub(b),
                    PrimOp::Mul if (a, b) == (0, 0) => Some(0),
                    PrimOp::Mul if b == 0 => a.checked_mul(right.as_i64()?),
                    PrimOp::Mul => b.checked_mul(left.as_i64()?),
                    _ => None,
                };
                pairs.map(combine).collect()
            };
            let linear: Option<Vec<i64>> = linear();
            known.extend(stmt.results.iter().map(|&result| (result, linear.clone())));
        }
        self.indices.iter().map(|&index| of(&known, index)).collect()
    }

    /// Whether each index is an axis of its own, which covers its dimension.
    pub fn covers(&self, shape: &[Atom]) -> bool {
        self.indices.iter().zip(shape).enumerate().all(|(at, (index, &size))| {
            !self.indices[..at].contains(index)
                && self.space.iter().any(|axis| *index == axis.index.into() && axis.size == size)
        })
    }

    pub fn write(&self, b: &mut Builder, handle: Var) {
        for_each(b, &sizes_of(&self.space), &mut |b, point| {
            let (indices, value) = self.at(b, point);
            b.push(Vec::new(), Op::Write { handle, indices, values: vec![value] }, Vec::new());
        });
    }
}
