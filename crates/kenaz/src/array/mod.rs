//! Arrays: making them, and reading their shapes and elements.

mod fold;
mod layout;
mod map;
mod permute;
mod scan;
mod stencil;

use std::marker::PhantomData;

pub use map::{Row, stack};
pub use scan::{Scan, Segments};
pub use stencil::{Bordered, Window};

use crate::argument::Results;
use crate::element::{leaf_types, words_of};
use crate::untyped::checks::{check_index, require_shape};
use crate::untyped::control::choose;
use crate::untyped::layout::table;
use crate::untyped::maps::generate;
use crate::untyped::scalar::{add, cast, eq, in_bounds, le, mul, or, select, sub};
use crate::untyped::tensor::{Kind, Tensor, zeros};
use crate::untyped::trace::{Handle, here};
use crate::value::{Parts, atoms_of, from_atoms, next_part, unary};
use crate::{
    Buffer, Choice, Element, ElementExpr, Expr, Lift, Number, Rank, Rank1, Rank2, Result, Value,
};

/// An array that a function takes or computes, with elements `T` and `R` axes.
///
/// Its shape is known only in a call. Folds, scans and the like work along the last axis, once for
/// each index of the others. Arrays that are only passed from one operation to the next are not stored.
///
/// The arithmetic operators work on each element, with an array of the same shape, an expression or a
/// constant on the other side.
///
/// ```
/// use kenaz::{Expr, Vector};
///
/// let saxpy = kenaz::compile(|a: Expr<f32>, x: Vector<f32>, y: Vector<f32>| a * x + y)?;
/// assert_eq!(saxpy.call(2.0, &[1.0, 2.0], &[0.5, 0.5])?.to_vec()?, [2.5, 4.5]);
/// assert!(saxpy.call(2.0, &[1.0, 2.0], &[0.5]).is_err());
/// # kenaz::Result::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Array<T, R> {
    handle: Handle,
    types: PhantomData<(T, R)>,
}

/// An array with one axis.
pub type Vector<T> = Array<T, Rank1>;

/// An array with two axes: rows, and then columns.
pub type Matrix<T> = Array<T, Rank2>;

impl<T: Element, R: Rank> Array<T, R> {
    pub(crate) fn new(tensor: Tensor) -> Self {
        Array { handle: Handle::of_tensor(tensor), types: PhantomData }
    }

    pub(crate) fn tensor(self) -> Tensor {
        let stand_in = || Tensor::stand_in(&leaf_types::<T>(), R::AXES);
        self.handle.tensor().unwrap_or_else(stand_in)
    }

    /// The start of each operation.
    #[track_caller]
    fn used(self) -> Tensor {
        here();
        self.tensor()
    }

    /// The array with `element(index)` at each index. A negative size is an error of the call.
    ///
    /// ```
    /// use kenaz::{Expr, Matrix};
    ///
    /// let identity = kenaz::compile(|n: Expr<i64>| Matrix::<bool>::from_fn((n, n), |(i, j)| i.eq(j)))?;
    /// assert_eq!(identity.call(2)?.to_vec()?, [true, false, false, true]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn from_fn<V, L>(shape: impl Lift<R::Index>, element: impl FnOnce(R::Index) -> L) -> Self
    where
        V: ElementExpr<Output = T>,
        L: Lift<V>,
    {
        here();
        let shape = atoms_of(shape);
        Array::new(generate(&shape, &require_shape(&shape), unary(element)))
    }

    /// The array with one element everywhere.
    #[track_caller]
    pub fn from_elem<V: ElementExpr<Output = T>>(
        shape: impl Lift<R::Index>,
        element: impl Lift<V>,
    ) -> Self {
        Array::from_fn(shape, |_| element)
    }

    /// The size of each axis.
    #[track_caller]
    pub fn shape(self) -> R::Index {
        from_atoms(&self.used().shape)
    }

    /// How many elements it has, in all.
    #[track_caller]
    pub fn len(self) -> Expr<i64> {
        Expr::new(self.used().shape.into_iter().fold(1.into(), mul))
    }

