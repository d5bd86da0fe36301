//! Expressions of enums and of `Option`.

use std::marker::PhantomData;

use kenaz_base::{PrimType, Scalar};
use kenaz_ir::Atom;

use crate::argument::{Arguments, Results};
use crate::element::leaf_types;
use crate::untyped::control::branch;
use crate::untyped::scalar::{eq, select_each};
use crate::untyped::tensor::{Kind, Tensor, leaves_of, zeros};
use crate::untyped::trace::{Handle, here};
use crate::value::{Parts, atoms_of, from_atoms, from_parts, next_part, parts_of, scalar_parts};
use crate::{Argument, Element, ElementExpr, Expr, Lift, Result, Row, Value, Vector};

/// An `Option`, or an enum that [derives](macro@crate::Element) `Element`.
pub trait Enum: Element<Expr = Choice<Self>> {
    /// The same enum with expressions for fields: `Option<Expr<f32>>` for `Option<f32>`, and
    /// `ShapeExpr` for `Shape`.
    type Variant;

    /// The scalars of the fields of each variant. The element is a `u8` tag, and then all of these.
    #[doc(hidden)]
    fn variants() -> Vec<Vec<PrimType>>;
    #[doc(hidden)]
    fn variant(number: usize, fields: &mut Parts) -> Self::Variant;
}

/// The expression of an enum, whose variant is known only when the function runs.
///
/// ```
/// use kenaz::{Element, Vector};
///
/// #[derive(Clone, Copy, Element)]
/// enum Shape {
///     Square(f32),
///     Rectangle { width: f32, height: f32 },
/// }
///
/// let areas = kenaz::compile(|shapes: Vector<Shape>| {
///     shapes.map(|shape| {
///         shape.cases(|variant| match variant {
///             ShapeExpr::Square(side) => side * side,
///             ShapeExpr::Rectangle { width, height } => width * height,
///         })
///     })
/// })?;
/// let shapes = [Shape::Square(3.0), Shape::Rectangle { width: 2.0, height: 4.0 }];
/// assert_eq!(areas.call(&shapes)?.to_vec()?, [9.0, 8.0]);
/// # kenaz::Result::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Choice<E> {
    handle: Handle,
    element: PhantomData<E>,
}

fn tag(number: usize) -> Atom {
    Scalar::from_bits(PrimType::U8, number as u64).into()
}

/// The variant of this number, with these parts for its fields.
pub fn choice<E: Enum>(number: usize, fields: &[Vec<Tensor>]) -> Choice<E> {
    let mut variants: Vec<Vec<Atom>> = E::variants().iter().map(|types| zeros(types)).collect();
    variants[number] = leaves_of(&fields.concat());
    from_atoms(&[vec![tag(number)], variants.concat()].concat())
}

impl<E: Enum> Choice<E> {
    fn atoms(self) -> Vec<Atom> {
        self.handle.tensor().unwrap_or_else(|| Tensor::stand_in(&leaf_types::<E>(), 0)).leaves
    }

    /// A `match`. The closure is recorded once for each variant, and a call runs only the one that fits.
    #[track_caller]
    pub fn cases<V: Value, L: Lift<V>>(self, mut case: impl FnMut(E::Variant) -> L) -> V {
        here();
        let atoms = self.atoms();
        let mut fields = &atoms[1..];
        let split =
            |types: &Vec<_>| fields.split_off(..types.len()).expect("each variant's fields");
        let variants: Vec<&[Atom]> = E::variants().iter().map(split).collect();
        from_parts(try_from(0, variants.len(), atoms[0], &mut |number| {
            parts_of(case(E::variant(number, &mut scalar_parts(variants[number]).into_iter())))
        }))
    }
}

fn try_from(
    number: usize,
    count: usize,
    actual: Atom,
    case: &mut dyn FnMut(usize) -> Vec<Tensor>,
) -> Vec<Tensor> {
    if number + 1 == count {
        return case(number);
    }
    let case = std::cell::RefCell::new(case);
    let others = || try_from(number + 1, count, actual, *case.borrow_mut());
    branch(eq(actual, tag(number)), || case.borrow_mut()(number), others)
}

impl<T: Element> Choice<Option<T>> {
    /// Whether it holds a value.
    #[track_caller]
    pub fn is_some(self) -> Expr<bool> {
        here();
        Expr::new(eq(self.atoms()[0], tag(1)))
    }

    /// Its value, or else this one.
    #[track_caller]
    pub fn unwrap_or(self, default: impl Lift<T::Expr>) -> T::Expr {
        from_atoms(&select_each(self.is_some().atom(), &self.atoms()[1..], &atoms_of(default)))
    }
}

impl<E: Enum> Value for Choice<E> {
    type Output = E;

    fn describe(kinds: &mut Vec<Kind>) {
        let types = [vec![PrimType::U8], E::variants().concat()].concat();
        kinds.extend(types.into_iter().map(|ty| Kind { elements: vec![ty], rank: 0 }));
    }

    fn take_apart(self, parts: &mut Vec<Tensor>) {
        parts.extend(scalar_parts(&self.atoms()));
    }

    fn put_together(parts: &mut Parts) -> Self {
        let atoms = (0..E::LEAVES).map(|_| next_part(parts).leaves[0]).collect();
        Choice { handle: Handle::of_tensor(Tensor::scalars(atoms)), element: PhantomData }
    }

    fn output(results: &mut Results) -> Result<E> {
        Ok(results.element())
    }
}

impl<E: Enum> ElementExpr for Choice<E> {}

impl<E: Enum> Row for Choice<E> {
    type Stacked = Vector<E>;
}

impl<E> Lift<Choice<E>> for Choice<E> {
    fn lift(self) -> Self {
        self
    }
}

impl<T: Element> Element for Option<T> {
    type Expr = Choice<Self>;
    const LEAVES: usize = 1 + T::LEAVES;

    fn store(self, words: &mut [u64]) {
        if let Some(value) = self {
            words[0] = 1;
            value.store(&mut words[1..]);
        }
    }

    fn load(words: &[u64]) -> Self {
        (words[0] != 0).then(|| T::load(&words[1..]))
    }
}

impl<T: Element> Enum for Option<T> {
    type Variant = Option<T::Expr>;

    fn variants() -> Vec<Vec<PrimType>> {
        vec![Vec::new(), leaf_types::<T>()]
    }

    fn variant(number: usize, fields: &mut Parts) -> Self::Variant {
        (number == 1).then(|| T::Expr::put_together(fields))
    }
}

impl<T: Element, L: Lift<T::Expr>> Lift<Choice<Option<T>>> for Option<L> {
    fn lift(self) -> Choice<Option<T>> {
        self.map_or_else(|| choice(0, &[]), |value| choice(1, &[parts_of(value)]))
    }
}

impl<T: Element> Argument<Choice<Option<T>>> for Option<T> {
    fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.element(*self)
    }
}
