//! Reductions.

use kenaz_base::{PrimOp, Scalar as Constant};

use crate::element::leaf_types;
use crate::untyped::fold::{fold, fold_all, position_of};
use crate::untyped::monoid::Monoid;
use crate::value::{atoms_of, binary, from_tensor};
use crate::{Array, Element, Lift, Number, Rank, Scalar};

pub(super) fn monoid<T: Element, L: Lift<T::Expr>>(
    combine: impl FnOnce(T::Expr, T::Expr) -> L,
) -> Monoid {
    Monoid::new(&leaf_types::<T>(), binary(combine))
}

/// An operator must be associative, since the work is shared out. It need not commute, and a seed need
/// not be neutral: it is combined once, on the left.
impl<T: Element, R: Rank> Array<T, R> {
    /// Combines the seed and the elements along the last axis.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// // Composes the functions `x -> a * x + b`, in order.
    /// let compose = kenaz::compile(|lines: Vector<(i32, i32)>| {
    ///     lines.fold((1, 0), |(a, b), (c, d)| (a * c, b * c + d))
    /// })?;
    /// assert_eq!(compose.call(&[(2, 1), (3, 0)])?, (6, 3));
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn fold<L: Lift<T::Expr>>(
        self,
        seed: impl Lift<T::Expr>,
        combine: impl FnOnce(T::Expr, T::Expr) -> L,
    ) -> R::Lower<T> {
        from_tensor(fold(&self.used(), &monoid::<T, L>(combine), Some(&atoms_of(seed))))
    }

    /// As [`fold`](Self::fold), with no seed. An empty axis is an error of the call.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let span = kenaz::compile(|xs: Vector<i32>| {
    ///     xs.zip(xs).reduce(|(low, high), (a, b)| (low.min(a), high.max(b)))
    /// })?;
    /// assert_eq!(span.call(&[4, -1, 7])?, (-1, 7));
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn reduce<L: Lift<T::Expr>>(
        self,
        combine: impl FnOnce(T::Expr, T::Expr) -> L,
    ) -> R::Lower<T> {
        from_tensor(fold(&self.used(), &monoid::<T, L>(combine), None))
    }

    /// As [`fold`](Self::fold), over all the elements in row-major order.
    #[track_caller]
    pub fn fold_all<L: Lift<T::Expr>>(
        self,
        seed: impl Lift<T::Expr>,
        combine: impl FnOnce(T::Expr, T::Expr) -> L,
    ) -> T::Expr {
        from_tensor(fold_all(&self.used(), &monoid::<T, L>(combine), Some(&atoms_of(seed))))
    }

    /// As [`reduce`](Self::reduce), over all the elements in row-major order.
    #[track_caller]
    pub fn reduce_all<L: Lift<T::Expr>>(
        self,
        combine: impl FnOnce(T::Expr, T::Expr) -> L,
    ) -> T::Expr {
        from_tensor(fold_all(&self.used(), &monoid::<T, L>(combine), None))
    }
}

impl<T: Scalar, R: Rank> Array<T, R> {
    #[track_caller]
    fn fold_by(self, op: PrimOp, seed: Option<i128>) -> R::Lower<T> {
        let seed = seed.map(|seed| [Constant::from_int(T::TYPE, seed).into()]);
        from_tensor(fold(&self.used(), &Monoid::of(op, T::TYPE), seed.as_ref().map(|it| &it[..])))
    }
}

/// Each works along the last axis. The extremes pass over NaN, and of an empty axis they are an error
/// of the call.
///
/// ```
/// use kenaz::Vector;
///
/// let summary = kenaz::compile(|xs: Vector<f64>| (xs.sum() / xs.len().cast::<f64>(), xs.max(), xs.argmax()))?;
/// assert_eq!(summary.call(&[1.0, 5.0, 3.0])?, (3.0, 5.0, 1));
/// # kenaz::Result::Ok(())
/// ```
impl<T: Number, R: Rank> Array<T, R> {
    /// The sum.
    #[track_caller]
    pub fn sum(self) -> R::Lower<T> {
        self.fold_by(PrimOp::Add, Some(0))
    }

    /// The product.
    #[track_caller]
    pub fn product(self) -> R::Lower<T> {
        self.fold_by(PrimOp::Mul, Some(1))
    }

    /// The least element.
    #[track_caller]
    pub fn min(self) -> R::Lower<T> {
        self.fold_by(PrimOp::Min, None)
    }

    /// The greatest element.
    #[track_caller]
    pub fn max(self) -> R::Lower<T> {
        self.fold_by(PrimOp::Max, None)
    }

    /// The first position of the least element.
    #[track_caller]
    pub fn argmin(self) -> R::Lower<i64> {
        from_tensor(position_of(PrimOp::Min, &self.used()))
    }

    /// The first position of the greatest element.
    #[track_caller]
    pub fn argmax(self) -> R::Lower<i64> {
        from_tensor(position_of(PrimOp::Max, &self.used()))
    }
}

impl<R: Rank> Array<bool, R> {
    /// Whether every element along the last axis is true.
    #[track_caller]
    pub fn all(self) -> R::Lower<bool> {
        self.fold_by(PrimOp::And, Some(1))
    }

    /// Whether some element along the last axis is true.
    #[track_caller]
    pub fn any(self) -> R::Lower<bool> {
        self.fold_by(PrimOp::Or, Some(0))
    }
}
