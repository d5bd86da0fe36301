//! Maps and zips.

use crate::untyped::checks::require_shape;
use crate::untyped::layout::{zip, zip_exact};
use crate::untyped::maps::{self, flat_map, generate};
use crate::untyped::tensor::Tensor;
use crate::untyped::trace::here;
use crate::value::{atoms_of, binary, from_atoms, from_parts, from_tensor, unary};
use crate::{Array, Element, ElementExpr, Expr, Lift, Rank, Value, Vector};

/// A value of which an array can be stacked, one for each index of a new first axis.
pub trait Row: Value {
    /// A vector for an element, an array with one more axis for an array, and a tuple of such arrays
    /// for a tuple.
    type Stacked: Value;

    #[doc(hidden)]
    fn as_rows(self, rows: &mut Vec<Tensor>) {
        rows.push(Tensor::scalars(atoms_of::<Self>(self)));
    }
}

fn rows_of<V: Row>(value: impl Lift<V>) -> Vec<Tensor> {
    let mut rows = Vec::new();
    value.lift().as_rows(&mut rows);
    rows
}

/// Stacks `row(i)` for each `i` below `count`. Rows of different shapes are an error of the call.
///
/// ```
/// use kenaz::Vector;
///
/// let shifts = kenaz::compile(|xs: Vector<i64>| kenaz::stack(2, |i| xs + i))?;
/// let table = shifts.call(&[10, 20, 30])?;
/// assert_eq!((table.shape(), table.as_slice()?), (&[2, 3][..], &[10, 20, 30, 11, 21, 31][..]));
/// # kenaz::Result::Ok(())
/// ```
#[track_caller]
pub fn stack<V: Row, L: Lift<V>>(
    count: impl Lift<Expr<i64>>,
    row: impl FnOnce(Expr<i64>) -> L,
) -> V::Stacked {
    here();
    let count = atoms_of(count);
    let certs = require_shape(&count);
    from_parts(maps::stack(&count, certs, |index| rows_of(row(from_atoms(index)))))
}

impl<T: Element, R: Rank> Array<T, R> {
    /// The array of what `function` makes of each element.
    ///
    /// The closure can use the values around it, and array operations of its own.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let ranks = kenaz::compile(|xs: Vector<f32>| {
    ///     xs.map(|x| xs.map(|other| other.lt(x).cast::<i32>()).sum())
    /// })?;
    /// assert_eq!(ranks.call(&[0.5, 0.1, 0.9])?.to_vec()?, [1, 0, 2]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn map<V: ElementExpr, L: Lift<V>>(
        self,
        function: impl FnOnce(T::Expr) -> L,
    ) -> Array<V::Output, R> {
        Array::new(maps::map(&self.used(), unary(function)))
    }

    /// As [`map`](Self::map), with each element's index before it.
    #[track_caller]
    pub fn indexed_map<V: ElementExpr, L: Lift<V>>(
        self,
        function: impl FnOnce(R::Index, T::Expr) -> L,
    ) -> Array<V::Output, R> {
        let tensor = self.used();
        Array::new(generate(&tensor.shape, &[], |at| binary(function)(at, &tensor.read(at))))
    }

    /// Stacks what `function` makes of each row along the first axis. A vector's rows are its elements.
    /// Results of different shapes are an error of the call.
    ///
    /// ```
    /// use kenaz::Matrix;
    ///
    /// let product = kenaz::compile(|a: Matrix<f64>, b: Matrix<f64>| {
    ///     a.map_rows(|row| b.transpose().map_rows(|column| (row * column).sum()))
    /// })?;
    /// let (a, b) = ([1.0, 2.0, 3.0, 4.0], [5.0, 6.0]);
    /// assert_eq!(product.call((&a[..], [2, 2]), (&b[..], [2, 1]))?.to_vec()?, [17.0, 39.0]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn map_rows<V: Row, L: Lift<V>>(
        self,
        function: impl FnOnce(R::Lower<T>) -> L,
    ) -> V::Stacked {
        let tensor = self.used();
        from_parts(maps::stack(&tensor.shape[..1], Vec::new(), |index| {
            rows_of(function(from_tensor(tensor.row(index, &[]))))
        }))
    }

    /// The pairs of elements, at each index that both arrays have.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let steps = kenaz::compile(|xs: Vector<i32>| xs.zip(xs.drop(1)).map(|(a, b)| b - a))?;
    /// assert_eq!(steps.call(&[1, 4, 9])?.to_vec()?, [3, 5]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn zip<U: Element>(self, other: Array<U, R>) -> Array<(T, U), R> {
        Array::new(zip(&self.used(), &other.tensor()))
    }

    /// As [`zip`](Self::zip), but shapes that disagree are an error of the call.
    #[track_caller]
    pub fn zip_exact<U: Element>(self, other: Array<U, R>) -> Array<(T, U), R> {
        Array::new(zip_exact(&self.used(), &other.tensor()))
    }

    /// [`zip`](Self::zip), and then [`map`](Self::map).
    #[track_caller]
    pub fn zip_with<U: Element, V: ElementExpr, L: Lift<V>>(
        self,
        other: Array<U, R>,
        function: impl FnOnce(T::Expr, U::Expr) -> L,
    ) -> Array<V::Output, R> {
        self.zip(other).map(|(a, b)| function(a, b))
    }
}

impl<A: Element, B: Element, R: Rank> Array<(A, B), R> {
    /// The arrays of the two components. It costs nothing, and neither does a map that picks fields.
    #[track_caller]
    pub fn unzip(self) -> (Array<A, R>, Array<B, R>) {
        let mut first = self.used();
        let second = Tensor::new(&first.shape, first.leaves.split_off(A::LEAVES));
        (Array::new(first), Array::new(second))
    }
}

impl<T: Element> Vector<T> {
    /// Joins the vectors that `function` makes of the elements. They may differ in length.
    #[track_caller]
    pub fn flat_map<U: Element>(self, function: impl FnOnce(T::Expr) -> Vector<U>) -> Vector<U> {
        let tensor = self.used();
        let piece = |index| function(from_atoms(&tensor.read(&[index]))).tensor();
        Array::new(flat_map(tensor.last_size(), piece))
    }

    /// Replaces each `x` by `element(x, i)` for each `i` below `count(x)`. A negative count is an error
    /// of the call.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let decode = kenaz::compile(|runs: Vector<(u8, i64)>| runs.expand(|run| run.1, |run, _| run.0))?;
    /// assert_eq!(decode.call(&[(b'a', 3), (b'b', 0), (b'c', 1)])?.as_slice()?, b"aaac");
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn expand<C: Lift<Expr<i64>>, V: ElementExpr, L: Lift<V>>(
        self,
        count: impl FnOnce(T::Expr) -> C,
        element: impl FnOnce(T::Expr, Expr<i64>) -> L,
    ) -> Vector<V::Output> {
        let tensor = self.used();
        Array::new(flat_map(tensor.last_size(), |index| {
            let source = tensor.read(&[index]);
            let shape = unary(count)(&source);
            generate(&shape, &require_shape(&shape), |at| binary(element)(&source, at))
        }))
    }
}
