//! Scans, and segments.

use std::marker::PhantomData;

use super::fold::monoid;
use crate::untyped::fold::fold_all;
use crate::untyped::scan::{Form, Scanner};
use crate::untyped::segments;
use crate::untyped::tensor::Tensor;
use crate::untyped::trace::{self, Scope, here};
use crate::value::{atoms_of, from_tensor};
use crate::{Array, Element, ElementExpr, Expr, Lift, Rank, Value, Vector};

/// The running results of an associative operator along the last axis. Its methods choose the form.
///
/// | for `[a, b, c]` | from the left | after [`rev`](Self::rev) |
/// |---|---|---|
/// | [`inclusive()`](Self::inclusive) | `[a, a+b, a+b+c]` | `[a+b+c, b+c, c]` |
/// | [`inclusive_from(s)`](Self::inclusive_from) | `[s+a, s+a+b, s+a+b+c]` | `[a+b+c+s, b+c+s, c+s]` |
/// | [`exclusive(s)`](Self::exclusive) | `[s, s+a, s+a+b]` | `[b+c+s, c+s, s]` |
/// | [`complete(s)`](Self::complete) | `[s, s+a, s+a+b, s+a+b+c]` | `[a+b+c+s, b+c+s, c+s, s]` |
///
/// A scan of [`Segments`] does this for each segment, and joins the results.
///
/// ```
/// use kenaz::Vector;
///
/// let sums = kenaz::compile(|xs: Vector<i32>| {
///     (xs.scan(|a, b| a + b).inclusive(), xs.scan(|a, b| a + b).rev().complete(10))
/// })?;
/// let (so_far, to_come) = sums.call(&[1, 2, 3])?;
/// assert_eq!((so_far.to_vec()?, to_come.to_vec()?), (vec![1, 3, 6], vec![16, 15, 13, 10]));
/// # kenaz::Result::Ok(())
/// ```
#[must_use]
pub struct Scan<T, R, Totals> {
    array: Array<T, R>,
    /// Its atoms are those of this scope.
    scanner: (Scanner, Scope),
    is_backwards: bool,
    totals: PhantomData<Totals>,
}

/// An array whose last axis is cut into consecutive runs.
///
/// ```
/// use kenaz::Vector;
///
/// let sums = kenaz::compile(|xs: Vector<i32>, lengths: Vector<i64>| {
///     let runs = xs.segments(lengths);
///     (runs.fold(0, |a, b| a + b), runs.scan(|a, b| a + b).inclusive())
/// })?;
/// let (totals, so_far) = sums.call(&[1, 2, 3, 4, 5], &[2, 0, 3])?;
/// assert_eq!((totals.to_vec()?, so_far.to_vec()?), (vec![3, 0, 12], vec![1, 3, 3, 7, 12]));
/// # kenaz::Result::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Segments<T, R> {
    array: Array<T, R>,
    offsets: Vector<i64>,
    count: Expr<i64>,
}

impl<T: Element, R: Rank> Array<T, R> {
    /// Begins a [`Scan`] along the last axis.
    #[track_caller]
    pub fn scan<L: Lift<T::Expr>>(
        self,
        combine: impl FnOnce(T::Expr, T::Expr) -> L,
    ) -> Scan<T, R, R::Lower<T>> {
        here();
        Scan::new(self, Scanner { monoid: monoid::<T, L>(combine), segments: None })
    }

    /// Cuts the last axis into runs of these lengths. Unless they are not negative and add up to its
    /// size, that is an error of the call.
    #[track_caller]
    pub fn segments(self, lengths: Vector<i64>) -> Segments<T, R> {
        let (length, lengths) = (self.used().last_size(), lengths.tensor());
        let offsets = Array::new(segments::offsets(&lengths, length));
        Segments { array: self, offsets, count: Expr::new(lengths.last_size()) }
    }
}

impl<T: Element, R: Rank, Totals: Value> Scan<T, R, Totals> {
    fn new(array: Array<T, R>, scanner: Scanner) -> Self {
        Scan { array, scanner: (scanner, trace::scope()), is_backwards: false, totals: PhantomData }
    }

    /// Goes from the last element to the first. The operands keep their order, and a seed is on the right.
    pub fn rev(self) -> Self {
        Scan { is_backwards: !self.is_backwards, ..self }
    }

