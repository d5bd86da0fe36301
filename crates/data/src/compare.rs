//! Compares results, allowing for the rounding of floats.

use kenaz_base::Scalar;

use crate::Value;

/// The tolerance of Futhark's test blocks.
pub const TEST_TOLERANCE: f64 = 0.002;

/// Says how `got` differs from `expected`, if it does.
///
/// A float may be off by `tolerance`, times its expected magnitude if that exceeds 1. Any NaN
/// equals any other.
pub fn mismatch(got: &[Value], expected: &[Value], tolerance: f64) -> Option<String> {
    if got.len() != expected.len() {
        return Some(format!("got {} values, but expected {}", got.len(), expected.len()));
    }
    got.iter().zip(expected).enumerate().find_map(|(number, (got, expected))| {
        Some(format!("value {number} {}", difference(got, expected, tolerance)?))
    })
}

fn difference(got: &Value, expected: &Value, tolerance: f64) -> Option<String> {
    if (got.element(), got.shape()) != (expected.element(), expected.shape()) {
        return Some(format!("has type {}, not {}", got.sized_type(), expected.sized_type()));
    }
    let mut wrong = (0..got.count()).filter(|&at| !close(got.get(at), expected.get(at), tolerance));
    let first = wrong.next()?;
    let values = format!("is {}, not {}", got.get(first), expected.get(first));
    if got.rank() == 0 {
        return Some(values);
    }
    let (index, wrong, count) = (index_of(first, got.shape()), wrong.count() + 1, got.count());
    Some(format!("at {index:?} {values} ({wrong} of {count} elements differ)"))
}

fn close(got: Scalar, expected: Scalar, tolerance: f64) -> bool {
    if !got.ty().is_float() {
        return got == expected;
    }
    let (x, y) = (got.as_float(), expected.as_float());
    let near = y.is_finite() && (x - y).abs() <= tolerance * y.abs().max(1.0);
    x == y || near || (x.is_nan() && y.is_nan())
}

/// The index of a row-major position.
pub fn index_of(mut position: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = shape.to_vec();
    for size in index.iter_mut().rev() {
        (position, *size) = (position / *size, position % *size);
    }
    index
}