    /// Whether it has no elements.
    #[track_caller]
    pub fn is_empty(self) -> Expr<bool> {
        Expr::new(
            self.used().shape.into_iter().fold(false.into(), |any, size| or(any, eq(size, 0))),
        )
    }

    /// The element at an index. One that is out of bounds is an error of the call, which names this line.
    #[track_caller]
    pub fn at(self, index: impl Lift<R::Index>) -> T::Expr {
        let (tensor, index) = (self.used(), atoms_of(index));
        from_atoms(&tensor.row(&index, &check_index(&index, &tensor.shape)).leaves)
    }

    /// The element at an index, or `None` if that is out of bounds.
    ///
    /// ```
    /// use kenaz::{Expr, Vector};
    ///
    /// let look_up = kenaz::compile(|xs: Vector<u8>, i: Expr<i64>| xs.get(i))?;
    /// assert_eq!([look_up.call(&[7], 0)?, look_up.call(&[7], 1)?], [Some(7), None]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn get(self, index: impl Lift<R::Index>) -> Choice<Option<T>> {
        let (tensor, index) = (self.used(), atoms_of(index));
        let is_inside = in_bounds(&index, &tensor.shape);
        let value = choose(is_inside, || tensor.read(&index), || zeros(&tensor.elements()));
        Expr::<bool>::new(is_inside).then_some(from_atoms::<T::Expr>(&value))
    }
}

impl<T: Element> Vector<T> {
    /// Constants, which become part of the code. Large arrays are better passed as arguments.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let days = kenaz::compile(|months: Vector<i64>| Vector::from_slice(&[31, 28, 31]).gather(months))?;
    /// assert_eq!(days.call(&[1, 0])?.to_vec()?, [28, 31]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn from_slice(elements: &[T]) -> Self {
        here();
        let column = |(at, ty)| {
            let scalar = |&element| kenaz_base::Scalar::from_bits(ty, words_of(element)[at]);
            (ty, elements.iter().map(scalar).collect())
        };
        let columns = leaf_types::<T>().into_iter().enumerate().map(column);
        Array::new(table(columns.collect(), elements.len()))
    }
}

impl Vector<i64> {
    /// The numbers `start..end`, of which there are none unless `start < end`.
    ///
    /// ```
    /// use kenaz::{Expr, Vector};
    ///
    /// let squares = kenaz::compile(|n: Expr<i64>| Vector::range(1, n).map(|i| i * i))?;
    /// assert_eq!(squares.call(4)?.to_vec()?, [1, 4, 9]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn range(start: impl Lift<Expr<i64>>, end: impl Lift<Expr<i64>>) -> Self {
        here();
        let (start, end) = (start.lift().atom(), end.lift().atom());
        let length = select(le(start, end), sub(end, start), 0);
        Vector::steps(Expr::new(start), 1, Expr::new(length))
    }
}

impl<T: Number> Vector<T> {
    /// `start + i * step`, for each `i` below `length`.
    #[track_caller]
    pub fn steps(
        start: impl Lift<Expr<T>>,
        step: impl Lift<Expr<T>>,
        length: impl Lift<Expr<i64>>,
    ) -> Self {
        here();
        let (start, step, shape) = (start.lift().atom(), step.lift().atom(), atoms_of(length));
        let element = |index: &[_]| vec![add(start, mul(cast(index[0], T::TYPE), step))];
        Array::new(generate(&shape, &require_shape(&shape), element))
    }
}

impl<T: Element, R: Rank> Value for Array<T, R> {
    type Output = Buffer<T, R>;

    fn describe(kinds: &mut Vec<Kind>) {
        kinds.push(Kind { elements: leaf_types::<T>(), rank: R::AXES });
    }

    fn take_apart(self, parts: &mut Vec<Tensor>) {
        parts.push(self.tensor());
    }

    fn put_together(parts: &mut Parts) -> Self {
        Array::new(next_part(parts))
    }

    fn output(results: &mut Results) -> Result<Buffer<T, R>> {
        Ok(Buffer::of((0..T::LEAVES).map(|_| results.array()).collect()))
    }
}

impl<T, R> Lift<Array<T, R>> for Array<T, R> {
    fn lift(self) -> Self {
        self
    }
}
