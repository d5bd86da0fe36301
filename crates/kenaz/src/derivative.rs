//! Automatic differentiation.

use crate::untyped::derivative::{forward, reverse};
use crate::untyped::trace::here;
use crate::value::{from_parts, parts_of};
use crate::{Expr, Float, Lift, Value};

/// How each part of `at` affects a scalar function, by reverse mode. The result has the shape of `at`.
///
/// ```
/// use kenaz::Vector;
///
/// let slope = kenaz::compile(|xs: Vector<f64>| kenaz::gradient(xs, |xs| (xs * xs).sum()))?;
/// assert_eq!(slope.call(&[1.0, -3.0])?.to_vec()?, [2.0, -6.0]);
/// # kenaz::Result::Ok(())
/// ```
#[track_caller]
pub fn gradient<V: Value, T: Float>(at: impl Lift<V>, function: impl FnOnce(V) -> Expr<T>) -> V {
    let one = Expr::<T>::new(kenaz_base::Scalar::from_int(T::TYPE, 1).into());
    vjp::<V, Expr<T>>(at, function, one).1
}

/// A function's value, and how each part of `at` affects it, weighted by `adjoint`: reverse mode.
///
/// ```
/// use kenaz::Expr;
///
/// let both = kenaz::compile(|x: Expr<f64>| kenaz::vjp(x, |x| x.powi(3), 1.0))?;
/// assert_eq!(both.call(2.0)?, (8.0, 12.0));
/// # kenaz::Result::Ok(())
/// ```
#[track_caller]
pub fn vjp<V: Value, W: Value>(
    at: impl Lift<V>,
    function: impl FnOnce(V) -> W,
    adjoint: impl Lift<W>,
) -> (W, V) {
    here();
    let function = |parts| parts_of::<W>(function(from_parts(parts)));
    let [value, adjoint] = reverse(function, &parts_of(at), &parts_of(adjoint));
    (from_parts(value), from_parts(adjoint))
}

/// A function's value, and how it changes as `at` moves along `tangent`: forward mode.
///
/// ```
/// use kenaz::Expr;
///
/// let powers = kenaz::compile(|x: Expr<f64>| kenaz::jvp(x, |x| (x * x, x * x * x), 1.0).1)?;
/// assert_eq!(powers.call(2.0)?, (4.0, 12.0));
/// # kenaz::Result::Ok(())
/// ```
#[track_caller]
pub fn jvp<V: Value, W: Value>(
    at: impl Lift<V>,
    function: impl FnOnce(V) -> W,
    tangent: impl Lift<V>,
) -> (W, W) {
    here();
    let function = |parts| parts_of::<W>(function(from_parts(parts)));
    let [value, tangent] = forward(function, &parts_of(at), &parts_of(tangent));
    (from_parts(value), from_parts(tangent))
}
