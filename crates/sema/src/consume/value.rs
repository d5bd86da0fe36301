//! What the analysis knows of a value: the roots of each of its parts.

use super::Analysis;
use crate::types::{Ty, Unique};

pub type RootId = usize;

/// Lists of roots are sorted, and have no duplicates.
#[derive(Clone)]
pub enum Value {
    /// It has no storage to share.
    Scalar,
    /// An array, a sum, a value of an abstract type, or a function.
    Leaf(Vec<RootId>),
    Record(Vec<Value>),
    /// A function whose result, after this many more arguments, has been inferred to be unique.
    Fresh(Vec<RootId>, usize, Unique),
}

pub fn normalised(mut roots: Vec<RootId>) -> Vec<RootId> {
    roots.sort_unstable();
    roots.dedup();
    roots
}

impl Value {
    pub fn leaves(&self) -> Vec<&[RootId]> {
        match self {
            Value::Scalar => Vec::new(),
            Value::Leaf(roots) | Value::Fresh(roots, ..) => vec![roots],
            Value::Record(fields) => fields.iter().flat_map(Value::leaves).collect(),
        }
    }

    pub fn roots(&self) -> Vec<RootId> {
        normalised(self.leaves().concat())
    }

    pub fn field(&self, position: usize) -> Value {
        if let Value::Record(fields) = self { fields[position].clone() } else { self.clone() }
    }

    /// Visits the leaves in the order of `leaves`.
    pub fn map_leaves(self, change: &mut dyn FnMut(Vec<RootId>) -> Vec<RootId>) -> Value {
        match self {
            Value::Scalar => self,
            Value::Leaf(roots) => Value::Leaf(normalised(change(roots))),
            Value::Fresh(roots, arity, unique) => {
                Value::Fresh(normalised(change(roots)), arity, unique)
            }
            Value::Record(fields) => {
                Value::Record(fields.into_iter().map(|it| it.map_leaves(change)).collect())
            }
        }
    }

    pub fn map_roots(self, change: &mut dyn FnMut(RootId) -> Vec<RootId>) -> Value {
        self.map_leaves(&mut |roots| roots.into_iter().flat_map(&mut *change).collect())
    }

    /// A value of the same type that may be either.
    pub fn union(self, other: &Value) -> Value {
        match (self, other) {
            (Value::Record(fields), Value::Record(others)) => {
                Value::Record(fields.into_iter().zip(others).map(|(a, b)| a.union(b)).collect())
            }
            (whole, _) => whole.map_leaves(&mut |roots| [roots, other.roots()].concat()),
        }
    }

    /// For each leaf, whether `unique` marks it.
    pub fn marked(&self, unique: &Unique) -> Vec<bool> {
        match self {
            Value::Record(fields) => {
                fields.iter().enumerate().flat_map(|(at, it)| it.marked(unique.field(at))).collect()
            }
            leaf => vec![unique.any(); leaf.leaves().len()],
        }
    }

    /// Marks the leaves for which `marks` is true.
    pub fn marking(&self, marks: &mut dyn Iterator<Item = bool>) -> Unique {
        match self {
            Value::Record(fields) => {
                Unique::Fields(fields.iter().map(|it| it.marking(marks)).collect())
            }
            Value::Scalar => Unique::No,
            _ if marks.next() == Some(true) => Unique::Yes,
            _ => Unique::No,
        }
    }
}

impl Analysis<'_> {
    /// A value of type `ty`, each part of which may share storage with all of `roots`.
    pub(super) fn spread(&self, roots: &[RootId], ty: &Ty) -> Value {
        match self.tables.resolve(ty) {
            Ty::Prim(_) => Value::Scalar,
            Ty::Record(fields) => {
                Value::Record(fields.iter().map(|(_, ty)| self.spread(roots, ty)).collect())
            }
            Ty::Exists(_, inner) => self.spread(roots, &inner),
            sum @ Ty::Sum(_) if sum.inner_types().all(|ty| self.fresh(ty).leaves().is_empty()) => {
                Value::Scalar
            }
            _ => Value::Leaf(roots.to_vec()),
        }
    }

    pub(super) fn fresh(&self, ty: &Ty) -> Value {
        self.spread(&[], ty)
    }

    /// Gives a value the outline of its type, where it was part of a sum or of an abstract value.
    pub(super) fn shaped(&self, value: Value, ty: &Ty) -> Value {
        match value {
            Value::Record(_) | Value::Fresh(..) => value,
            whole => self.spread(&whole.roots(), ty),
        }
    }

    pub(super) fn holds_array(&self, ty: &Ty) -> bool {
        match self.tables.resolve(ty) {
            Ty::Array(..) => true,
            Ty::Arrow(_) | Ty::Abstract(..) => false,
            other => other.inner_types().any(|inner| self.holds_array(inner)),
        }
    }
}
