//! Indexing, slicing and updating, and their flat (strided) forms.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{self as ir, Atom, Check, Op, Step, Var, View};
use kenaz_sema::typed::{Exp, Index};

use crate::checks::{Guards, Message};
use crate::value::Value;
use crate::{Lowered, Lowerer};

#[derive(Clone, Copy)]
enum Subscript {
    At(Atom),
    Slice { start: Option<Atom>, end: Option<Atom>, stride: Option<Atom> },
}

/// The part of an array that some subscripts select, in its outer dimensions.
#[derive(Default)]
pub struct Selection {
    start: Vec<Atom>,
    steps: Vec<Step>,
    lengths: Vec<Atom>,
    certs: Vec<Var>,
}

impl Selection {
    /// Its view of a leaf, whose inner dimensions are kept whole, and the view's type.
    fn of(&self, leaf: &ir::Type) -> (View, ir::Type) {
        let mut view = View::row(&self.start, leaf.rank());
        view.steps.splice(0..0, self.steps.iter().copied());
        (view, leaf.peel(self.start.len()).lift(&self.lengths))
    }
}

impl<'a> Lowerer<'a> {
    /// `array[index]`, unchecked.
    pub fn row(&mut self, array: &Value, index: Atom) -> Value {
        array.map(|leaf| self.b.index(leaf.array(), &[index]).into())
    }

    pub fn index(&mut self, array: &'a Exp, indices: &'a [Index]) -> Lowered<Value> {
        let (array, subscripts) = (self.exp(array)?, self.subscripts(indices)?);
        let selection = self.select(&array, &subscripts);
        Ok(self.read(&array, &selection))
    }

    pub fn update(
        &mut self,
        array: &'a Exp,
        indices: &'a [Index],
        value: &'a Exp,
    ) -> Lowered<Value> {
        let (subscripts, value, array) =
            (self.subscripts(indices)?, self.exp(value)?, self.exp(array)?);
        let selection = self.select(&array, &subscripts);
        Ok(self.write(&array, &selection, &value))
    }

    /// `array with [index] = row`.
    pub fn write_row(&mut self, array: &Value, index: Atom, row: &Value) -> Value {
        self.write(array, &Selection { start: vec![index], ..Selection::default() }, row)
    }

    pub fn read(&mut self, array: &Value, selection: &Selection) -> Value {
        array.map(|&leaf| {
            let (view, ty) = selection.of(&self.b.tables.type_of(leaf));
            let op = match ty {
                ir::Type::Array(..) => Op::View(leaf.array(), view),
                _ => Op::Index(leaf.array(), view.start),
            };
            self.guarded(ty, op, &selection.certs).into()
        })
    }

    pub fn write(&mut self, array: &Value, selection: &Selection, value: &Value) -> Value {
        array.with_leaves(array.leaves().into_iter().zip(value.leaves()).map(|(leaf, value)| {
            let ty = self.b.tables.type_of(leaf);
            let (view, part) = selection.of(&ty);
            let actual = self.b.tables.shape(value).to_vec();
            let fits = self.sizes_equal(&actual, part.shape());
            let message = Message::new("Value of shape ").shape(&actual);
            let message = message.text(" cannot match shape ").shape(part.shape());
            let message = message.text(" of the part that it replaces.");
            let mut certs = self.check(fits, Guards::Value, message);
            certs.extend(&selection.certs);
            self.guarded(ty, Op::Update { array: leaf.array(), view, value }, &certs)
        }))
    }

    fn subscripts(&mut self, indices: &'a [Index]) -> Lowered<Vec<Subscript>> {
        let subscripts = indices.iter().map(|index| match index {
            Index::At(exp) => self.atom(exp).map(Subscript::At),
            Index::Slice { start, end, stride } => Ok(Subscript::Slice {
                start: self.optional_atom(start.as_ref())?,
                end: self.optional_atom(end.as_ref())?,
                stride: self.optional_atom(stride.as_ref())?,
            }),
        });
        subscripts.collect()
    }

