//! A scalar or regular array of one primitive type, and its text form.

use std::fmt;

use kenaz_base::{PrimType, Scalar};

/// A type without its sizes. It prints as `[][]f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueType {
    pub element: PrimType,
    pub rank: usize,
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", "[]".repeat(self.rank), self.element)
    }
}

/// Equality is of bits. It prints in the text format, which reads back as the same value.
#[derive(Clone, PartialEq, Eq)]
pub struct Value {
    element: PrimType,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

/// The bytes that an array needs, unless that overflows.
pub fn byte_count(element: PrimType, shape: &[usize]) -> Option<usize> {
    if shape.contains(&0) {
        return Some(0);
    }
    shape.iter().try_fold(element.bytes(), |bytes, &size| bytes.checked_mul(size))
}

pub(crate) fn push_scalar(bytes: &mut Vec<u8>, scalar: Scalar) {
    bytes.extend_from_slice(&scalar.bits().to_le_bytes()[..scalar.ty().bytes()]);
}

/// `[2][3]`
pub(crate) fn shape_text(shape: &[usize]) -> String {
    shape.iter().map(|size| format!("[{size}]")).collect()
}

impl Value {
    /// From little-endian elements in row-major order. Panics unless they fill the shape.
    pub fn from_bytes(element: PrimType, shape: Vec<usize>, bytes: Vec<u8>) -> Value {
        assert_eq!(byte_count(element, &shape), Some(bytes.len()), "the data must fill the shape");
        Value { element, shape, bytes }
    }

    /// From elements of type `element` in row-major order. Panics unless they fill the shape.
    pub fn from_scalars(
        element: PrimType,
        shape: Vec<usize>,
        scalars: impl IntoIterator<Item = Scalar>,
    ) -> Value {
        let mut bytes = Vec::new();
        scalars.into_iter().for_each(|scalar| push_scalar(&mut bytes, scalar));
        Value::from_bytes(element, shape, bytes)
    }

    /// As [`Value::from_scalars`], stopping at the first error.
    pub fn try_from_scalars<E>(
        element: PrimType,
        shape: Vec<usize>,
        scalars: impl IntoIterator<Item = Result<Scalar, E>>,
    ) -> Result<Value, E> {
        let mut bytes = Vec::new();
        for scalar in scalars {
            push_scalar(&mut bytes, scalar?);
        }
        Ok(Value::from_bytes(element, shape, bytes))
    }

    pub fn element(&self) -> PrimType {
        self.element
    }

    /// Empty for a scalar.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn ty(&self) -> ValueType {
        ValueType { element: self.element, rank: self.rank() }
    }

    /// The type with its sizes: `[2][3]f32`.
    pub fn sized_type(&self) -> String {
        format!("{}{}", shape_text(&self.shape), self.element)
    }

    /// The little-endian elements in row-major order.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many scalars it holds.
    pub fn count(&self) -> usize {
        if self.shape.contains(&0) { 0 } else { self.shape.iter().product() }
    }

    /// The scalar at a row-major position.
    pub fn get(&self, position: usize) -> Scalar {
        let width = self.element.bytes();
        let mut word = [0; 8];
        word[..width].copy_from_slice(&self.bytes[position * width..][..width]);
        Scalar::from_bits(self.element, u64::from_le_bytes(word))
    }

    pub fn scalars(&self) -> impl ExactSizeIterator<Item = Scalar> {
        (0..self.count()).map(|position| self.get(position))
    }

    fn write_rows(&self, f: &mut fmt::Formatter, shape: &[usize], row: usize) -> fmt::Result {
        let Some((&length, inner)) = shape.split_first() else {
            return write!(f, "{}", self.get(row));
        };
        for index in 0..length {
            f.write_str(if index == 0 { "[" } else { ", " })?;
            self.write_rows(f, inner, row * length + index)?;
        }
        f.write_str("]")
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Value {
        Value::from_scalars(scalar.ty(), Vec::new(), [scalar])
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.count() == 0 {
            write!(f, "empty({})", self.sized_type())
        } else {
            self.write_rows(f, &self.shape, 0)
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
