//! The arrays that calls return.

use std::fmt;
use std::marker::PhantomData;
use std::sync::OnceLock;

use kenaz_driver::Array as Column;

use crate::element::{Words, leaf_types, words_of};
use crate::{Element, Error, ErrorKind, Rank, Rank1, Result, Scalar};

/// An array that a call has returned. It stays where it was computed, so that passing it to another
/// call on that device copies nothing. Any function on any back end accepts it.
///
/// The methods that read its elements fetch them from a GPU, and fail only if that does.
///
/// ```
/// use kenaz::Vector;
///
/// let halve = kenaz::compile(|xs: Vector<f32>| xs / 2.0)?;
/// let mut state = halve.call(&[16.0, 32.0])?;
/// for _ in 0..3 {
///     state = halve.call(&state)?;
/// }
/// assert_eq!(state.as_slice()?, [1.0, 2.0]);
/// # kenaz::Result::Ok(())
/// ```
pub struct Buffer<T, R = Rank1> {
    /// One for each scalar in an element.
    columns: Vec<Column>,
    /// What `as_slice` has fetched from a device.
    fetched: OnceLock<Column>,
    types: PhantomData<(T, R)>,
}

pub(crate) fn columns<T: Element>(elements: &[T], shape: &[usize]) -> Result<Vec<Column>> {
    if let Some((ty, bytes)) = T::as_column(elements) {
        return Ok(vec![Column::from_bytes(ty, shape, bytes).map_err(Error::of)?]);
    }
    let column = |(at, ty): (usize, kenaz_base::PrimType)| {
        let mut bytes = Vec::with_capacity(elements.len() * ty.bytes());
        for &element in elements {
            bytes.extend_from_slice(&words_of(element)[at].to_le_bytes()[..ty.bytes()]);
        }
        Column::from_bytes(ty, shape, &bytes).map_err(Error::of)
    };
    leaf_types::<T>().into_iter().enumerate().map(column).collect()
}

impl<T: Element, R: Rank> Buffer<T, R> {
    /// Copies elements in row-major order to host memory. They must fill the shape, which has a size
    /// for each axis.
    ///
    /// ```
    /// use kenaz::{Buffer, Rank2};
    ///
    /// let pairs = Buffer::<(u8, bool), Rank2>::new(&[(1, true), (2, false)], &[2, 1])?;
    /// assert_eq!(pairs.unzip().0.as_slice()?, [1, 2]);
    /// # kenaz::Result::Ok(())
    /// ```
    pub fn new(elements: &[T], shape: &[usize]) -> Result<Self> {
        if shape.len() != R::AXES {
            let message = format!("An array of rank {} cannot have the shape {shape:?}.", R::AXES);
            return Err(Error::new(ErrorKind::Argument, message));
        }
        Ok(Buffer::of(columns(elements, shape)?))
    }

    pub(crate) fn of(columns: Vec<Column>) -> Self {
        Buffer { columns, fetched: OnceLock::new(), types: PhantomData }
    }

    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        self.columns[0].shape()
    }

    /// How many elements it has, in all.
    pub fn len(&self) -> usize {
        if self.is_empty() { 0 } else { self.shape().iter().product() }
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.shape().contains(&0)
    }

    /// Whether it is in the memory of a GPU.
    pub fn is_on_device(&self) -> bool {
        self.columns[0].is_on_device()
    }

    /// A copy of the elements, in row-major order.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let fetched: Vec<OnceLock<Column>> = self.columns.iter().map(|_| OnceLock::new()).collect();
        let columns = self.columns.iter().zip(&fetched);
        let columns = columns.map(|(it, copy)| Ok((host_bytes(it, copy)?, it.element().bytes())));
        let columns: Vec<(&[u8], usize)> = columns.collect::<Result<_>>()?;
        if let Some(elements) = T::from_column(columns[0].0) {
            return Ok(elements.to_vec());
        }
        let element = |position: usize| {
            let word = |&(bytes, width): &(&[u8], usize)| {
                let mut word = [0; 8];
                word[..width].copy_from_slice(&bytes[position * width..][..width]);
                u64::from_le_bytes(word)
            };
            T::load(&columns.iter().map(word).collect::<Words>())
        };
        Ok((0..self.len()).map(element).collect())
    }
}

fn host_bytes<'a>(column: &'a Column, fetched: &'a OnceLock<Column>) -> Result<&'a [u8]> {
    if let Some(bytes) = fetched.get().unwrap_or(column).bytes() {
        return Ok(bytes);
    }
    let copy = column.to_host().map_err(Error::of)?;
    host_bytes(fetched.get_or_init(|| copy), fetched)
}

impl<T: Scalar, R: Rank> Buffer<T, R> {
    /// The elements in row-major order. On the CPU this copies nothing.
    pub fn as_slice(&self) -> Result<&[T]> {
        let elements = T::from_column(host_bytes(&self.columns[0], &self.fetched)?);
        elements.ok_or(Error::new(ErrorKind::Failure, "A `bool` is neither true nor false."))
    }
}

impl<A: Element, B: Element, R: Rank> Buffer<(A, B), R> {
    /// The arrays of the two components, with no copy.
    pub fn unzip(mut self) -> (Buffer<A, R>, Buffer<B, R>) {
        let second = self.columns.split_off(A::LEAVES);
        (Buffer::of(self.columns), Buffer::of(second))
    }
}

impl<T: Element, R: Rank> fmt::Debug for Buffer<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = f.debug_struct("Buffer");
        fields.field("shape", &self.shape()).field("is_on_device", &self.is_on_device());
        fields.finish_non_exhaustive()
    }
}
