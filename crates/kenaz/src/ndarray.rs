//! Arrays of the crate ndarray, as arguments and results.

use ndarray::{ArrayBase, ArrayRef, ArrayView, Data, Dimension, ShapeError};

use crate::argument::Arguments;
use crate::{Argument, Array, Buffer, Element, Error, ErrorKind, Rank, Result, Scalar};

/// One that is not in row-major order is copied.
impl<T: Element, R: Rank> Argument<Array<T, R>> for ArrayRef<T, R::Dimension> {
    fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
        match self.as_slice() {
            Some(elements) => arguments.slice(elements, self.shape()),
            None => arguments.copy(&self.iter().copied().collect::<Vec<T>>(), self.shape()),
        }
    }
}

impl<T: Element, R: Rank, S: Data<Elem = T>> Argument<Array<T, R>> for ArrayBase<S, R::Dimension> {
    fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
        Argument::<Array<T, R>>::pass(&**self, arguments)
    }
}

impl<T: Element, R: Rank> Buffer<T, R> {
    fn dimension(&self) -> R::Dimension {
        let mut dimension = R::Dimension::zeros(R::AXES);
        dimension.slice_mut().copy_from_slice(self.shape());
        dimension
    }

    /// A copy, as an ndarray.
    pub fn to_ndarray(&self) -> Result<ndarray::Array<T, R::Dimension>> {
        ndarray::Array::from_shape_vec(self.dimension(), self.to_vec()?).map_err(refused)
    }
}

impl<T: Scalar, R: Rank> Buffer<T, R> {
    /// The elements as an ndarray view. On the CPU this copies nothing.
    ///
    /// ```
    /// use kenaz::Matrix;
    /// use ndarray::array;
    ///
    /// let flip = kenaz::compile(|m: Matrix<i32>| m.transpose())?;
    /// assert_eq!(flip.call(array![[1, 2, 3], [4, 5, 6]])?.view()?, array![[1, 4], [2, 5], [3, 6]]);
    /// # kenaz::Result::Ok(())
    /// ```
    pub fn view(&self) -> Result<ArrayView<'_, T, R::Dimension>> {
        ArrayView::from_shape(self.dimension(), self.as_slice()?).map_err(refused)
    }
}

/// An empty array can have sizes whose product ndarray cannot count.
fn refused(error: ShapeError) -> Error {
    Error::new(ErrorKind::Failure, format!("ndarray cannot hold this array: {error}."))
}
