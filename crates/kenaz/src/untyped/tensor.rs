//! An array of elements as the IR has it: one array for each scalar in an element.

use kenaz_base::{PrimType, Scalar};
use kenaz_ir::{Atom, Op, Type, Var, View};

use super::trace::{bind, type_of, var};

/// With an empty shape, the leaves are scalars.
#[derive(Clone, Debug)]
pub struct Tensor {
    pub(crate) shape: Vec<Atom>,
    pub(crate) leaves: Vec<Atom>,
}

/// A tensor's type, without sizes.
#[derive(Clone, Debug)]
pub struct Kind {
    pub(crate) elements: Vec<PrimType>,
    pub(crate) rank: usize,
}

pub fn leaves_of(tensors: &[Tensor]) -> Vec<Atom> {
    tensors.iter().flat_map(|tensor| tensor.leaves.iter().copied()).collect()
}

/// Tensors of the same shapes, with these leaves.
pub fn with_leaves(tensors: &[Tensor], leaves: &[Atom]) -> Vec<Tensor> {
    let mut leaves = leaves.iter().copied();
    tensors.iter().map(|tensor| tensor.map(|_| leaves.next().expect("enough leaves"))).collect()
}

pub fn zeros(types: &[PrimType]) -> Vec<Atom> {
    types.iter().map(|&ty| Scalar::zero(ty).into()).collect()
}

impl Tensor {
    pub(crate) fn new(shape: &[Atom], leaves: Vec<Atom>) -> Tensor {
        Tensor { shape: shape.to_vec(), leaves }
    }

    pub(crate) fn scalars(leaves: Vec<Atom>) -> Tensor {
        Tensor::new(&[], leaves)
    }

    /// New variables, for something to bind.
    pub(crate) fn fresh(elements: &[PrimType], shape: &[Atom]) -> Tensor {
        let leaf = |&element: &PrimType| var(Type::new(element, shape.to_vec())).into();
        Tensor::new(shape, elements.iter().map(leaf).collect())
    }

    /// Takes the place of a value that cannot be used here. It has no constant, since what is
    /// computed from constants can be used anywhere.
    pub(crate) fn stand_in(elements: &[PrimType], rank: usize) -> Tensor {
        Tensor::of_any_shape(elements, rank)
    }

    pub(crate) fn of_any_shape(elements: &[PrimType], rank: usize) -> Tensor {
        Tensor::fresh(elements, &(0..rank).map(|_| var(Type::SIZE).into()).collect::<Vec<_>>())
    }

    pub(crate) fn elements(&self) -> Vec<PrimType> {
        self.leaves.iter().map(|&leaf| type_of(leaf).element()).collect()
    }

    pub(crate) fn rank(&self) -> usize {
        self.shape.len()
    }

    pub(crate) fn last_axis(&self) -> usize {
        self.rank() - 1
    }

    pub(crate) fn last_size(&self) -> Atom {
        self.shape[self.last_axis()]
    }

    /// Its shape, but for one size.
    pub(crate) fn resized(&self, axis: usize, size: Atom) -> Vec<Atom> {
        let mut shape = self.shape.clone();
        shape[axis] = size;
        shape
    }

    pub(crate) fn map(&self, change: impl FnMut(Atom) -> Atom) -> Tensor {
        Tensor::new(&self.shape, self.leaves.iter().copied().map(change).collect())
    }

    /// Applies an operation to each leaf, whose result has this shape.
    pub(crate) fn bind_each(
        &self,
        shape: &[Atom],
        certs: &[Var],
        op: impl Fn(Atom) -> Op,
    ) -> Tensor {
        let each = |&leaf: &Atom| {
            bind(Type::new(type_of(leaf).element(), shape.to_vec()), op(leaf), certs)
        };
        Tensor::new(shape, self.leaves.iter().map(each).collect())
    }

    /// The same value, with other atoms for its sizes, once these checks have held.
    pub(crate) fn retyped(&self, shape: &[Atom], certs: &[Var]) -> Tensor {
        self.bind_each(shape, certs, Op::Atom)
    }

    /// Not checked. An element, if the view has no steps.
    pub(crate) fn view(&self, view: &View, shape: &[Atom], certs: &[Var]) -> Tensor {
        self.bind_each(shape, certs, |leaf| match shape {
            [] => Op::Index(leaf.array(), view.start.clone()),
            _ => Op::View(leaf.array(), view.clone()),
        })
    }

    /// What lies at an index of the outer axes, which is not checked.
    pub(crate) fn row(&self, index: &[Atom], certs: &[Var]) -> Tensor {
        if index.is_empty() {
            return self.clone();
        }
        self.view(&View::row(index, self.rank()), &self.shape[index.len()..], certs)
    }

    /// Not checked.
    pub(crate) fn read(&self, index: &[Atom]) -> Vec<Atom> {
        self.row(index, &[]).leaves
    }
}