    fn select(&mut self, array: &Value, subscripts: &[Subscript]) -> Selection {
        let sizes = self.b.tables.shape(array.atom())[..subscripts.len()].to_vec();
        let (mut selection, mut valid) = (Selection::default(), Atom::from(true));
        let mut message = Message::of(Check::Bounds, "Index [");
        for (axis, (&subscript, &size)) in subscripts.iter().zip(&sizes).enumerate() {
            message = message.text(if axis == 0 { "" } else { ", " });
            let inside = match subscript {
                Subscript::At(index) => {
                    selection.start.push(index);
                    message = message.value(index);
                    self.b.in_bounds(&[index], &[size])
                }
                Subscript::Slice { start, end, stride } => {
                    let (inside, end) =
                        self.slice(start, end, stride.unwrap_or(1.into()), size, &mut selection);
                    message = message.value(selection.start[axis]).text(":").value(end);
                    message =
                        stride.into_iter().fold(message, |m, stride| m.text(":").value(stride));
                    inside
                }
            };
            valid = self.b.and(valid, inside);
        }
        let has_bounds = |subscript: &Subscript| {
            !matches!(
                subscript,
                Subscript::At(_) | Subscript::Slice { start: None, end: None, stride: None }
            )
        };
        let guards = if subscripts.iter().any(has_bounds) { Guards::Size } else { Guards::Value };
        selection.certs = self.check(valid, guards, out_of_bounds(message, &sizes));
        selection
    }

    /// Adds a dimension to the selection, and gives whether it is in bounds, and its end.
    fn slice(
        &mut self,
        start: Option<Atom>,
        end: Option<Atom>,
        stride: Atom,
        size: Atom,
        selection: &mut Selection,
    ) -> (Atom, Atom) {
        let is_whole = start.is_none() && end.is_none();
        let backwards = self.b.lt(stride, 0);
        let last = if backwards == false.into() { size } else { self.b.sub(size, 1) };
        let start = start.unwrap_or_else(|| self.choose(backwards, last, 0.into()));
        let end = end.unwrap_or_else(|| self.choose(backwards, (-1).into(), size));
        let (low, high) = self.ordered(backwards, start, end);
        let reach = if is_whole { size } else { self.b.sub(high, low) };
        let negatable = self.b.max(stride, -i64::MAX);
        let magnitude = self.b.prim(PrimOp::Abs, PrimType::I64, &[negatable]);
        let magnitude = self.b.max(magnitude, 1);
        let length = self.count_steps(reach, magnitude, &[]);
        selection.steps.push(Step { axis: selection.start.len(), stride });
        selection.start.push(start);
        selection.lengths.push(length);
        let moves = self.b.prim(PrimOp::Ne, PrimType::I64, &[stride, 0.into()]);
        if is_whole {
            return (moves, end);
        }
        let ends_inside = if stride == 1.into() {
            let (above, below) = (self.b.le(0, start), self.b.le(end, size));
            self.b.and(above, below)
        } else {
            let steps = self.b.sub(length, 1);
            let offset = self.b.mul(steps, stride);
            let last = self.b.add(start, offset);
            self.b.in_bounds(&[start, last], &[size, size])
        };
        let (ordered, empty) = (self.b.le(low, high), self.b.eq(start, end));
        let inside = self.b.and(ordered, ends_inside);
        let valid = self.b.or(inside, empty);
        (self.b.and(moves, valid), end)
    }

    /// Selects from the outer dimension alone, with a length and a stride for each new one.
    pub fn select_flat(&mut self, array: &Value, offset: Atom, dims: &[(Atom, Atom)]) -> Selection {
        let size = self.size(array, 0);
        let (mut lowest, mut highest) = (offset, offset);
        let (mut natural, mut empty) = (Atom::from(true), Atom::from(false));
        let mut message = Message::of(Check::Bounds, "Index [").value(offset).text(";");
        for (position, &(length, stride)) in dims.iter().enumerate() {
            let steps = self.b.sub(length, 1);
            let reach = self.b.mul(steps, stride);
            let (down, up) = (self.b.min(reach, 0), self.b.max(reach, 0));
            (lowest, highest) = (self.b.add(lowest, down), self.b.add(highest, up));
            let (is_natural, is_zero) = (self.b.le(0, length), self.b.eq(length, 0));
            (natural, empty) = (self.b.and(natural, is_natural), self.b.or(empty, is_zero));
            let separator = if position == 0 { " " } else { ", " };
            message = message.text(separator).value(length).text(":").value(stride);
        }
        let inside = self.b.in_bounds(&[lowest, highest], &[size, size]);
        let fits = self.b.or(inside, empty);
        let valid = self.b.and(natural, fits);
        Selection {
            start: vec![offset],
            steps: dims.iter().map(|&(_, stride)| Step { axis: 0, stride }).collect(),
            lengths: dims.iter().map(|&(length, _)| length).collect(),
            certs: self.check(valid, Guards::Size, out_of_bounds(message, &[size])),
        }
    }
}

fn out_of_bounds(subscripts: Message, sizes: &[Atom]) -> Message {
    subscripts.text("] out of bounds for array of shape ").shape(sizes).text(".")
}