    fn run(self, form: Form) -> (Array<T, R>, Option<Tensor>) {
        let (tensor, (mut scanner, scope)) = (self.array.tensor(), self.scanner);
        if !trace::admits(scope) {
            // Any operator will do for a trace that is thrown away.
            let one_segment = Vector::<i64>::from_slice(&[0]);
            scanner.monoid = monoid::<T, T::Expr>(|a, _| a);
            scanner.segments = scanner.segments.map(|_| self.array.segments(one_segment).untyped());
        }
        let direction = if self.is_backwards { Scanner::backwards } else { Scanner::forwards };
        let mut results = direction(&scanner, &tensor, form);
        (Array::new(results.remove(0)), results.pop())
    }

    /// The result after each element.
    #[track_caller]
    pub fn inclusive(self) -> Array<T, R> {
        here();
        self.run(Form::Inclusive(None)).0
    }

    /// The result after each element, starting from a seed.
    #[track_caller]
    pub fn inclusive_from(self, seed: impl Lift<T::Expr>) -> Array<T, R> {
        here();
        self.run(Form::Inclusive(Some(&atoms_of(seed)))).0
    }

    /// The result before each element, starting from a seed.
    #[track_caller]
    pub fn exclusive(self, seed: impl Lift<T::Expr>) -> Array<T, R> {
        here();
        self.run(Form::Exclusive(&atoms_of(seed))).0
    }

    /// [`exclusive`](Self::exclusive), and the totals that it leaves out.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let lay_out = kenaz::compile(|sizes: Vector<i64>| sizes.scan(|a, b| a + b).exclusive_with_total(0))?;
    /// let (starts, total) = lay_out.call(&[3, 1, 4])?;
    /// assert_eq!((starts.to_vec()?, total), (vec![0, 3, 4], 8));
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn exclusive_with_total(self, seed: impl Lift<T::Expr>) -> (Array<T, R>, Totals) {
        here();
        let (before, totals) = self.run(Form::WithTotals(&atoms_of(seed)));
        (before, from_tensor(totals.expect("this form has totals")))
    }

    /// The seed, and then the result after each element: one more than there are elements.
    #[track_caller]
    pub fn complete(self, seed: impl Lift<T::Expr>) -> Array<T, R> {
        here();
        self.run(Form::Complete(&atoms_of(seed))).0
    }
}

impl<T: Element, R: Rank> Segments<T, R> {
    fn untyped(self) -> segments::Segments {
        let length = self.array.tensor().last_size();
        segments::Segments { count: self.count.atom(), offsets: self.offsets.tensor(), length }
    }

    fn each(self, work: impl FnOnce(&Tensor) -> Tensor) -> Tensor {
        self.untyped().map(&self.array.tensor(), |segment| work(segment).leaves)
    }

    /// What `function` makes of each segment.
    #[track_caller]
    pub fn map<V: ElementExpr, L: Lift<V>>(
        self,
        function: impl FnOnce(Vector<T>) -> L,
    ) -> Array<V::Output, R> {
        here();
        let element = |segment: &Tensor| atoms_of(function(Array::new(segment.clone())));
        Array::new(self.each(|segment| Tensor::scalars(element(segment))))
    }

    /// The [`fold`](Array::fold) of each segment.
    #[track_caller]
    pub fn fold<L: Lift<T::Expr>>(
        self,
        seed: impl Lift<T::Expr>,
        combine: impl FnOnce(T::Expr, T::Expr) -> L,
    ) -> Array<T, R> {
        here();
        let (seed, monoid) = (atoms_of(seed), monoid::<T, L>(combine));
        Array::new(self.each(|segment| fold_all(segment, &monoid, Some(&seed))))
    }

    /// The [`reduce`](Array::reduce) of each segment. An empty one is an error of the call.
    #[track_caller]
    pub fn reduce<L: Lift<T::Expr>>(
        self,
        combine: impl FnOnce(T::Expr, T::Expr) -> L,
    ) -> Array<T, R> {
        here();
        let monoid = monoid::<T, L>(combine);
        Array::new(self.each(|segment| fold_all(segment, &monoid, None)))
    }

    /// Begins a [`Scan`] that starts again with each segment.
    #[track_caller]
    pub fn scan<L: Lift<T::Expr>>(
        self,
        combine: impl FnOnce(T::Expr, T::Expr) -> L,
    ) -> Scan<T, R, Array<T, R>> {
        here();
        let scanner = Scanner { monoid: monoid::<T, L>(combine), segments: Some(self.untyped()) };
        Scan::new(self.array, scanner)
    }
}
