//! Reading and writing at computed indices, and keeping some of the elements.

use kenaz_base::{PrimOp, PrimType};

use super::fold::monoid;
use crate::untyped::checks::{SHAPES_DISAGREE, check_index, conform, require_shape};
use crate::untyped::fold::fold;
use crate::untyped::layout::flatten;
use crate::untyped::maps::{generate, map};
use crate::untyped::monoid::Monoid;
use crate::untyped::scalar::cast;
use crate::untyped::scatter::{checked, compact, scatter};
use crate::untyped::tensor::Tensor;
use crate::value::{atoms_of, from_tensor, unary};
use crate::{Array, Choice, Element, Expr, Lift, Rank, Value, Vector};

/// An index as an element: `i64`, or a tuple of them.
type Index<R> = <<R as Rank>::Index as Value>::Output;

/// An index that is out of bounds is an error of the call.
impl<T: Element, R: Rank> Array<T, R> {
    /// The array of this shape, whose element at each index is that of `self` at `from(index)`.
    ///
    /// ```
    /// use kenaz::{Rank1, Vector};
    ///
    /// let evens = kenaz::compile(|xs: Vector<u8>| xs.backpermute::<Rank1, _>(xs.len() / 2, |i| 2 * i))?;
    /// assert_eq!(evens.call(b"abcdef")?.as_slice()?, b"ace");
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn backpermute<S: Rank, L: Lift<R::Index>>(
        self,
        shape: impl Lift<S::Index>,
        from: impl FnOnce(S::Index) -> L,
    ) -> Array<T, S> {
        let (tensor, shape) = (self.used(), atoms_of(shape));
        Array::new(generate(&shape, &require_shape(&shape), |index| {
            let from = unary(from)(index);
            tensor.row(&from, &check_index(&from, &tensor.shape)).leaves
        }))
    }

    /// The elements at these indices.
    #[track_caller]
    pub fn gather<S: Rank>(self, indices: Array<Index<R>, S>) -> Array<T, S> {
        let tensor = self.used();
        let element = |index: &[_]| tensor.row(index, &check_index(index, &tensor.shape)).leaves;
        Array::new(map(&indices.tensor(), element))
    }

    /// A copy, with each of `values` at its index. The two arrays must agree in shape.
    ///
    /// Of several values for one index, one wins; if they are tuples or structs, one for each field.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let invert = kenaz::compile(|order: Vector<i64>| order.scatter(order, Vector::range(0, order.len())))?;
    /// assert_eq!(invert.call(&[2, 0, 1])?.to_vec()?, [1, 2, 0]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn scatter<S: Rank>(self, indices: Array<Index<R>, S>, values: Array<T, S>) -> Self {
        let (base, indices) = (self.used(), indices.tensor());
        let values = conform(&values.tensor(), &indices.shape, SHAPES_DISAGREE);
        Array::new(scatter(&base, None, &indices.shape, |at| {
            checked(true.into(), &indices.read(at), values.read(at), &base.shape)
        }))
    }

    /// A copy, into which each of `values` is combined where `to` sends its index. `None` drops it.
    ///
    /// The operator must be associative and commutative. It needs no neutral element.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let histogram = kenaz::compile(|digits: Vector<i64>| {
    ///     let bin = |i| digits.at(i).lt(4).then_some(digits.at(i));
    ///     Vector::from_elem(4, 0).permute(digits.map(|_| 1), bin, |a, b| a + b)
    /// })?;
    /// assert_eq!(histogram.call(&[3, 1, 9, 3])?.to_vec()?, [0, 1, 0, 2]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn permute<S: Rank, I: Lift<Choice<Option<Index<R>>>>, L: Lift<T::Expr>>(
        self,
        values: Array<T, S>,
        to: impl FnOnce(S::Index) -> I,
        combine: impl FnOnce(T::Expr, T::Expr) -> L,
    ) -> Self {
        let (base, values) = (self.used(), values.tensor());
        Array::new(scatter(&base, Some(&monoid::<T, L>(combine)), &values.shape, |at| {
            let place = unary(to)(at);
            checked(cast(place[0], PrimType::Bool), &place[1..], values.read(at), &base.shape)
        }))
    }
}

impl<T: Element, R: Rank> Array<T, R> {
    /// The elements of which `keep` holds in row-major order, and how many come from each vector along
    /// the last axis.
    ///
    /// ```
    /// use kenaz::Matrix;
    ///
    /// let sparse = kenaz::compile(|m: Matrix<i32>| m.filter_rows(|x| x.ne(0)))?;
    /// let (values, counts) = sparse.call((&[0, 5, 0, 7, 0, 9][..], [2, 3]))?;
    /// assert_eq!((values.to_vec()?, counts.to_vec()?), (vec![5, 7, 9], vec![1, 2]));
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn filter_rows(
        self,
        keep: impl FnOnce(T::Expr) -> Expr<bool>,
    ) -> (Vector<T>, R::Lower<i64>) {
        self.compact_rows(self.map(keep))
    }

    /// As [`filter_rows`](Self::filter_rows), by an array of flags of the same shape.
    #[track_caller]
    pub fn compact_rows(self, flags: Array<bool, R>) -> (Vector<T>, R::Lower<i64>) {
        let (tensor, flags) = self.with_flags(flags);
        let ones = map(&flags, |flag| vec![cast(flag[0], PrimType::I64)]);
        let counts = fold(&ones, &Monoid::of(PrimOp::Add, PrimType::I64), Some(&[0.into()]));
        (Array::new(compact(&flatten(&tensor), &flatten(&flags))), from_tensor(counts))
    }

    #[track_caller]
    fn with_flags(self, flags: Array<bool, R>) -> (Tensor, Tensor) {
        let tensor = self.used();
        let flags = conform(&flags.tensor(), &tensor.shape, SHAPES_DISAGREE);
        (tensor, flags)
    }
}

impl<T: Element> Vector<T> {
    /// The elements of which `keep` holds, in order.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let odd = kenaz::compile(|xs: Vector<i32>| xs.filter(|x| (x % 2).ne(0)))?;
    /// assert_eq!(odd.call(&[1, 2, -3, 4])?.to_vec()?, [1, -3]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn filter(self, keep: impl FnOnce(T::Expr) -> Expr<bool>) -> Self {
        self.compact(self.map(keep))
    }

    /// The elements whose flags are true, in order. There must be as many flags as elements.
    #[track_caller]
    pub fn compact(self, flags: Vector<bool>) -> Self {
        let (tensor, flags) = self.with_flags(flags);
        Array::new(compact(&tensor, &flags))
    }
}
