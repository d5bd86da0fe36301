//! Reductions along the last axis, or over all of an array.

use kenaz_base::PrimOp;
use kenaz_ir::{Atom, Fold, Lambda, Op, SegOp, Type};

use super::checks::{check, message};
use super::maps::map_lanes;
use super::monoid::Monoid;
use super::scalar::{all, and, eq, limits, lt, or, prim, select_each};
use super::tensor::Tensor;
use super::trace::{self, bind_all, types_of, var};

/// Combines the lifted operands at every index of a shape, in row-major order.
fn total(
    monoid: &Monoid,
    shape: &[Atom],
    index: &[Atom],
    operand: &dyn Fn(&[Atom]) -> Vec<Atom>,
) -> Vec<Atom> {
    let Some(&size) = shape.get(index.len()) else { return operand(index) };
    let (operator, next) = (monoid.operator(), var(Type::SIZE));
    let body = trace::body(|| total(monoid, shape, &[index, &[next.into()]].concat(), operand));
    let types = types_of(&operator.neutral);
    let fold = Fold::Reduce { operators: vec![operator], finish: Lambda::default() };
    bind_all(types, Op::Seg(Box::new(SegOp { fold, ..SegOp::map(next, size, body) })), &[])
}

fn unless_empty(tensor: &Tensor, value: &[Atom]) -> Tensor {
    let has_elements = all(tensor.shape.iter().map(|&size| lt(0, size)));
    let certs = check(has_elements, message("There are no elements to reduce, and no seed.", &[]));
    Tensor::scalars(value.to_vec()).retyped(&[], &certs)
}

/// Without a seed, an empty array is an error.
pub fn fold_all(tensor: &Tensor, monoid: &Monoid, seed: Option<&[Atom]>) -> Tensor {
    let monoid = monoid.clone().absorbing(seed.unwrap_or_default());
    let total = total(&monoid, &tensor.shape, &[], &|index| monoid.lift(&tensor.read(index)));
    match seed {
        Some(seed) => Tensor::scalars(monoid.after(seed, &total)),
        None => unless_empty(tensor, monoid.unlift(&total)),
    }
}

pub fn fold(tensor: &Tensor, monoid: &Monoid, seed: Option<&[Atom]>) -> Tensor {
    map_lanes(tensor, |lane| vec![fold_all(lane, monoid, seed)]).remove(0)
}

/// Where `op`, `Min` or `Max`, first finds its result. A NaN counts as the worst of all values.
pub fn position_of(op: PrimOp, tensor: &Tensor) -> Tensor {
    let worst = limits(tensor.elements()[0])[usize::from(op == PrimOp::Min)].into();
    let monoid = Monoid::commuting(vec![worst, i64::MAX.into()], |a, b| {
        let is_better = if op == PrimOp::Min { lt(a[0], b[0]) } else { lt(b[0], a[0]) };
        select_each(or(is_better, and(eq(a[0], b[0]), lt(a[1], b[1]))), a, b)
    });
    let search = |lane: &Tensor| {
        let operand = |index: &[Atom]| vec![prim(op, &[lane.read(index)[0], worst]), index[0]];
        vec![unless_empty(lane, &total(&monoid, &lane.shape, &[], &operand)[1..])]
    };
    map_lanes(tensor, search).remove(0)
}
