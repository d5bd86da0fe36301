//! Run-time checks, and their messages.

use kenaz_base::PrimType;
use kenaz_ir::{Assert, Atom, Check, Fragment, Op, Type, Var};

use super::scalar::{all, eq, in_bounds, le};
use super::tensor::Tensor;
use super::trace::{bind, scoped, with};

/// Each `{}` shows a number, or a tuple of them.
pub fn message(template: &str, values: &[&[Atom]]) -> Vec<Fragment> {
    let text = |text: &str| Fragment::Text(text.into());
    let mut fragments = Vec::new();
    for (position, words) in template.split("{}").enumerate() {
        fragments.push(text(words));
        let numbers = values.get(position).copied().unwrap_or_default();
        let is_tuple = numbers.len() > 1;
        for (at, &number) in numbers.iter().enumerate() {
            fragments.extend(is_tuple.then(|| text(if at == 0 { "(" } else { ", " })));
            fragments.push(Fragment::Value(number));
        }
        fragments.extend(is_tuple.then(|| text(")")));
    }
    fragments
}

fn assert(condition: Atom, message: Vec<Fragment>, required: bool) -> Vec<Var> {
    if condition == true.into() {
        return Vec::new();
    }
    let assert = Op::Assert(Box::new(Assert { kind: Check::Other, condition, message, required }));
    vec![bind(Type::Scalar(PrimType::Unit), assert, &[]).array()]
}

/// A check that goes if nothing uses its certificate.
pub fn check(condition: Atom, message: Vec<Fragment>) -> Vec<Var> {
    assert(condition, message, false)
}

/// A check that always runs. One that vouches for a size must: code can use a size without its array.
pub fn require(condition: Atom, message: Vec<Fragment>) -> Vec<Var> {
    assert(condition, message, true)
}

pub fn out_of_bounds(index: &[Atom], shape: &[Atom]) -> Vec<Fragment> {
    message("Index {} is out of bounds for an array of shape {}.", &[index, shape])
}

pub fn check_index(index: &[Atom], shape: &[Atom]) -> Vec<Var> {
    check(in_bounds(index, shape), out_of_bounds(index, shape))
}

pub fn require_shape(shape: &[Atom]) -> Vec<Var> {
    let unknown = shape.iter().filter(|&&size| !is_argument_size(size));
    let valid = all(unknown.map(|&size| le(0, size)));
    require(valid, message("An array cannot have the shape {}.", &[shape]))
}

fn is_argument_size(size: Atom) -> bool {
    with(|trace| trace.argument_sizes.iter().any(|&(var, _)| size == var.into()))
}

pub const SHAPES_DISAGREE: &str = "The shapes {} and {} disagree.";

/// The tensor with these atoms for its sizes. `template` shows the wanted shape, and then its own.
pub fn conform(tensor: &Tensor, shape: &[Atom], template: &str) -> Tensor {
    let pairs = shape.iter().copied().zip(tensor.shape.iter().copied());
    let differing: Vec<(Atom, Atom)> = pairs.filter(|(a, b)| a != b).collect();
    if differing.is_empty() {
        return tensor.clone();
    }
    let test = || {
        let equal = all(differing.iter().map(|&(a, b)| eq(a, b)));
        require(equal, message(template, &[shape, &tensor.shape]))
    };
    let is_given = |&size: &Atom| is_argument_size(size);
    if !(shape.iter().chain(&tensor.shape).all(is_given) && with(|trace| trace.is_outermost())) {
        return tensor.retyped(shape, &test());
    }
    // Checked before all else, the two sizes can be one variable, and their maps can fuse.
    let (stmts, _) = scoped(test);
    with(|trace| trace.opening_checks.extend(stmts));
    differing.iter().for_each(|&(a, b)| unite(a.array(), b.array()));
    tensor.retyped(shape, &[])
}

fn unite(a: Var, b: Var) {
    with(|trace| {
        let sizes = &mut trace.argument_sizes;
        let [kept, replaced] = [a, b]
            .map(|var| sizes.iter().find(|(own, _)| *own == var).expect("an argument's size").1);
        sizes.iter_mut().filter(|(_, same)| *same == replaced).for_each(|(_, same)| *same = kept);
    });
}
