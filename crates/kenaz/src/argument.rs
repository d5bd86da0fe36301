//! What goes into a call, and what comes out.

use kenaz_base::Scalar;
use kenaz_driver::{Argument as Input, Leaf};
use smallvec::SmallVec;

use crate::buffer::columns;
use crate::element::{Words, scalars_of};
use crate::{Array, Buffer, Element, Error, Rank, Rank2, Rank3, Rank4, Rank5, Result, Vector};

/// What a call accepts for a parameter of type `V`, by value or by reference.
///
/// | parameter | argument |
/// |---|---|
/// | an element's expression | the element |
/// | `Vector<T>` | `[T]`, `[T; N]`, `Vec<T>` |
/// | `Array<T, R>` of two or more axes | `(&[T], [usize; AXES])`: the elements in row-major order, and the shape |
/// | any `Array<T, R>` | an ndarray with as many axes, or a [`Buffer<T, R>`] |
/// | a tuple | a tuple of arguments |
///
/// The CPU reads a contiguous array of scalars where it is, and never writes to it. Tuples, structs and
/// enums are first copied to one array for each field; [`Buffer::new`] does that once for many calls.
///
/// ```
/// use kenaz::Matrix;
///
/// let row_sums = kenaz::compile(|m: Matrix<i32>| m.sum())?;
/// let elements = [1, 2, 3, 4, 5, 6];
/// assert_eq!(row_sums.call((&elements[..], [2, 3]))?.to_vec()?, [6, 15]);
/// # kenaz::Result::Ok(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is no argument for a parameter of type `{V}`")]
pub trait Argument<V> {
    #[doc(hidden)]
    fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()>;
}

impl<V, A: Argument<V> + ?Sized> Argument<V> for &A {
    fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
        A::pass(self, arguments)
    }
}

impl<T: Element> Argument<Vector<T>> for [T] {
    fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.slice(self, &[self.len()])
    }
}

impl<T: Element, const N: usize> Argument<Vector<T>> for [T; N] {
    fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
        self[..].pass(arguments)
    }
}

impl<T: Element> Argument<Vector<T>> for Vec<T> {
    fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
        self[..].pass(arguments)
    }
}

macro_rules! shaped {
    ($($rank:ident $axes:literal)*) => {$(
        impl<T: Element> Argument<Array<T, $rank>> for (&[T], [usize; $axes]) {
            fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
                arguments.slice(self.0, &self.1)
            }
        }
    )*};
}

shaped!(Rank2 2 Rank3 3 Rank4 4 Rank5 5);

impl<T: Element, R: Rank> Argument<Array<T, R>> for Buffer<T, R> {
    fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.inputs.extend(self.columns().iter().map(Input::Array));
        Ok(())
    }
}

/// The leaves of a call's arguments, so far.
#[derive(Default)]
pub struct Arguments<'a> {
    pub(crate) inputs: Vec<Input<'a>>,
    /// Those of the borrowed slices, one after the other. A slice has none to borrow.
    shapes: SmallVec<[SmallVec<[usize; 4]>; 4]>,
}

#[doc(hidden)]
impl<'a> Arguments<'a> {
    #[inline]
    pub(crate) fn scalar(&mut self, scalar: Scalar) {
        self.inputs.push(Input::Scalar(scalar));
    }

    pub fn element<T: Element>(&mut self, element: T) -> Result<()> {
        scalars_of(element).for_each(|scalar| self.scalar(scalar));
        Ok(())
    }

    pub(crate) fn slice<T: Element>(&mut self, elements: &'a [T], shape: &[usize]) -> Result<()> {
        let Some((element, bytes)) = T::as_column(elements) else {
            return self.copy(elements, shape);
        };
        self.shapes.push(shape.into());
        self.inputs.push(Input::Host { element, shape: &[], bytes });
        Ok(())
    }

    pub(crate) fn copy<T: Element>(&mut self, elements: &[T], shape: &[usize]) -> Result<()> {
        self.inputs.extend(columns(elements, shape)?.into_iter().map(Input::Given));
        Ok(())
    }

    pub(crate) fn give(
        self,
        call: impl FnOnce(Vec<Input>) -> std::result::Result<Vec<Leaf>, kenaz_driver::Error>,
    ) -> Result<Results> {
        let (mut inputs, mut shapes) = (self.inputs, self.shapes.iter());
        for input in &mut inputs {
            if let Input::Host { shape, .. } = input {
                *shape = shapes.next().expect("a shape for each slice");
            }
        }
        Ok(Results(call(inputs).map_err(Error::of)?.into_iter()))
    }
}

/// The leaves of a result, which have the types that are asked of them.
pub struct Results(pub(crate) std::vec::IntoIter<Leaf>);

#[doc(hidden)]
impl Results {
    pub(crate) fn scalar(&mut self) -> Scalar {
        let Some(Leaf::Scalar(scalar)) = self.0.next() else { unreachable!("a scalar result") };
        scalar
    }

    pub(crate) fn array(&mut self) -> kenaz_driver::Array {
        let Some(Leaf::Array(array)) = self.0.next() else { unreachable!("an array result") };
        array
    }

    pub fn unit(&mut self) {
        self.scalar();
    }

    pub fn element<T: Element>(&mut self) -> T {
        T::load(&(0..T::LEAVES).map(|_| self.scalar().bits()).collect::<Words>())
    }
}
