//! Adds a term to an array.
//!
//! An axis that is an index becomes a map, and one that no index depends on becomes a sum. Only what
//! is left, such as an index read from an array, becomes a histogram.

use kenaz_ir::{Atom, Axis, Builder, Op, Step, Type, Var, View};

use super::Term;
use super::factors::factorise;
use crate::ad::build::{
    add, add_to, addition, generate, read, scatter, sizes_of, sum, when, zeros,
};
use crate::edit::{needed_by, retain_flagged};

/// How an index moves: by one, up or down, with the axis at this position of the space.
type Motion = Option<(usize, i64)>;

impl Term {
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

    /// The sum of the value over the axes that are not given.
    fn sum_over_rest(&self, b: &mut Builder, given: &[(usize, Atom)]) -> Atom {
        let lookup =
            |axis: usize| given.iter().find(|(at, _)| *at == axis).map(|(_, index)| *index);
        let rest = (0..self.space.len()).filter(|&axis| lookup(axis).is_none());
        let rest: Vec<Axis> = rest.map(|axis| self.space[axis]).collect();
        let value_at = |b: &mut Builder, term: &Term, summed: &[Atom]| {
            let mut summed = summed.iter().copied();
            let point =
                (0..self.space.len()).filter_map(|axis| lookup(axis).or_else(|| summed.next()));
            term.at(b, &point.collect::<Vec<_>>()).1
        };
        let (ty, sizes) = (b.tables.type_of(self.value), sizes_of(&rest));
        let axes: Vec<Var> = rest.iter().map(|axis| axis.index).collect();
        let parts = factorise(b, self, &axes);
        let summed = parts.as_ref().map_or(self, |[varying, _]| varying);
        let total = sum(b, ty.element(), &sizes, &mut |b, point| value_at(b, summed, point));
        let Some([_, fixed]) = &parts else { return total };
        let first = vec![0.into(); sizes.len()];
        let exists = b.in_bounds(&first, &sizes);
        let factor = when(b, exists, |b| vec![value_at(b, fixed, &first)], |b| vec![zeros(b, &ty)]);
        b.mul(total, factor[0])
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
