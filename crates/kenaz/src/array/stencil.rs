//! Maps that see each element's neighbours.

use kenaz_ir::Type;

use crate::untyped::layout::intersection;
use crate::untyped::maps::generate;
use crate::untyped::stencil::{Border, neighbour};
use crate::untyped::trace::{self, Handle, here};
use crate::value::{atoms_of, from_atoms, unary};
use crate::{Array, Element, ElementExpr, Lift, Rank};

/// An array that goes on beyond its border, in one of these ways:
///
/// | of `a b c` | before | after |
/// |---|---|---|
/// | [`clamped`](Array::clamped) | `a a` | `c c` |
/// | [`wrapped`](Array::wrapped) | `b c` | `a b` |
/// | [`mirrored`](Array::mirrored) | `c b` | `b a` |
/// | [`padded(f)`](Array::padded) | `f(-2) f(-1)` | `f(3) f(4)` |
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Bordered<T, R> {
    array: Array<T, R>,
    border: Border,
}

/// The surroundings of one element, in a [stencil](Bordered::stencil).
#[derive(Clone, Copy)]
pub struct Window<T, R: Rank> {
    source: Bordered<T, R>,
    centre: R::Index,
}

impl<T: Element, R: Rank> Array<T, R> {
    /// Beyond the border lies the nearest element.
    pub fn clamped(self) -> Bordered<T, R> {
        Bordered { array: self, border: Border::Clamp }
    }

    /// Beyond the border, the array begins again.
    pub fn wrapped(self) -> Bordered<T, R> {
        Bordered { array: self, border: Border::Wrap }
    }

    /// Beyond the border lies its reflection, which does not repeat the edge.
    pub fn mirrored(self) -> Bordered<T, R> {
        Bordered { array: self, border: Border::Mirror }
    }

    /// Beyond the border lies `outside(index)`.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let delay = kenaz::compile(|xs: Vector<i32>| xs.padded(|_| 0).stencil(|near| near.at(-1)))?;
    /// assert_eq!(delay.call(&[5, 6, 7])?.to_vec()?, [0, 5, 6]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn padded<L: Lift<T::Expr>>(self, outside: impl FnOnce(R::Index) -> L) -> Bordered<T, R> {
        here();
        let function = trace::lambda(&vec![Type::SIZE; R::AXES], unary(outside));
        Bordered { array: self, border: Border::Function(Handle::of_lambda(function)) }
    }
}

impl<T: Element, R: Rank> Bordered<T, R> {
    /// The array of what `function` makes of the window around each element.
    ///
    /// ```
    /// use kenaz::Matrix;
    ///
    /// let spread = kenaz::compile(|m: Matrix<i32>| {
    ///     m.wrapped().stencil(|near| near.at((-1, 0)) + near.at((0, 0)) + near.at((0, 1)))
    /// })?;
    /// assert_eq!(spread.call((&[1, 0, 0, 0, 0, 0][..], [2, 3]))?.to_vec()?, [1, 0, 1, 1, 0, 0]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn stencil<V: ElementExpr, L: Lift<V>>(
        self,
        function: impl FnOnce(Window<T, R>) -> L,
    ) -> Array<V::Output, R> {
        let element = unary(|centre| function(Window { source: self, centre }));
        Array::new(generate(&self.array.used().shape, &[], element))
    }

    /// As [`stencil`](Self::stencil), at each index that both arrays have. Each keeps its own border.
    ///
    /// ```
    /// use kenaz::Vector;
    ///
    /// let mix = kenaz::compile(|a: Vector<i32>, b: Vector<i32>| {
    ///     a.clamped().stencil_with(b.mirrored(), |a, b| a.at(1) * b.at(-1))
    /// })?;
    /// assert_eq!(mix.call(&[1, 2], &[10, 20, 30])?.to_vec()?, [40, 20]);
    /// # kenaz::Result::Ok(())
    /// ```
    #[track_caller]
    pub fn stencil_with<U: Element, V: ElementExpr, L: Lift<V>>(
        self,
        other: Bordered<U, R>,
        function: impl FnOnce(Window<T, R>, Window<U, R>) -> L,
    ) -> Array<V::Output, R> {
        let shape = intersection(&self.array.used(), &other.array.tensor());
        let element = unary(|centre| {
            function(Window { source: self, centre }, Window { source: other, centre })
        });
        Array::new(generate(&shape, &[], element))
    }
}

impl<T: Element, R: Rank> Window<T, R> {
    /// The element at this offset from the centre, however far.
    #[track_caller]
    pub fn at(self, offset: impl Lift<R::Index>) -> T::Expr {
        let (tensor, centre) = (self.source.array.used(), atoms_of::<R::Index>(self.centre));
        from_atoms(&neighbour(&tensor, self.source.border, &centre, &atoms_of(offset)))
    }

    /// The index of the centre.
    pub fn index(self) -> R::Index {
        self.centre
    }
}
