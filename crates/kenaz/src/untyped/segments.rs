//! Consecutive runs that cover the last axis of an array.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::Atom;

use super::checks::{message, require};
use super::fold::fold_all;
use super::layout::{part, reverse};
use super::maps::{generate, map, map_lanes};
use super::monoid::Monoid;
use super::scalar::{add, and, eq, le, lt, select, sub};
use super::scan::{Form, Scanner};
use super::scatter::scatter;
use super::tensor::Tensor;

#[derive(Clone)]
pub struct Segments {
    pub count: Atom,
    /// Where each starts, and where the last ends.
    pub offsets: Tensor,
    pub length: Atom,
}

/// Checks that the lengths are those of parts of `length`, and gives their offsets.
pub fn offsets(lengths: &Tensor, length: Atom) -> Tensor {
    let sums = Scanner { monoid: Monoid::of(PrimOp::Add, PrimType::I64), segments: None };
    let offsets = sums.forwards(lengths, Form::Complete(&[0.into()])).remove(0);
    let count = lengths.last_size();
    // A sum that wraps is negative.
    let each = generate(&[count], &[], |at| {
        vec![and(le(0, lengths.read(at)[0]), le(0, offsets.read(&[add(at[0], 1)])[0]))]
    });
    let all = Monoid::of(PrimOp::And, PrimType::Bool);
    let natural = fold_all(&each, &all, Some(&[true.into()])).leaves[0];
    let mut certs = require(natural, message("A segment's length is negative or too large.", &[]));
    let total = offsets.read(&[count]);
    let template = "Segments of {} elements in all do not fit an axis of length {}.";
    certs.extend(require(eq(total[0], length), message(template, &[&total, &[length]])));
    offsets.retyped(&offsets.shape, &certs)
}

impl Segments {
    /// A segment's start and length.
    pub fn range(&self, number: Atom) -> (Atom, Atom) {
        let [start, end] = [number, add(number, 1)].map(|at| self.offsets.read(&[at])[0]);
        (start, sub(end, start))
    }

    /// Those of the reversed array.
    pub fn reversed(&self) -> Segments {
        let offsets = map(&reverse(&self.offsets, 0), |offset| vec![sub(self.length, offset[0])]);
        Segments { offsets, ..*self }
    }

    /// Whether each element is the first of its segment.
    pub fn heads(&self) -> Tensor {
        let none = generate(&[self.length], &[], |_| vec![false.into()]);
        scatter(&none, None, &[self.count], |number| {
            let (start, length) = self.range(number[0]);
            (vec![select(lt(0, length), start, -1)], vec![true.into()], Vec::new())
        })
    }

    /// An element for each segment of each lane.
    pub fn map(&self, tensor: &Tensor, work: impl FnOnce(&Tensor) -> Vec<Atom>) -> Tensor {
        let each = |lane: &Tensor| {
            vec![generate(&[self.count], &[], |number| {
                let (start, length) = self.range(number[0]);
                work(&part(lane, 0, start, length, &[]))
            })]
        };
        map_lanes(tensor, each).remove(0)
    }
}
