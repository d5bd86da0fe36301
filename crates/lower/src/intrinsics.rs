//! The intrinsics that the prelude is written with.

use kenaz_ir::{self as ir, Atom, Op, Operator, Var, View};
use kenaz_sema::typed::{Intrinsic, Type};

use crate::checks::{Guards, Message};
use crate::combinators::rows_of;
use crate::shape::Sizes;
use crate::value::{Shape, Tree, Value};
use crate::{Lowered, Lowerer};

impl<'a> Lowerer<'a> {
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
        ty: &'a Type,
    ) -> Lowered<Value> {
        use Intrinsic::*;
        match (intrinsic, args) {
            (Map, [function, array]) => {
                let row = rows_of(&self.shape(ty, Sizes::All)?);
                self.map(self.size(array, 0), &row, |this, index| {
                    let row = this.row(array, index);
                    this.apply(function, [row])
                })
            }
            (Reduce | ReduceComm | Scan, [function, neutral, array]) => {
                let row = self.row_shape(array, 1);
                let operator =
                    self.operator_of(function, neutral, &row, intrinsic == ReduceComm)?;
                Ok(if intrinsic == Scan {
                    self.scan(operator, array)
                } else {
                    self.reduce(operator, array)
                })
            }
            (Hist(rank), [destination, function, neutral, indices, values]) => {
                let element = self.row_shape(destination, rank.into());
                let operator = self.operator_of(function, neutral, &element, true)?;
                self.scatter(destination, Some(operator), indices, values)
            }
            (Scatter(_), [destination, indices, values]) => {
                self.scatter(destination, None, indices, values)
            }
            (FlatMap, [function, array]) => {
                self.shape(ty, Sizes::All).and_then(|shape| self.flat_map(function, array, &shape))
            }
            (Iota, [size]) => Ok(self.generate(size.atom(), size, |index| vec![index])),
            (Replicate, [size, row]) => Ok(self.generate(size.atom(), row, |_| row.leaves())),
            (Concat, [left, right]) => self.concat(left, right),
            (Copy | Manifest, [value]) => {
                Ok(value.map(|&leaf| match self.b.tables.type_of(leaf) {
                    ty if ty.is_array() => self.b.bind(ty, Op::Copy(leaf.array())).into(),
                    _ => leaf,
                }))
            }
            (Zip, _) => Ok(Tree::Record(args.to_vec())),
            (Unzip, [array]) => Ok(array.clone()),
            (Flatten, [array]) => {
                let size = self.b.mul(self.size(array, 0), self.size(array, 1));
                Ok(self.reshape(array, 2, &[size], &[]))
            }
            (Unflatten, [rows, columns, array]) => {
                Ok(self.unflatten(rows.atom(), columns.atom(), array))
            }
            (Transpose, [array]) => Ok(array.map(|leaf| self.transpose(leaf.array()).into())),
            (FlatIndex(_), [array, offset, dims @ ..]) => {
                let dims: Vec<_> =
                    dims.chunks(2).map(|dim| (dim[0].atom(), dim[1].atom())).collect();
                let selection = self.select_flat(array, offset.atom(), &dims);
                Ok(self.read(array, &selection))
            }
            (FlatUpdate(_), [array, offset, strides @ .., value]) => {
                let lengths = self.b.tables.shape(value.atom()).iter().copied();
                let dims: Vec<_> = lengths.zip(strides.iter().map(Value::atom)).collect();
                let selection = self.select_flat(array, offset.atom(), &dims);
                Ok(self.write(array, &selection, value))
            }
            (ScatterStream, [destination, function, array]) => {
                self.stream(destination, None, function, array)
            }
            (HistStream, [destination, combine, neutral, function, array]) => {
                let element = self.row_shape(destination, 1);
                let operator = self.operator_of(combine, neutral, &element, true)?;
                self.stream(destination, Some(operator), function, array)
            }
            (AccWrite, [accumulator, index, value]) => self.write_to(accumulator, index, value),
            (WithVjp, [function, adjoint, argument]) => self.with_vjp(function, adjoint, argument),
            (Jvp2, [function, argument, tangent]) => self.jvp(function, argument, tangent),
            (Vjp2, [function, argument, adjoint]) => self.vjp(function, argument, adjoint),
            _ => unreachable!("{intrinsic:?} has all its arguments"),
        }
    }

    fn operator_of(
        &mut self,
        function: &Value,
        neutral: &Value,
        operand: &Shape,
        commutative: bool,
    ) -> Lowered<Operator> {
        self.operator(operand, neutral, commutative, |this, a, b| this.apply(function, [a, b]))
    }

    /// An array of a size that may be negative, with rows like `row`.
    fn generate(
        &mut self,
        size: Atom,
        row: &Value,
        leaves: impl FnOnce(Atom) -> Vec<Atom>,
    ) -> Value {
        let certs = self.check_sizes(&[size]);
        let arrays = self.b.tabulate(size, |_, index| leaves(index));
        self.guard_last(&certs);
        row.with_leaves(arrays)
    }

    pub fn concat(&mut self, left: &Value, right: &Value) -> Lowered<Value> {
        let (split, row) = (self.size(left, 0), self.row_shape(left, 1));
        let right = self.resize(right, &Shape::of_array(None, &row));
        let size = self.b.add(split, self.size(&right, 0));
        self.map(size, &row, |this, index| {
            let from_right = |this: &mut Self| {
                let index = this.b.sub(index, split);
                Ok(this.row(&right, index))
            };
            let is_left = this.b.lt(index, split);
            this.branch(is_left, |this| Ok(this.row(left, index)), from_right)
        })
    }

    /// Replaces the outer `depth` dimensions.
    fn reshape(&mut self, array: &Value, depth: usize, sizes: &[Atom], certs: &[Var]) -> Value {
        array.map(|&leaf| {
            let ty = self.b.tables.type_of(leaf).peel(depth).lift(sizes);
            self.guarded(ty, Op::Reshape(leaf.array()), certs).into()
        })
    }

    fn unflatten(&mut self, rows: Atom, columns: Atom, array: &Value) -> Value {
        let (length, product) = (self.size(array, 0), self.b.mul(rows, columns));
        let mut valid = self.b.eq(product, length);
        for size in [rows, columns] {
            let natural = self.b.le(0, size);
            valid = self.b.and(valid, natural);
        }
        let message = Message::new("Cannot unflatten array of shape ").shape(&[length]);
        let message = message.text(" to array of shape ").shape(&[rows, columns]).text(".");
        let certs = self.check(valid, Guards::Size, message);
        self.reshape(array, 1, &[rows, columns], &certs)
    }

    fn transpose(&mut self, array: Var) -> Var {
        let mut ty: ir::Type = self.b.tables.type_of(array);
        let mut order: Vec<usize> = (0..ty.rank()).collect();
        order.swap(0, 1);
        ty.shape_mut().swap(0, 1);
        self.b.bind(ty, Op::View(array, View::permutation(&order)))
    }

    fn scatter(
        &mut self,
        destination: &Value,
        operator: Option<Operator>,
        indices: &Value,
        values: &Value,
    ) -> Lowered<Value> {
        self.accumulate(destination, operator, self.size(indices, 0), |this, handle, index| {
            let (place, value) = (this.row(indices, index), this.row(values, index));
            this.write_through(handle, &place, &value);
            Ok(())
        })
    }

    pub fn write_through(&mut self, handle: Var, place: &Value, value: &Value) {
        let write = Op::Write { handle, indices: place.leaves(), values: value.leaves() };
        self.b.push(Vec::new(), write, Vec::new());
    }
}
