//! The operations that a statement can perform.
//!
//! Arrays are values: `Update` and the targets of a `Seg` mean a changed copy, and every pass may
//! rely on that alone. The last optimisation inserts a `Copy` wherever the old array is still
//! needed, and from then on they overwrite it.

use std::sync::Arc;

use kenaz_base::{PrimOp, PrimType, Scalar};

use crate::{Atom, Body, FunctionId, Lambda, SegOp, Var};

#[derive(Clone, Debug)]
pub enum Op {
    /// The same value. The result may have certificates, or other atoms for the same sizes.
    Atom(Atom),
    Prim(PrimOp, PrimType, Vec<Atom>),
    /// Gives a certificate, of type `Unit`.
    Assert(Box<Assert>),
    /// The same value, but no pass may know it.
    Opaque(Atom),
    /// Prints the value after a label. No results.
    Trace(String, Atom),
    /// The `i64` that the user has set a tuning parameter to, or else this one. Only among the
    /// constants of the program.
    Tuning(String, i64),
    /// Whether to take one version of a nest on a GPU. It is the condition of one `If`, whose
    /// branches give the same results, and whose first branch is that version.
    Threshold(Threshold),

    /// One element, so an index for every dimension. It is not checked.
    Index(Var, Vec<Atom>),
    /// Part of an array, in the shape of the result's type. It shares the array's memory.
    View(Var, View),
    /// The same elements in row-major order, in the shape of the result's type. It may share memory.
    Reshape(Var),
    /// The array with `value` in the place of the view, which has the value's shape.
    Update {
        array: Var,
        view: View,
        value: Atom,
    },
    /// A row-major array in fresh memory.
    Copy(Var),
    /// An array of these rows, in fresh memory.
    Literal(Vec<Atom>),
    /// Constants in row-major order, in the shape of the result's type. Never to be overwritten.
    Table(Arc<[Scalar]>),
    /// A fresh array of the result's type, whose elements are unspecified.
    Scratch,
    /// Sets a copy of the array aside, and gives an `i64` for it. Only on a CPU, after the last
    /// simplification. Once memory is planned, it sets the buffer itself aside.
    Park(Var),
    /// Gives that array back, in the shape of the result's type. It runs once for each `Park`.
    Unpark(Atom),

    If(Atom, Box<Body>, Box<Body>),
    Loop(Box<Loop>),
    Call(FunctionId, Vec<Atom>),
    Seg(Box<SegOp>),
    /// Writes one value to each array of an enclosing target, or nothing if an index is out of
    /// range. With fewer indices than dimensions, the values are arrays. No results.
    ///
    /// Once memory is planned: one index, which is flat and in range, and only scalars.
    Write {
        handle: Var,
        indices: Vec<Atom>,
        values: Vec<Atom>,
    },

    /// Only until derivatives are expanded.
    Derivative(Box<Derivative>),
    /// Only once memory is planned.
    Memory(Memory),
}

#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    pub version: Version,
    /// How many iterations the nest has.
    pub outer: Atom,
    /// How many threads one iteration could keep busy.
    pub inner: Atom,
    /// The longest row of an array that one iteration has to itself, and goes along.
    pub row: Atom,
}

/// What runs one iteration of a nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    Threads,
    Blocks,
    /// Either, in a nest whose inner sizes vary. `inner` is then the mean row, and it and `row` are
    /// negative if they are not known.
    Rows,
}

/// Applies a function to `args`. Its first results are the function's.
#[derive(Clone, Debug)]
pub struct Derivative {
    pub function: Lambda,
    pub args: Vec<Atom>,
    pub mode: Mode,
}

#[derive(Clone, Debug)]
pub enum Mode {
    /// From a tangent for each argument, it also gives one for each of the function's results.
    Forward(Vec<Atom>),
    /// From an adjoint for each of the function's results, it also gives one for each argument.
    Reverse(Vec<Atom>),
    /// Reverse mode uses this, from the results and their adjoints to those of the arguments, in
    /// the place of the function's own derivative.
    Custom(Lambda),
}

#[derive(Clone, Debug)]
pub struct Assert {
    pub kind: Check,
    pub condition: Atom,
    pub message: Vec<Fragment>,
    /// Whether it stays even when nothing uses its certificate.
    pub required: bool,
}

/// What an assertion checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// That an index or a slice lies within its array.
    Bounds,
    /// The condition of an `assert` in the source.
    Written,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fragment {
    Text(String),
    /// An integer, printed with no suffix.
    Value(Atom),
}

/// Slices, transposes, reversals and flat slices, in one form.
///
/// Element `i` of the view is the array's element at `start`, moved by `i[d] * steps[d].stride`
/// along `steps[d].axis` for each dimension `d` of the view.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct View {
    /// One index for each dimension of the array.
    pub start: Vec<Atom>,
    /// One step for each dimension of the view.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub axis: usize,
    pub stride: Atom,
}

impl View {
    /// `array[indices]`, for an array of this rank.
    pub fn row(indices: &[Atom], rank: usize) -> View {
        let mut start = indices.to_vec();
        start.resize(rank, 0.into());
        let steps = (indices.len()..rank).map(|axis| Step { axis, stride: 1.into() }).collect();
        View { start, steps }
    }

    /// Dimension `d` of the view is dimension `order[d]` of the array.
    pub fn permutation(order: &[usize]) -> View {
        let steps = order.iter().map(|&axis| Step { axis, stride: 1.into() }).collect();
        View { start: vec![0.into(); order.len()], steps }
    }
}

/// The body returns the next values of the parameters, and the loop their last ones.
#[derive(Clone, Debug)]
pub struct Loop {
    pub params: Vec<Var>,
    pub init: Vec<Atom>,
    pub form: LoopForm,
    pub body: Body,
}

#[derive(Clone, Copy, Debug)]
pub enum LoopForm {
    /// From 0, in the integer type of the bound, which may be negative.
    For { counter: Var, bound: Atom },
    /// While this parameter is true.
    While(Var),
}

/// Operations on buffers. Indices and counts are in elements.
#[derive(Clone, Debug)]
pub enum Memory {
    /// A buffer with the product of these sizes for its length, and one reference.
    Alloc(Vec<Atom>),
    Load(Var, Atom),
    Store(Var, Atom, Atom),
    /// Copies between parts of buffers that do not overlap. Never inside a segmented operation.
    Move {
        to: Var,
        to_start: Atom,
        from: Var,
        from_start: Atom,
        count: Atom,
    },
    /// Prints the row-major array at the start of a buffer.
    Trace {
        label: String,
        buffer: Var,
        shape: Vec<Atom>,
    },
    Retain(Var),
    Release(Var),
}
