//! Scalar expressions.

mod math;
mod operators;

use std::marker::PhantomData;

use kenaz_base::PrimOp;
use kenaz_ir::Atom;

use crate::argument::Results;
use crate::untyped::control::branch;
use crate::untyped::scalar::{cast, prim, select_each};
use crate::untyped::tensor::{Kind, Tensor};
use crate::untyped::trace::{self, Scope, here};
use crate::value::{Parts, atoms_of, from_atoms, from_parts, next_part, parts_of};
use crate::{Choice, ElementExpr, Lift, Result, Row, Scalar, Value, Vector};

/// A scalar that a function computes.
///
/// It has the operators of `T`, with an expression or a constant on either side, and many of its
/// methods. Comparisons are methods too, since Rust's `<` must give a plain `bool`.
///
/// ```
/// use kenaz::Expr;
///
/// let bump = kenaz::compile(|x: Expr<f64>| x.abs().lt(1.0).select(1.0 - x * x, 0.0))?;
/// assert_eq!([bump.call(0.5)?, bump.call(2.0)?], [0.75, 0.0]);
/// # kenaz::Result::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Expr<T> {
    atom: Atom,
    /// A constant needs none.
    scope: Option<Scope>,
    element: PhantomData<T>,
}

impl<T: Scalar> Expr<T> {
    pub(crate) fn new(atom: Atom) -> Self {
        Expr { atom, scope: atom.as_var().map(|_| trace::scope()), element: PhantomData }
    }

    pub(crate) fn atom(self) -> Atom {
        let is_usable = self.scope.is_none_or(trace::admits);
        if is_usable { self.atom } else { Tensor::stand_in(&[T::TYPE], 0).leaves[0] }
    }

    #[track_caller]
    fn unary<U: Scalar>(self, work: impl FnOnce(Atom) -> Atom) -> Expr<U> {
        here();
        Expr::new(work(self.atom()))
    }

    #[track_caller]
    fn binary<U: Scalar>(
        self,
        other: impl Lift<Self>,
        work: impl FnOnce(Atom, Atom) -> Atom,
    ) -> Expr<U> {
        self.unary(|a| work(a, other.lift().atom()))
    }

    #[track_caller]
    fn apply<U: Scalar>(self, op: PrimOp, other: impl Lift<Self>) -> Expr<U> {
        self.binary(other, |a, b| prim(op, &[a, b]))
    }

    /// Converts as `as` does: integers wrap, floats saturate, and NaN becomes zero. As a `bool`, all
    /// but zero is true.
    ///
    /// ```
    /// use kenaz::Expr;
    ///
    /// let to_byte = kenaz::compile(|x: Expr<f32>| x.cast::<u8>())?;
    /// assert_eq!([to_byte.call(7.9)?, to_byte.call(300.0)?], [7, 255]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn cast<U: Scalar>(self) -> Expr<U> {
        self.unary(|x| cast(x, U::TYPE))
    }
}

macro_rules! comparisons {
    ($($name:ident $doc:literal |$a:ident, $b:ident| $op:ident $args:expr;)*) => {
        impl<T: Scalar> Expr<T> {$(
            #[doc = $doc]
            #[track_caller]
            pub fn $name(self, other: impl Lift<Self>) -> Expr<bool> {
                self.binary(other, |$a, $b| prim(PrimOp::$op, &$args))
            }
        )*}
    };
}

comparisons! {
    eq "`self == other`" |a, b| Eq [a, b];
    ne "`self != other`" |a, b| Ne [a, b];
    lt "`self < other`" |a, b| Lt [a, b];
    le "`self <= other`" |a, b| Le [a, b];
    gt "`self > other`" |a, b| Lt [b, a];
    ge "`self >= other`" |a, b| Le [b, a];
}

impl Expr<bool> {
    /// One of two elements, both of which are computed.
    #[track_caller]
    pub fn select<V: ElementExpr>(self, yes: impl Lift<V>, no: impl Lift<V>) -> V {
        here();
        from_atoms(&select_each(self.atom(), &atoms_of(yes), &atoms_of(no)))
    }

    /// The value of one of two closures. The other's work is not done, and its checks do not run.
    /// Arrays may differ in shape between the two.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let first = kenaz::compile(|xs: Vector<i32>| xs.is_empty().if_else(|| -1, || xs.at(0)))?;
    /// assert_eq!([first.call(&[7, 8])?, first.call(&[])?], [7, -1]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn if_else<V: Value, Y: Lift<V>, N: Lift<V>>(
        self,
        yes: impl FnOnce() -> Y,
        no: impl FnOnce() -> N,
    ) -> V {
        here();
        from_parts(branch(self.atom(), || parts_of(yes()), || parts_of(no())))
    }

    /// `Some(value)` if `self` is true, and otherwise `None`.
    #[track_caller]
    pub fn then_some<V: ElementExpr>(self, value: impl Lift<V>) -> Choice<Option<V::Output>> {
        from_atoms(&[vec![self.cast::<u8>().atom()], atoms_of(value)].concat())
    }
}

impl<T: Scalar> Value for Expr<T> {
    type Output = T;

    fn describe(kinds: &mut Vec<Kind>) {
        kinds.push(Kind { elements: vec![T::TYPE], rank: 0 });
    }

    fn take_apart(self, parts: &mut Vec<Tensor>) {
        parts.push(Tensor::scalars(vec![self.atom()]));
    }

    fn put_together(parts: &mut Parts) -> Self {
        Expr::new(next_part(parts).leaves[0])
    }

    fn output(results: &mut Results) -> Result<T> {
        Ok(results.element())
    }
}

impl<T: Scalar> ElementExpr for Expr<T> {}

impl<T: Scalar> Row for Expr<T> {
    type Stacked = Vector<T>;
}

impl<T> Lift<Expr<T>> for Expr<T> {
    fn lift(self) -> Self {
        self
    }
}

impl<T: Scalar> Lift<Expr<T>> for T {
    fn lift(self) -> Expr<T> {
        Expr::new(kenaz_base::Scalar::from_bits(T::TYPE, self.to_word()).into())
    }
}
