//! The types that arrays hold.

use kenaz_base::{PrimType, Scalar};
use kenaz_ir::Atom;
use smallvec::SmallVec;

use crate::Value;
use crate::value::{from_atoms, kinds_of};

/// What an array can hold: a [`Scalar`](crate::Scalar), an `Option` or a tuple of elements, or a type
/// that [derives](macro@crate::Element) this trait.
///
/// An array of tuples, structs or enums is stored as one array for each scalar in them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element of arrays",
    note = "a struct or an enum needs `#[derive(Clone, Copy, kenaz::Element)]`",
    note = "sizes and indices are `i64`, not `usize`"
)]
pub trait Element: Copy + Send + Sync + 'static {
    /// What closures see of it: `Expr<f32>` for `f32`, a tuple for a tuple, `PointExpr` for a struct
    /// `Point`, and [`Choice<Self>`](crate::Choice) for an enum.
    type Expr: ElementExpr<Output = Self>;

    /// How many scalars it is made of.
    #[doc(hidden)]
    const LEAVES: usize;
    /// Writes the bits of each scalar to the first words, which are zero before.
    #[doc(hidden)]
    fn store(self, words: &mut [u64]);
    #[doc(hidden)]
    fn load(words: &[u64]) -> Self;

    /// Only a scalar is laid out as its array is.
    #[doc(hidden)]
    fn as_column(_elements: &[Self]) -> Option<(PrimType, &[u8])> {
        None
    }
    #[doc(hidden)]
    fn from_column(_bytes: &[u8]) -> Option<&[Self]> {
        None
    }
}

/// A [`Value`] that stands for one [`Element`](trait@Element).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element's expression",
    note = "to make an array of arrays, use `map_rows` or `kenaz::stack`"
)]
pub trait ElementExpr: Value<Output: Element<Expr = Self>> {}

pub type Words = SmallVec<[u64; 16]>;

/// The types of an element's scalars.
pub fn leaf_types<T: Element>() -> Vec<PrimType> {
    kinds_of::<T::Expr>().into_iter().flat_map(|kind| kind.elements).collect()
}

pub fn words_of<T: Element>(element: T) -> Words {
    let mut words = Words::from_elem(0, T::LEAVES);
    element.store(&mut words);
    words
}

pub fn scalars_of<T: Element>(element: T) -> impl Iterator<Item = Scalar> {
    let pairs = leaf_types::<T>().into_iter().zip(words_of(element));
    pairs.map(|(ty, bits)| Scalar::from_bits(ty, bits))
}

/// The expression that is always this element.
pub fn constant<T: Element>(element: T) -> T::Expr {
    from_atoms(&scalars_of(element).map(Atom::from).collect::<Vec<_>>())
}
