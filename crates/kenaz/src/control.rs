//! Loops that run in each call.

use crate::untyped::control;
use crate::untyped::trace::here;
use crate::value::{from_parts, parts_of};
use crate::{Expr, Lift, Value};

/// Applies `step` to a state `count` times, with the numbers from zero. Arrays in the state may change
/// their shapes.
///
/// ```
/// use kenaz::Expr;
///
/// let factorial = kenaz::compile(|n: Expr<i64>| kenaz::for_loop(n, 1, |i, f| f * (i + 1)))?;
/// assert_eq!(factorial.call(5)?, 120);
/// # kenaz::Result::Ok(())
/// ```
#[track_caller]
pub fn for_loop<V: Value, L: Lift<V>>(
    count: impl Lift<Expr<i64>>,
    start: impl Lift<V>,
    step: impl FnOnce(Expr<i64>, V) -> L,
) -> V {
    here();
    from_parts(control::for_loop(count.lift().atom(), &parts_of(start), |trip, state| {
        parts_of(step(Expr::new(trip), from_parts(state)))
    }))
}

/// Applies `step` to a state for as long as `condition` holds of it. Arrays in the state may change
/// their shapes.
///
/// ```
/// use kenaz::Expr;
///
/// let gcd = kenaz::compile(|a: Expr<u32>, b: Expr<u32>| {
///     kenaz::while_loop((a, b), |(_, b)| b.ne(0), |(a, b)| (b, a % b)).0
/// })?;
/// assert_eq!(gcd.call(12, 18)?, 6);
/// # kenaz::Result::Ok(())
/// ```
#[track_caller]
pub fn while_loop<V: Value, L: Lift<V>>(
    start: impl Lift<V>,
    condition: impl FnOnce(V) -> Expr<bool>,
    step: impl FnOnce(V) -> L,
) -> V {
    here();
    from_parts(control::while_loop(
        &parts_of(start),
        |state| condition(from_parts(state)).atom(),
        |state| parts_of(step(from_parts(state))),
    ))
}
