//! Values and shapes as lowering sees them: static trees with run-time leaves.
//!
//! An array of records is a record of arrays, and likewise for sums, so only leaves have dimensions.

use std::rc::Rc;

use kenaz_base::{PrimType, Scalar};
use kenaz_ir::Atom;
use kenaz_sema::typed::DefId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tree<Leaf> {
    Leaf(Leaf),
    /// `()` is a leaf instead, so that `[n]()` keeps its size. A sum that can hold a function shares
    /// no slots, and is a record too: of its tag, and a record for each payload.
    Record(Vec<Tree<Leaf>>),
    /// The tag, and then the slots of the payloads.
    Sum(Rc<Layout>, Vec<Leaf>),
    /// Its captures, then the static and ordinary arguments that it has so far.
    Closure(Code, Rc<[Tree<Leaf>]>),
    /// The argument for a type parameter.
    Type(Rc<Shape>),
}

pub type Value = Tree<Atom>;
pub type Shape = Tree<Extent>;

/// For each constructor and each part of its payload, the slots that hold it.
pub type Layout = Vec<Vec<Tree<usize>>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    Def(DefId),
    Lambda(usize),
    Hole,
}

/// The type of a leaf.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// A size is `None` where only a value can tell.
    Data(PrimType, Vec<Option<Atom>>),
    Accumulator,
}

impl Extent {
    pub fn sizes(&self) -> &[Option<Atom>] {
        if let Extent::Data(_, sizes) = self { sizes } else { &[] }
    }

    pub fn map_sizes(&self, change: impl FnMut(&Option<Atom>) -> Option<Atom>) -> Extent {
        match self {
            Extent::Data(element, sizes) => {
                Extent::Data(*element, sizes.iter().map(change).collect())
            }
            Extent::Accumulator => Extent::Accumulator,
        }
    }
}

impl<Leaf> Tree<Leaf> {
    /// Changes the leaves, in order.
    pub fn map<New>(&self, mut change: impl FnMut(&Leaf) -> New) -> Tree<New> {
        self.map_with(&mut change)
    }

    fn map_with<New>(&self, change: &mut dyn FnMut(&Leaf) -> New) -> Tree<New> {
        match self {
            Tree::Leaf(leaf) => Tree::Leaf(change(leaf)),
            Tree::Record(fields) => {
                Tree::Record(fields.iter().map(|f| f.map_with(change)).collect())
            }
            Tree::Sum(layout, slots) => {
                Tree::Sum(layout.clone(), slots.iter().map(change).collect())
            }
            Tree::Closure(code, parts) => {
                Tree::Closure(*code, parts.iter().map(|part| part.map_with(change)).collect())
            }
            Tree::Type(shape) => Tree::Type(shape.clone()),
        }
    }

    /// The same structure around other leaves.
    pub fn with_leaves(&self, leaves: impl IntoIterator<Item = impl Into<Atom>>) -> Value {
        let mut leaves = leaves.into_iter();
        self.map(|_| leaves.next().expect("a leaf for each leaf").into())
    }

    pub fn first_leaf(&self) -> &Leaf {
        match self {
            Tree::Leaf(leaf) => leaf,
            Tree::Record(fields) => fields[0].first_leaf(),
            Tree::Sum(_, slots) => &slots[0],
            Tree::Closure(..) | Tree::Type(_) => unreachable!("only data is asked for a leaf"),
        }
    }

    pub fn fields(&self) -> &[Tree<Leaf>] {
        if let Tree::Record(fields) = self { fields } else { &[] }
    }

    /// What is left of `budget` after one for each node, counting shared ones at each use.
    pub fn spend(&self, budget: usize) -> Option<usize> {
        let parts = if let Tree::Closure(_, parts) = self { parts } else { self.fields() };
        parts.iter().try_fold(budget.checked_sub(1)?, |left, part| part.spend(left))
    }

    pub fn holds_function(&self) -> bool {
        matches!(self, Tree::Closure(..)) || self.fields().iter().any(Tree::holds_function)
    }
}

impl<Leaf: Clone> Tree<Leaf> {
    pub fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.map(|leaf| leaves.push(leaf.clone()));
        leaves
    }

    /// What a sum's slots mean if it has this constructor.
    pub fn payload(&self, constructor: usize) -> Vec<Tree<Leaf>> {
        let Tree::Sum(layout, slots) = self else {
            return self.fields()[1 + constructor].fields().to_vec();
        };
        layout[constructor].iter().map(|part| part.map(|&slot| slots[slot].clone())).collect()
    }
}

impl Value {
    pub fn record(fields: Vec<Value>) -> Value {
        if fields.is_empty() { Tree::Leaf(Scalar::UNIT.into()) } else { Tree::Record(fields) }
    }

    pub fn atom(&self) -> Atom {
        *self.first_leaf()
    }

    /// Changes the leaves, and also the sizes in type arguments.
    pub fn map_atoms(&self, change: &mut dyn FnMut(Atom) -> Atom) -> Value {
        match self {
            Tree::Record(fields) => {
                Tree::Record(fields.iter().map(|f| f.map_atoms(change)).collect())
            }
            Tree::Closure(code, parts) => {
                Tree::Closure(*code, parts.iter().map(|part| part.map_atoms(change)).collect())
            }
            Tree::Type(shape) => {
                Tree::Type(Rc::new(shape.map(|leaf| leaf.map_sizes(|size| size.map(&mut *change)))))
            }
            Tree::Leaf(_) | Tree::Sum(..) => self.map(|&atom| change(atom)),
        }
    }
}

impl Shape {
    pub fn scalar(ty: PrimType) -> Shape {
        Tree::Leaf(Extent::Data(ty, Vec::new()))
    }

    pub fn of_record(fields: Vec<Shape>) -> Shape {
        if fields.is_empty() { Shape::scalar(PrimType::Unit) } else { Tree::Record(fields) }
    }

    pub fn of_array(size: Option<Atom>, row: &Shape) -> Shape {
        row.map(|leaf| match leaf {
            Extent::Data(element, sizes) => Extent::Data(*element, [&[size], &sizes[..]].concat()),
            Extent::Accumulator => Extent::Accumulator,
        })
    }

    /// Constructors share their scalar slots, but each array has one of its own.
    pub fn of_sum(payloads: &[Vec<Shape>]) -> Shape {
        let tag = if payloads.len() <= 1 << 8 { PrimType::I8 } else { PrimType::I32 };
        if payloads.iter().flatten().any(Tree::holds_function) {
            let payloads = payloads.iter().cloned().map(Tree::Record);
            return Tree::Record([Shape::scalar(tag)].into_iter().chain(payloads).collect());
        }
        let mut slots = vec![Extent::Data(tag, Vec::new())];
        let mut place = |payload: &Vec<Shape>| {
            let mut taken = vec![0];
            let mut slot_for = |leaf: &Extent| {
                let fits = |slot: &usize| slots[*slot] == *leaf && !taken.contains(slot);
                let shared = (0..slots.len()).find(fits).filter(|_| leaf.sizes().is_empty());
                let slot = shared.unwrap_or_else(|| {
                    slots.push(leaf.clone());
                    slots.len() - 1
                });
                taken.push(slot);
                slot
            };
            payload.iter().map(|part| part.map(&mut slot_for)).collect()
        };
        let layout = payloads.iter().map(&mut place).collect();
        Tree::Sum(Rc::new(layout), slots)
    }
}
