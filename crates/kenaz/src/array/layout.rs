//! Operations that only move elements. Most of them copy nothing.

use crate::untyped::layout::{self, axis_of};
use crate::value::{atoms_of, from_tensor};
use crate::{Array, Element, Expr, Lift, Matrix, Rank, Row, Vector};

/// An axis is numbered from zero. One that the array lacks is an error of [`compile`](crate::compile).
impl<T: Element, R: Rank> Array<T, R> {
    /// The same elements in row-major order, in another shape. One that has not as many is an error of
    /// the call.
    ///
    /// ```
    /// use kenaz::{Rank2, Vector};
    ///
    /// let pair_sums = kenaz::compile(|xs: Vector<i32>| xs.reshape::<Rank2>((xs.len() / 2, 2)).sum())?;
    /// assert_eq!(pair_sums.call(&[1, 2, 3, 4])?.to_vec()?, [3, 7]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn reshape<S: Rank>(self, shape: impl Lift<S::Index>) -> Array<T, S> {
        Array::new(layout::reshape(&self.used(), &atoms_of(shape)))
    }

    /// The elements in row-major order.
    #[track_caller]
    pub fn flatten(self) -> Vector<T> {
        Array::new(layout::flatten(&self.used()))
    }

    /// The first `count` elements along the last axis, or all if there are fewer.
    #[track_caller]
    pub fn take(self, count: impl Lift<Expr<i64>>) -> Self {
        Array::new(layout::take(&self.used(), count.lift().atom()))
    }

    /// What [`take`](Self::take) leaves.
    #[track_caller]
    pub fn drop(self, count: impl Lift<Expr<i64>>) -> Self {
        Array::new(layout::drop(&self.used(), count.lift().atom()))
    }

    /// The part `start..end` of the last axis. A range that is out of bounds is an error of the call.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let middle = kenaz::compile(|xs: Vector<u8>| xs.slice(1, xs.len() - 1).reverse())?;
    /// assert_eq!(middle.call(b"(abc)")?.as_slice()?, b"cba");
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn slice(self, start: impl Lift<Expr<i64>>, end: impl Lift<Expr<i64>>) -> Self {
        self.slice_axis(R::AXES - 1, start, end)
    }

    /// As [`slice`](Self::slice), along any axis.
    #[track_caller]
    pub fn slice_axis(
        self,
        axis: usize,
        start: impl Lift<Expr<i64>>,
        end: impl Lift<Expr<i64>>,
    ) -> Self {
        let (tensor, axis) = (self.used(), axis_of(axis, R::AXES));
        Array::new(layout::slice(&tensor, axis, start.lift().atom(), end.lift().atom()))
    }

    /// What lies at one index of an axis: a row of a matrix for axis 0, and a column for axis 1. An
    /// index that is out of bounds is an error of the call.
    #[track_caller]
    pub fn index_axis(self, axis: usize, index: impl Lift<Expr<i64>>) -> R::Lower<T> {
        from_tensor(layout::index_axis(&self.used(), axis_of(axis, R::AXES), index.lift().atom()))
    }

    /// `count` copies along a new axis, which becomes the one of this number.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let outer = kenaz::compile(|a: Vector<i32>, b: Vector<i32>| {
    ///     a.replicate(1, b.len()) * b.replicate(0, a.len())
    /// })?;
    /// assert_eq!(outer.call(&[1, 2], &[3, 4, 5])?.to_vec()?, [3, 4, 5, 6, 8, 10]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn replicate(self, axis: usize, count: impl Lift<Expr<i64>>) -> <Self as Row>::Stacked
    where
        Self: Row,
    {
        let (tensor, axis) = (self.used(), axis_of(axis, R::AXES + 1));
        from_tensor(layout::replicate(&tensor, axis, count.lift().atom()))
    }

    /// `self` and then `other`, along the last axis. Other axes that disagree are an error of the call.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let rotate = kenaz::compile(|xs: Vector<i32>| xs.drop(1).concat(xs.take(1)))?;
    /// assert_eq!(rotate.call(&[1, 2, 3])?.to_vec()?, [2, 3, 1]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn concat(self, other: Self) -> Self {
        self.concat_axis(R::AXES - 1, other)
    }

    /// As [`concat`](Self::concat), along any axis.
    #[track_caller]
    pub fn concat_axis(self, axis: usize, other: Self) -> Self {
        Array::new(layout::concat(&self.used(), &other.tensor(), axis_of(axis, R::AXES)))
    }

    /// From last to first, along the last axis.
    #[track_caller]
    pub fn reverse(self) -> Self {
        self.reverse_axis(R::AXES - 1)
    }

    /// As [`reverse`](Self::reverse), along any axis.
    #[track_caller]
    pub fn reverse_axis(self, axis: usize) -> Self {
        Array::new(layout::reverse(&self.used(), axis_of(axis, R::AXES)))
    }

    /// With two axes exchanged.
    #[track_caller]
    pub fn swap_axes(self, a: usize, b: usize) -> Self {
        Array::new(layout::swap_axes(&self.used(), axis_of(a, R::AXES), axis_of(b, R::AXES)))
    }
}

impl<T: Element> Matrix<T> {
    /// With rows for columns.
    #[track_caller]
    pub fn transpose(self) -> Self {
        self.swap_axes(0, 1)
    }
}
