//! Operations that only move elements.

use kenaz_base::{PrimOp, Scalar};
use kenaz_ir::{Atom, Op, Type, Var, View};

use super::checks::{SHAPES_DISAGREE, check_index, conform, message, require, require_shape};
use super::control::choose;
use super::maps::generate;
use super::scalar::{add, all, and, eq, le, lt, max, min, mul, or, prim, sub};
use super::tensor::Tensor;
use super::trace::{bind, fault};

/// An axis that the rank has. Any other is a fault.
pub fn axis_of(axis: usize, rank: usize) -> usize {
    if axis >= rank {
        fault(&format!("An array of rank {rank} has no axis {axis}."));
    }
    axis.min(rank - 1)
}

/// A vector of constants, from those of each leaf.
pub fn table(columns: Vec<(kenaz_base::PrimType, Vec<Scalar>)>, length: usize) -> Tensor {
    let shape = [Atom::from(length as i64)];
    let leaves = columns.into_iter().map(|(element, column)| {
        bind(Type::Array(element, shape.to_vec()), Op::Table(column.into()), &[])
    });
    Tensor::new(&shape, leaves.collect())
}

/// The corner at the origin, which is not checked.
pub fn crop(tensor: &Tensor, shape: &[Atom]) -> Tensor {
    if tensor.shape == shape {
        return tensor.clone();
    }
    tensor.view(&View::row(&[], shape.len()), shape, &[])
}

pub fn intersection(a: &Tensor, b: &Tensor) -> Vec<Atom> {
    a.shape.iter().zip(&b.shape).map(|(&a, &b)| if a == b { a } else { min(a, b) }).collect()
}

pub fn zip(a: &Tensor, b: &Tensor) -> Tensor {
    let shape = intersection(a, b);
    Tensor::new(&shape, [crop(a, &shape).leaves, crop(b, &shape).leaves].concat())
}

pub fn zip_exact(a: &Tensor, b: &Tensor) -> Tensor {
    zip(a, &conform(b, &a.shape, SHAPES_DISAGREE))
}

/// Not checked.
pub fn part(tensor: &Tensor, axis: usize, start: Atom, length: Atom, certs: &[Var]) -> Tensor {
    let mut view = View::row(&[], tensor.rank());
    view.start[axis] = start;
    tensor.view(&view, &tensor.resized(axis, length), certs)
}

pub fn slice(tensor: &Tensor, axis: usize, start: Atom, end: Atom) -> Tensor {
    let size = tensor.shape[axis];
    let valid = all([le(0, start), le(start, end), le(end, size)]);
    let template = "The range {}..{} is out of bounds for an axis of length {}.";
    let certs = require(valid, message(template, &[&[start], &[end], &[size]]));
    part(tensor, axis, start, sub(end, start), &certs)
}

pub fn take(tensor: &Tensor, count: Atom) -> Tensor {
    part(tensor, tensor.last_axis(), 0.into(), max(0, min(count, tensor.last_size())), &[])
}

pub fn drop(tensor: &Tensor, count: Atom) -> Tensor {
    let start = max(0, min(count, tensor.last_size()));
    part(tensor, tensor.last_axis(), start, sub(tensor.last_size(), start), &[])
}

pub fn index_axis(tensor: &Tensor, axis: usize, index: Atom) -> Tensor {
    let (mut view, mut shape) = (View::row(&[], tensor.rank()), tensor.shape.clone());
    let certs = check_index(&[index], &[shape.remove(axis)]);
    view.start[axis] = index;
    view.steps.remove(axis);
    tensor.view(&view, &shape, &certs)
}

pub fn reverse(tensor: &Tensor, axis: usize) -> Tensor {
    let mut view = View::row(&[], tensor.rank());
    view.start[axis] = sub(tensor.shape[axis], 1);
    view.steps[axis].stride = (-1).into();
    tensor.view(&view, &tensor.shape, &[])
}

pub fn swap_axes(tensor: &Tensor, a: usize, b: usize) -> Tensor {
    let (mut view, mut shape) = (View::row(&[], tensor.rank()), tensor.shape.clone());
    view.steps.swap(a, b);
    shape.swap(a, b);
    tensor.view(&view, &shape, &[])
}

pub fn replicate(tensor: &Tensor, axis: usize, count: Atom) -> Tensor {
    let mut shape = tensor.shape.clone();
    shape.insert(axis, count);
    generate(&shape, &require_shape(&[count]), |index| {
        tensor.read(&[&index[..axis], &index[axis + 1..]].concat())
    })
}

pub fn concat(a: &Tensor, b: &Tensor, axis: usize) -> Tensor {
    let (split, rest) = (a.shape[axis], b.shape[axis]);
    let b =
        conform(b, &a.resized(axis, rest), "To be joined, an array needs the shape {}, not {}.");
    let shape = a.resized(axis, add(split, rest));
    generate(&shape, &require_shape(&shape[axis..=axis]), |index| {
        let from_b = || {
            let mut index = index.to_vec();
            index[axis] = sub(index[axis], split);
            b.read(&index)
        };
        choose(lt(index[axis], split), || a.read(index), from_b)
    })
}

/// How many elements a shape has, and whether that fits an `i64`.
fn count(shape: &[Atom]) -> (Atom, Atom) {
    let (mut product, mut fits, mut is_empty) = (shape[0], true.into(), eq(shape[0], 0));
    for &size in &shape[1..] {
        let high = prim(PrimOp::MulHi, &[product, size]);
        product = mul(product, size);
        fits = all([fits, eq(high, 0), le(0, product)]);
        is_empty = or(is_empty, eq(size, 0));
    }
    (product, if shape.len() == 1 { fits } else { or(fits, is_empty) })
}

pub fn reshape(tensor: &Tensor, shape: &[Atom]) -> Tensor {
    let ((old, old_fits), (new, new_fits)) = (count(&tensor.shape), count(shape));
    let valid = and(all([old_fits, new_fits, eq(old, new)]), all(shape.iter().map(|&n| le(0, n))));
    let template = "An array of shape {} cannot be given the shape {}.";
    let certs = require(valid, message(template, &[&tensor.shape, shape]));
    tensor.bind_each(shape, &certs, |leaf| Op::Reshape(leaf.array()))
}

pub fn flatten(tensor: &Tensor) -> Tensor {
    if tensor.rank() == 1 {
        return tensor.clone();
    }
    let (length, fits) = count(&tensor.shape);
    let certs = require(fits, message("An array of shape {} is too large.", &[&tensor.shape]));
    tensor.bind_each(&[length], &certs, |leaf| Op::Reshape(leaf.array()))
}
