//! Scans along the last axis, in every form.

use kenaz_ir::{Atom, Fold, Op, Operator, SegOp, Type};

use super::control::choose;
use super::layout::{crop, reverse};
use super::maps::{flat_map, generate, map, map_lanes};
use super::monoid::{Monoid, binary};
use super::scalar::{add, eq, or, sub};
use super::segments::Segments;
use super::tensor::Tensor;
use super::trace::{self, bind_all, types_of, var};

/// The total, and the inclusive scan, of the operands at each index below `size`.
pub fn running(
    operator: Operator,
    size: Atom,
    operand: impl FnOnce(Atom) -> Vec<Atom>,
) -> (Vec<Atom>, Tensor) {
    let (index, types) = (var(Type::SIZE), types_of(&operator.neutral));
    let body = trace::body(|| operand(index.into()));
    let fold = Fold::Scan { operators: vec![operator], post: trace::lambda(&types, <[_]>::to_vec) };
    let results = types.iter().cloned().chain(types.iter().map(|ty| ty.lift(&[size]))).collect();
    let seg = SegOp { fold, ..SegOp::map(index, size, body) };
    let mut totals = bind_all(results, Op::Seg(Box::new(seg)), &[]);
    let scanned = Tensor::new(&[size], totals.split_off(types.len()));
    (totals, scanned)
}

#[derive(Clone, Copy)]
pub enum Form<'a> {
    /// After each element, from the seed if there is one.
    Inclusive(Option<&'a [Atom]>),
    /// Before each element.
    Exclusive(&'a [Atom]),
    /// Before each element, and a second result of totals.
    WithTotals(&'a [Atom]),
    /// Before each element, and after the last.
    Complete(&'a [Atom]),
}

#[derive(Clone)]
pub struct Scanner {
    pub monoid: Monoid,
    pub segments: Option<Segments>,
}

impl Scanner {
    pub fn forwards(&self, tensor: &Tensor, form: Form) -> Vec<Tensor> {
        let Some(segments) = &self.segments else {
            return map_lanes(tensor, |lane| self.whole(lane, form));
        };
        let heads = segments.heads();
        map_lanes(tensor, |lane| self.segmented(lane, segments, &heads, form))
    }

    pub fn backwards(&self, tensor: &Tensor, form: Form) -> Vec<Tensor> {
        let axis = tensor.last_axis();
        let monoid = self.monoid.clone().flipped();
        let mirrored = Scanner { monoid, segments: self.segments.as_ref().map(Segments::reversed) };
        let results = mirrored.forwards(&reverse(tensor, axis), form).into_iter();
        results.map(|it| if it.rank() > axis { reverse(&it, axis) } else { it }).collect()
    }

    fn scan(&self, size: Atom, element: impl FnOnce(Atom) -> Vec<Atom>) -> Tensor {
        let operand = |index| self.monoid.lift(&element(index));
        let (_, scanned) = running(self.monoid.operator(), size, operand);
        Tensor::new(&[size], self.monoid.unlift(&scanned.leaves).to_vec())
    }

    /// Starts again wherever `heads` is true. `element` is told whether it is.
    fn restarting(&self, heads: &Tensor, element: impl FnOnce(Atom, Atom) -> Vec<Atom>) -> Tensor {
        let Operator { lambda: inner, neutral, .. } = self.monoid.operator();
        let neutral = [vec![false.into()], neutral].concat();
        let lambda = binary(&types_of(&neutral), |a, b| {
            let go_on = || trace::apply(&inner, &[&a[1..], &b[1..]].concat());
            [vec![or(a[0], b[0])], choose(b[0], || b[1..].to_vec(), go_on)].concat()
        });
        let operator = Operator { lambda, neutral, commutative: false };
        let (_, scanned) = running(operator, heads.last_size(), |index| {
            let is_head = heads.read(&[index])[0];
            [vec![is_head], self.monoid.lift(&element(index, is_head))].concat()
        });
        Tensor::new(&heads.shape, self.monoid.unlift(&scanned.leaves[1..]).to_vec())
    }

    fn seeded(&self, scanned: Tensor, seed: Option<&[Atom]>) -> Tensor {
        let Some(seed) = seed else { return scanned };
        map(&scanned, |value| self.monoid.combine(seed, value))
    }

    fn whole(&self, lane: &Tensor, form: Form) -> Vec<Tensor> {
        let length = lane.last_size();
        let shifted = |size, seed| self.scan(size, |at| previous(lane, at, eq(at, 0), seed));
        match form {
            Form::Inclusive(seed) => {
                vec![self.seeded(self.scan(length, |at| lane.read(&[at])), seed)]
            }
            Form::Exclusive(seed) => vec![shifted(length, seed)],
            Form::Complete(seed) => vec![shifted(add(length, 1), seed)],
            Form::WithTotals(seed) => {
                let complete = shifted(add(length, 1), seed);
                vec![crop(&complete, &[length]), complete.row(&[length], &[])]
            }
        }
    }

    fn segmented(
        &self,
        lane: &Tensor,
        segments: &Segments,
        heads: &Tensor,
        form: Form,
    ) -> Vec<Tensor> {
        let inclusive = |seed| self.seeded(self.restarting(heads, |at, _| lane.read(&[at])), seed);
        match form {
            Form::Inclusive(seed) => vec![inclusive(seed)],
            Form::Exclusive(seed) => {
                vec![self.restarting(heads, |at, is_head| previous(lane, at, is_head, seed))]
            }
            Form::WithTotals(seed) => {
                let after = inclusive(Some(seed));
                let before = generate(&lane.shape, &[], |at| {
                    previous(&after, at[0], heads.read(at)[0], seed)
                });
                let totals = generate(&[segments.count], &[], |number| {
                    let (start, length) = segments.range(number[0]);
                    previous(&after, add(start, length), eq(length, 0), seed)
                });
                vec![before, totals]
            }
            Form::Complete(seed) => {
                let after = inclusive(Some(seed));
                let joined = flat_map(segments.count, |number| {
                    let (start, length) = segments.range(number);
                    let element =
                        |at: &[Atom]| previous(&after, add(start, at[0]), eq(at[0], 0), seed);
                    generate(&[add(length, 1)], &[], element)
                });
                vec![joined.retyped(&[add(lane.last_size(), segments.count)], &[])]
            }
        }
    }
}

/// The seed at the start of a run, and otherwise the element before `index`.
fn previous(lane: &Tensor, index: Atom, is_first: Atom, seed: &[Atom]) -> Vec<Atom> {
    choose(is_first, || seed.to_vec(), || lane.read(&[sub(index, 1)]))
}
