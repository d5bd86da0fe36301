//! Evaluates types to shapes, and makes values fit them.

use kenaz_base::{PrimType, Scalar};
use kenaz_ir::{self as ir, Atom, Op, Var};
use kenaz_sema::typed::{Size, Type};

use crate::value::{Code, Extent, Shape, Tree, Value};
use crate::{Lowered, Lowerer};

/// Which sizes of a type are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Sizes {
    All,
    /// Those under a type parameter count as unknown.
    Written,
    /// It only matters which are unknown: the others are not evaluated.
    None,
}

/// What the elements of a made-up array are.
#[derive(Clone, Copy, PartialEq)]
pub enum Filling {
    Zeros,
    Unspecified,
}

impl<'a> Lowerer<'a> {
    pub fn shape(&mut self, ty: &'a Type, wanted: Sizes) -> Lowered<Shape> {
        Ok(match ty {
            Type::Prim(ty) => Shape::scalar(*ty),
            Type::Array(size, row) => {
                let size = match size {
                    Size::Unknown => None,
                    _ if wanted == Sizes::None => Some(0.into()),
                    _ => Some(self.size_value(size)?),
                };
                Shape::of_array(size, &self.shape(row, wanted)?)
            }
            Type::Record(fields) => {
                Shape::of_record(self.shapes(fields.iter().map(|(_, ty)| ty), wanted)?)
            }
            Type::Sum(constructors) => {
                let payloads = constructors.iter().map(|(_, payload)| self.shapes(payload, wanted));
                Shape::of_sum(&payloads.collect::<Lowered<Vec<_>>>()?)
            }
            Type::Function => Tree::Closure(Code::Hole, [].into()),
            Type::Param(var) => {
                let Tree::Type(shape) = self.lookup(*var)? else {
                    unreachable!("a type parameter is bound to a shape")
                };
                shape.map(|leaf| leaf.map_sizes(|size| size.filter(|_| wanted != Sizes::Written)))
            }
            Type::Acc(array) => {
                let array = self.shape(array, wanted)?;
                self.accumulator_shape(&array)
            }
        })
    }

    fn shapes(
        &mut self,
        types: impl IntoIterator<Item = &'a Type>,
        wanted: Sizes,
    ) -> Lowered<Vec<Shape>> {
        types.into_iter().map(|ty| self.shape(ty, wanted)).collect()
    }

    pub fn size_value(&mut self, size: &'a Size) -> Lowered<Atom> {
        Ok(match size {
            Size::Const(size) => (*size).into(),
            Size::Var(var) => self.lookup(*var)?.atom(),
            Size::Exp(exp) => self.atom(exp)?,
            Size::Unknown => 0.into(),
        })
    }

    pub fn shape_of(&self, value: &Value) -> Shape {
        value.map(|&leaf| match self.b.tables.type_of(leaf) {
            ir::Type::Accumulator => Extent::Accumulator,
            ty => Extent::Data(ty.element(), ty.shape().iter().copied().map(Some).collect()),
        })
    }

    /// The shape of what `depth` indices select from an array.
    pub fn row_shape(&self, array: &Value, depth: usize) -> Shape {
        array.map(|&leaf| {
            let sizes = self.b.tables.shape(leaf)[depth..].iter().copied().map(Some).collect();
            Extent::Data(self.b.tables.element(leaf), sizes)
        })
    }

    /// A value of this shape whose contents do not matter.
    pub fn blank(&mut self, shape: &Shape, filling: Filling) -> Value {
        shape.map(|leaf| self.blank_leaf(leaf, filling))
    }

    pub fn blank_leaf(&mut self, leaf: &Extent, filling: Filling) -> Atom {
        let ty = leaf_type(leaf);
        let certs = self.check_sizes(ty.shape());
        if ty.is_array() && filling == Filling::Unspecified {
            return self.guarded(ty, Op::Scratch, &certs).into();
        }
        ty.shape().iter().rev().fold(Scalar::zero(ty.element()).into(), |row, &size| {
            let array = self.b.tabulate(size, |_, _| vec![row])[0];
            self.guard_last(&certs);
            array.into()
        })
    }

    /// The same value, with the shape's atoms for its sizes. They must be equal at run time.
    pub fn resize(&mut self, value: &Value, shape: &Shape) -> Value {
        let mut extents = shape.leaves().into_iter();
        value.map(|&leaf| self.resize_leaf(leaf, extents.next().expect("equal types").sizes(), &[]))
    }

    pub fn resize_leaf(&mut self, leaf: Atom, sizes: &[Option<Atom>], certs: &[Var]) -> Atom {
        let old = self.b.tables.type_of(leaf);
        let mut new = old.clone();
        for (size, wanted) in new.shape_mut().iter_mut().zip(sizes) {
            *size = wanted.unwrap_or(*size);
        }
        if new == old { leaf } else { self.guarded(new, Op::Atom(leaf), certs).into() }
    }

    /// Fresh variables for a value of this shape.
    pub fn parameters(&mut self, shape: &Shape) -> Value {
        shape.map(|leaf| self.b.tables.var(leaf_type(leaf)).into())
    }

    pub fn construct(&mut self, shape: &Shape, constructor: usize, payload: &[Value]) -> Value {
        let Tree::Sum(layout, extents) = shape else {
            let mut parts = self.blank(shape, Filling::Unspecified).fields().to_vec();
            parts[0] = Tree::Leaf(tag(self.b.tables.element(parts[0].atom()), constructor));
            parts[1 + constructor] = Tree::Record(payload.to_vec());
            return Tree::Record(parts);
        };
        let mut slots = vec![None; extents.len()];
        slots[0] = Some(tag(leaf_type(&extents[0]).element(), constructor));
        for (places, part) in layout[constructor].iter().zip(payload) {
            for (slot, leaf) in places.leaves().into_iter().zip(part.leaves()) {
                slots[slot] = Some(leaf);
            }
        }
        let slots = slots.into_iter().zip(extents).map(|(slot, extent)| {
            slot.unwrap_or_else(|| self.blank_leaf(extent, Filling::Unspecified))
        });
        Tree::Sum(layout.clone(), slots.collect())
    }

    pub fn has_constructor(&mut self, sum: &Value, constructor: usize) -> Atom {
        self.b.eq(sum.atom(), tag(self.b.tables.element(sum.atom()), constructor))
    }
}

fn tag(ty: PrimType, constructor: usize) -> Atom {
    Scalar::from_bits(ty, constructor as u64).into()
}

/// With 0 for each unknown size.
pub fn leaf_type(leaf: &Extent) -> ir::Type {
    match leaf {
        Extent::Data(element, sizes) => {
            ir::Type::new(*element, sizes.iter().map(|size| size.unwrap_or(0.into())).collect())
        }
        Extent::Accumulator => ir::Type::Accumulator,
    }
}

pub fn vars(value: &Value) -> Vec<Var> {
    value.leaves().into_iter().map(Atom::array).collect()
}
