//! A part of an array's adjoint, as a formula: `for each point of a space, adjoint[indices] += value`.
//!
//! An axis that is an index becomes a map, and one that no index depends on becomes a sum. Only what
//! is left, such as an index read from an array, becomes a histogram.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{
    Atom, Axis, Body, Builder, Op, Step, Stmt, Substitution, Tables, Type, Var, VarSet, View,
};
use rustc_hash::FxHashMap;

use crate::ad::build::{
    add, add_to, addition, for_each, generate, read, scatter, sizes_of, sum, when, zeros,
};
use crate::edit::{needed_by, retain_flagged};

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

/// How an index moves: by one, up or down, with the axis at this position of the space.
type Motion = Option<(usize, i64)>;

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

    /// The motion of each index, if no two points that differ in a moving axis can collide.
    fn motions(&self) -> Option<Vec<Motion>> {
        let mut motions: Vec<Motion> = Vec::new();
        for coefficients in self.coefficients() {
            let mut moving = coefficients?.into_iter().enumerate().filter(|(_, step)| *step != 0);
            let motion = moving.next();
            let is_taken = |axis| motions.iter().flatten().any(|(other, _)| *other == axis);
            if moving.next().is_some()
                || motion.is_some_and(|(axis, step)| step.abs() != 1 || is_taken(axis))
            {
                return None;
            }
            motions.push(motion);
        }
        Some(motions)
    }

    /// Whether each index is an axis of its own, which covers its dimension.
    pub fn covers(&self, shape: &[Atom]) -> bool {
        self.indices.iter().zip(shape).enumerate().all(|(at, (index, &size))| {
            !self.indices[..at].contains(index)
                && self.space.iter().any(|axis| *index == axis.index.into() && axis.size == size)
        })
    }

    /// The sum of the value over the axes that are not given.
    fn sum_over_rest(&self, b: &mut Builder, given: &[(usize, Atom)]) -> Atom {
        let lookup =
            |axis: usize| given.iter().find(|(at, _)| *at == axis).map(|(_, index)| *index);
        let rest = (0..self.space.len()).filter(|&axis| lookup(axis).is_none());
        let sizes: Vec<Atom> = rest.map(|axis| self.space[axis].size).collect();
        sum(b, b.tables.element(self.value), &sizes, &mut |b, summed| {
            let mut summed = summed.iter().copied();
            let point =
                (0..self.space.len()).filter_map(|axis| lookup(axis).or_else(|| summed.next()));
            self.at(b, &point.collect::<Vec<_>>()).1
        })
    }

    pub fn total(&self, b: &mut Builder) -> Atom {
        self.sum_over_rest(b, &[])
    }

    /// The adjoint, or zeros of this type, with the term added.
    pub fn add_to(&self, b: &mut Builder, adjoint: Option<Atom>, ty: &Type) -> Atom {
        if self.covers(ty.shape()) {
            let position = |index: &Atom| self.space.iter().position(|a| *index == a.index.into());
            let axes: Vec<usize> = self.indices.iter().filter_map(position).collect();
            return generate(b, ty.shape(), &mut |b, indices| {
                let given: Vec<_> = axes.iter().copied().zip(indices.iter().copied()).collect();
                let value = self.sum_over_rest(b, &given);
                let old = adjoint.map(|adjoint| read(b, adjoint, indices));
                add_to(b, old, value)
            });
        }
        let adjoint = adjoint.unwrap_or_else(|| zeros(b, ty)).array();
        if self.space.is_empty() {
            let (indices, value) = self.at(b, &[]);
            return add_to_element(b, adjoint, &indices, value);
        }
        match self.motions() {
            Some(motions) => self.add_to_window(b, adjoint, &motions),
            None => {
                let operator = addition(b, ty.element());
                let write = &mut |b: &mut Builder, point: &[Atom]| {
                    let (indices, value) = self.at(b, point);
                    (indices, vec![value])
                };
                scatter(b, &[adjoint], Some(operator), &sizes_of(&self.space), write)[0].into()
            }
        }
    }

    /// The indices at the first point. They are linear, so computing them cannot fail.
    fn corner(&self, b: &mut Builder) -> Vec<Atom> {
        let mut stmts = self.stmts.clone();
        stmts.iter_mut().for_each(|stmt| stmt.certs.clear());
        let mut wanted = self.indices.iter().filter_map(|index| index.as_var()).collect();
        let needed = needed_by(&stmts, &mut wanted, b.tables);
        retain_flagged(&mut stmts, &needed);
        let indices = Term { stmts, value: 0.into(), ..self.clone() };
        indices.at(b, &vec![0.into(); self.space.len()]).0
    }

    /// Updates the part of the array that the term reaches.
    fn add_to_window(&self, b: &mut Builder, array: Var, motions: &[Motion]) -> Atom {
        let (ty, mut start) = (b.tables.type_of(array), self.corner(b));
        if motions.iter().all(Option::is_none) {
            let total = self.total(b);
            return add_to_element(b, array, &start, total);
        }
        let (mut steps, mut sizes, mut skipped, mut inside) = (vec![], vec![], vec![], true.into());
        for (dimension, (motion, &length)) in motions.iter().zip(ty.shape()).enumerate() {
            let corner = start[dimension];
            let reached = if let Some((axis, step)) = *motion {
                let (first, count) = clip(b, corner, step, self.space[axis].size, length);
                let moved = b.mul(first, step);
                start[dimension] = b.add(corner, moved);
                steps.push(Step { axis: dimension, stride: step.into() });
                sizes.push(count);
                skipped.push((axis, first));
                b.lt(0, count)
            } else {
                b.in_bounds(&[corner], &[length])
            };
            inside = b.and(inside, reached);
        }
        let view = View { start, steps };
        let update = |b: &mut Builder| {
            let old = b.bind(Type::new(ty.element(), sizes.clone()), Op::View(array, view.clone()));
            let value = generate(b, &sizes, &mut |b, indices| {
                let given = skipped.iter().zip(indices);
                let given: Vec<_> =
                    given.map(|(&(axis, first), &at)| (axis, b.add(first, at))).collect();
                let (value, old) = (self.sum_over_rest(b, &given), read(b, old, indices));
                add(b, old, value)
            });
            vec![b.bind(ty.clone(), Op::Update { array, view, value }).into()]
        };
        when(b, inside, update, |_| vec![array.into()])[0]
    }

    pub fn write(&self, b: &mut Builder, handle: Var) {
        for_each(b, &sizes_of(&self.space), &mut |b, point| {
            let (indices, value) = self.at(b, point);
            b.push(Vec::new(), Op::Write { handle, indices, values: vec![value] }, Vec::new());
        });
    }
}

/// The first `i` below `size` for which `corner + step * i` is below `length` and not negative, and
/// how many there are.
fn clip(b: &mut Builder, corner: Atom, step: i64, size: Atom, length: Atom) -> (Atom, Atom) {
    let (low, high) = if step > 0 {
        (b.sub(0, corner), b.sub(length, corner))
    } else {
        let high = b.add(corner, 1);
        (b.sub(high, length), high)
    };
    let (first, end) = (b.max(low, 0), b.min(high, size));
    let count = b.sub(end, first);
    (first, b.max(count, 0))
}

fn add_to_element(b: &mut Builder, array: Var, indices: &[Atom], value: Atom) -> Atom {
    let ty = b.tables.type_of(array);
    let inside = b.in_bounds(indices, ty.shape());
    let update = |b: &mut Builder| {
        let old = read(b, array, indices);
        let (view, value) = (View::row(indices, indices.len()), add(b, old, value));
        vec![b.bind(ty.clone(), Op::Update { array, view, value }).into()]
    };
    when(b, inside, update, |_| vec![array.into()])[0]
}
