//! What closures take and return.

use kenaz_ir::Atom;

use crate::Result;
use crate::argument::Results;
use crate::untyped::tensor::{Kind, Tensor, leaves_of};
use crate::untyped::trace;

/// Stands for something that a [`Function`](crate::Function) computes: an [`Expr`](crate::Expr), an
/// [`Array`](crate::Array), the expression of a struct or an enum, or a tuple of these.
///
/// A value belongs to the closure in which it was made, and to the closures inside that. Using it
/// elsewhere is an error of [`compile`](crate::compile).
pub trait Value: Copy + Lift<Self> {
    /// What a call returns for it.
    type Output;

    /// It has a part for each array, and for each scalar that is in no array.
    #[doc(hidden)]
    fn describe(kinds: &mut Vec<Kind>);
    #[doc(hidden)]
    fn take_apart(self, parts: &mut Vec<Tensor>);
    #[doc(hidden)]
    fn put_together(parts: &mut Parts) -> Self;
    #[doc(hidden)]
    fn output(results: &mut Results) -> Result<Self::Output>;
}

/// What can stand where the value `V` is wanted: `V` itself, a constant, or a tuple of both kinds.
///
/// ```
/// use kenaz::{Expr, Lift};
///
/// let count = kenaz::compile(|| {
///     let zero: Expr<u8> = 0.lift();
///     (zero + 1, true)
/// })?;
/// assert_eq!(count.call()?, (1, true));
/// # kenaz::Result::Ok(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` cannot stand for a `{V}`")]
pub trait Lift<V> {
    /// The value. Operations do this to their arguments themselves.
    fn lift(self) -> V;
}

/// Those of some values, in order.
pub type Parts = std::vec::IntoIter<Tensor>;

pub fn next_part(parts: &mut Parts) -> Tensor {
    parts.next().expect("a value has the parts of its type")
}

pub fn kinds_of<V: Value>() -> Vec<Kind> {
    let mut kinds = Vec::new();
    V::describe(&mut kinds);
    kinds
}

/// Taking a value apart checks that it can be used here.
pub fn parts_of<V: Value>(value: impl Lift<V>) -> Vec<Tensor> {
    let mut parts = Vec::new();
    value.lift().take_apart(&mut parts);
    parts
}

pub fn from_parts<V: Value>(parts: Vec<Tensor>) -> V {
    V::put_together(&mut parts.into_iter())
}

/// The scalars of an element.
pub fn atoms_of<V: Value>(value: impl Lift<V>) -> Vec<Atom> {
    leaves_of(&parts_of(value))
}

/// The parts of an element.
pub fn scalar_parts(atoms: &[Atom]) -> Vec<Tensor> {
    atoms.iter().map(|&atom| Tensor::scalars(vec![atom])).collect()
}

pub fn from_atoms<V: Value>(atoms: &[Atom]) -> V {
    from_parts(scalar_parts(atoms))
}

/// An array, or an element if the rank is zero.
pub fn from_tensor<V: Value>(tensor: Tensor) -> V {
    if tensor.rank() == 0 { from_atoms(&tensor.leaves) } else { from_parts(vec![tensor]) }
}

/// Runs a user's closure, and then blames again what was blamed before it.
fn call<R>(closure: impl FnOnce() -> R) -> R {
    let origin = trace::with(|trace| trace.origin);
    let result = closure();
    trace::with(|trace| trace.origin = origin);
    result
}

/// A closure from elements to an element, on their scalars.
pub fn unary<A: Value, B: Value, L: Lift<B>>(
    function: impl FnOnce(A) -> L,
) -> impl FnOnce(&[Atom]) -> Vec<Atom> {
    |a| atoms_of(call(|| function(from_atoms(a))))
}

pub fn binary<A: Value, B: Value, C: Value, L: Lift<C>>(
    function: impl FnOnce(A, B) -> L,
) -> impl FnOnce(&[Atom], &[Atom]) -> Vec<Atom> {
    |a, b| atoms_of(call(|| function(from_atoms(a), from_atoms(b))))
}
