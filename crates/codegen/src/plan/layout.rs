//! Where an array's elements lie in a buffer, and the loads, stores and copies that follow.

use kenaz_base::PrimType;
use kenaz_ir::{Atom, Axis, Builder, Fold, Level, Memory, Op, SegOp, Type, Var, View};

use super::{Planner, Value};

/// With no dimensions, it is the place of one element.
#[derive(Clone, PartialEq)]
pub struct Layout {
    pub buffer: Var,
    pub offset: Atom,
    pub shape: Vec<Atom>,
    pub strides: Vec<Atom>,
    /// Known to be row-major and without gaps.
    pub dense: bool,
}

impl Layout {
    pub fn row_major(b: &mut Builder, buffer: Var, offset: Atom, shape: Vec<Atom>) -> Layout {
        let mut strides = vec![Atom::from(1); shape.len()];
        for dimension in (1..shape.len()).rev() {
            strides[dimension - 1] = b.mul(strides[dimension], shape[dimension]);
        }
        Layout { buffer, offset, shape, strides, dense: true }
    }

    pub fn allocate(b: &mut Builder, element: PrimType, shape: Vec<Atom>) -> Layout {
        let buffer = b.bind(Type::Buffer(element), Op::Memory(Memory::Alloc(shape.clone())));
        Layout::row_major(b, buffer, 0.into(), shape)
    }

    pub fn row(&self, b: &mut Builder, indices: &[Atom]) -> Layout {
        let offset =
            indices.iter().zip(&self.strides).fold(self.offset, |sum, (&index, &stride)| {
                let distance = b.mul(index, stride);
                b.add(sum, distance)
            });
        let (shape, strides) = (&self.shape[indices.len()..], &self.strides[indices.len()..]);
        Layout { offset, shape: shape.to_vec(), strides: strides.to_vec(), ..*self }
    }

    fn is_at(&self, other: &Layout) -> bool {
        (self.buffer, self.offset, &self.strides) == (other.buffer, other.offset, &other.strides)
    }
}

impl Planner<'_> {
    pub(super) fn view(&mut self, array: Var, view: &View, shape: Vec<Atom>) -> Layout {
        let (base, start) = (self.arrays[&array].clone(), self.atoms(&view.start));
        let offset = base.row(&mut self.b, &start).offset;
        let strides: Vec<Atom> = (view.steps.iter())
            .map(|step| self.b.mul(self.scalars.atom(step.stride), base.strides[step.axis]))
            .collect();
        let dense = match &strides[..] {
            [] => true,
            [stride] => *stride == 1.into(),
            _ => {
                base.dense && base.strides.ends_with(&strides) && base.shape.ends_with(&shape[1..])
            }
        };
        Layout { buffer: base.buffer, offset, shape, strides, dense }
    }

    pub(super) fn holds_nothing(&self, layout: &Layout) -> bool {
        self.b.tables.element(layout.buffer) == PrimType::Unit
    }

    /// The array that lies there, or the element.
    pub(super) fn read(&mut self, place: Layout) -> Value {
        if !place.shape.is_empty() {
            Value::Array(place)
        } else if self.holds_nothing(&place) {
            Value::Scalar(false.into())
        } else {
            let ty = Type::Scalar(self.b.tables.element(place.buffer));
            Value::Scalar(
                self.b.bind(ty, Op::Memory(Memory::Load(place.buffer, place.offset))).into(),
            )
        }
    }

    /// Stores or copies a value, unless it is there already.
    pub(super) fn put(&mut self, value: &Value, place: &Layout) {
        let memory = match value {
            _ if self.holds_nothing(place) => return,
            Value::Array(from) if from.is_at(place) => return,
            Value::Scalar(atom) => Memory::Store(place.buffer, place.offset, *atom),
            Value::Array(from) if from.dense && place.dense => {
                let count = self.b.product(&place.shape);
                if self.inside_seg {
                    let [from, place] = [from, place].map(|layout| {
                        Layout::row_major(&mut self.b, layout.buffer, layout.offset, vec![count])
                    });
                    return self.copy_elements(&from, &place);
                }
                let (to, to_start) = (place.buffer, place.offset);
                Memory::Move { to, to_start, from: from.buffer, from_start: from.offset, count }
            }
            Value::Array(from) => return self.copy_elements(from, place),
        };
        self.b.push(Vec::new(), Op::Memory(memory), Vec::new());
    }

    fn copy_elements(&mut self, from: &Layout, to: &Layout) {
        let space: Vec<Axis> = to
            .shape
            .iter()
            .map(|&size| Axis { index: self.b.tables.var(Type::SIZE), size })
            .collect();
        let indices: Vec<Atom> = space.iter().map(|axis| axis.index.into()).collect();
        let body = self.nested(|planner| {
            let [from, to] = [from, to].map(|layout| layout.row(&mut planner.b, &indices));
            let element = planner.read(from);
            planner.put(&element, &to);
            Vec::new()
        });
        let alone = self.inside_seg && !self.whole_block;
        let level = if alone { Level::Sequential } else { Level::Parallel };
        let seg = SegOp { level, space, targets: Vec::new(), body, fold: Fold::None };
        self.b.push(Vec::new(), Op::Seg(Box::new(seg)), Vec::new());
    }

    pub(super) fn fresh_copy(&mut self, from: Layout) -> Layout {
        let element = self.b.tables.element(from.buffer);
        let copy = Layout::allocate(&mut self.b, element, from.shape.clone());
        self.put(&Value::Array(from), &copy);
        copy
    }

    pub(super) fn densify(&mut self, layout: Layout) -> Layout {
        if layout.dense { layout } else { self.fresh_copy(layout) }
    }

    /// A buffer that starts with the array, in row-major order.
    pub(super) fn own_buffer(&mut self, layout: Layout) -> Var {
        let layout = self.densify(layout);
        match layout.offset.as_i64() {
            Some(0) => layout.buffer,
            Some(_) => self.fresh_copy(layout).buffer,
            None => {
                let (at_start, ty) =
                    (self.b.eq(layout.offset, 0), self.b.tables.type_of(layout.buffer));
                let keep = self.nested(|_| vec![layout.buffer.into()]);
                let copy = self.nested(|planner| vec![planner.fresh_copy(layout).buffer.into()]);
                self.b.bind(ty, Op::If(at_start, Box::new(keep), Box::new(copy)))
            }
        }
    }

    /// A value as it crosses a branch, a loop or a call: a scalar, or a buffer and an offset.
    pub(super) fn parts_of(&mut self, value: Value) -> Vec<Atom> {
        match value {
            Value::Scalar(atom) => vec![atom],
            Value::Array(layout) => {
                let dense = self.densify(layout);
                vec![dense.buffer.into(), dense.offset]
            }
        }
    }

    /// Variables that can receive the parts of `var`.
    pub(super) fn parts_for(&mut self, var: Var) -> Vec<Var> {
        if self.is_array(var) {
            let buffer = Type::Buffer(self.b.tables.element(var));
            vec![self.b.tables.var(buffer), self.b.tables.var(Type::SIZE)]
        } else {
            vec![var]
        }
    }

    /// A buffer without an offset holds the array from its start.
    pub(super) fn define_from_parts(&mut self, var: Var, parts: &[impl Copy + Into<Atom>]) {
        let value = if self.is_array(var) {
            let (offset, shape) =
                (parts.get(1).map_or(0.into(), |&part| part.into()), self.shape(var));
            Value::Array(Layout::row_major(&mut self.b, parts[0].into().array(), offset, shape))
        } else {
            Value::Scalar(parts[0].into())
        };
        self.define(var, value);
    }
}
