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
    count_difference(got, expected).or_else(|| {
        got.iter().zip(expected).enumerate().find_map(|(number, (got, expected))| {
            Some(format!("value {number} {}", difference(got, expected, tolerance)?))
        })
    })
}

/// Every difference by the rule of Futhark's test blocks, where the greatest magnitude in an array
/// scales the tolerance of all its elements.
pub fn test_differences(got: &[Value], expected: &[Value]) -> impl Iterator<Item = String> {
    let within = got.iter().zip(expected).enumerate().flat_map(|(number, (got, expected))| {
        let in_type = type_difference(got, expected);
        let count = if in_type.is_none() { got.count() } else { 0 };
        let floats = expected.scalars().take_while(|scalar| scalar.ty().is_float());
        let magnitudes = floats.map(|scalar| scalar.as_float().abs()).filter(|it| it.is_finite());
        let slack = TEST_TOLERANCE * magnitudes.fold(1.0, f64::max);
        let wrong = (0..count).filter(move |&at| !close(got.get(at), expected.get(at), |_| slack));
        let in_elements = wrong.map(|at| element_difference(got, expected, at));
        in_type.into_iter().chain(in_elements).map(move |text| format!("value {number} {text}"))
    });
    count_difference(got, expected).into_iter().chain(within)
}

fn count_difference(got: &[Value], expected: &[Value]) -> Option<String> {
    (got.len() != expected.len())
        .then(|| format!("got {} values, but expected {}", got.len(), expected.len()))
}

fn type_difference(got: &Value, expected: &Value) -> Option<String> {
    ((got.element(), got.shape()) != (expected.element(), expected.shape()))
        .then(|| format!("has type {}, not {}", got.sized_type(), expected.sized_type()))
}

fn element_difference(got: &Value, expected: &Value, at: usize) -> String {
    let values = format!("is {}, not {}", got.get(at), expected.get(at));
    if got.rank() == 0 { values } else { format!("at {:?} {values}", index_of(at, got.shape())) }
}

fn difference(got: &Value, expected: &Value, tolerance: f64) -> Option<String> {
    type_difference(got, expected).or_else(|| {
        let slack = |magnitude: f64| tolerance * magnitude.max(1.0);
        let mut wrong = (0..got.count()).filter(|&at| !close(got.get(at), expected.get(at), slack));
        let first = element_difference(got, expected, wrong.next()?);
        Some(match got.rank() {
            0 => first,
            _ => format!("{first} ({} of {} elements differ)", wrong.count() + 1, got.count()),
        })
    })
}

/// `slack` gives how far a float may be off, from its expected magnitude.
fn close(got: Scalar, expected: Scalar, slack: impl Fn(f64) -> f64) -> bool {
    if !got.ty().is_float() {
        return got == expected;
    }
    let (x, y) = (got.as_float(), expected.as_float());
    let near = y.is_finite() && (x - y).abs() <= slack(y.abs());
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
