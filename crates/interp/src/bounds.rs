//! The checks of indices, slices and ranges.

use kenaz_base::{PrimType, Scalar};
use kenaz_sema::typed::RangeKind;
use smallvec::SmallVec;

use crate::array::{Array, Dimension, Pick, shape_text};
use crate::failure::{Outcome, fail};

/// What a program asks for in one dimension.
#[derive(Clone, Copy)]
pub(crate) enum Request {
    At(i64),
    Slice { start: Option<i64>, end: Option<i64>, step: Option<i64> },
}

impl Request {
    /// A slice's start, end and step, with the omitted ones filled in.
    fn limits(start: Option<i64>, end: Option<i64>, step: Option<i64>, length: i64) -> [i64; 3] {
        let step = step.unwrap_or(1);
        let (first, last) = if step < 0 { (length - 1, -1) } else { (0, length) };
        [start.unwrap_or(first), end.unwrap_or(last), step]
    }

    fn check(self, length: i64) -> Option<Pick> {
        let [start, end, step] = match self {
            Request::At(index) => return (0..length).contains(&index).then_some(Pick::At(index)),
            Request::Slice { start, end, step } => Request::limits(start, end, step, length),
        };
        if step == 0 || (start != end && (start < end) != (step > 0)) {
            return None;
        }
        // Only the elements that are taken must be within bounds; the end may lie further out.
        let count = start.abs_diff(end).div_ceil(step.unsigned_abs());
        let last = i128::from(start) + (i128::from(count) - 1) * i128::from(step);
        let inside = (0..length).contains(&start) && (0..length.into()).contains(&last);
        (inside || count == 0).then_some(Pick::Slice { start, length: count as i64, step })
    }

    fn text(self, length: i64) -> String {
        match self {
            Request::At(index) => index.to_string(),
            Request::Slice { start, end, step } => {
                let [start, end, _] = Request::limits(start, end, step, length);
                format!("{start}:{end}{}", step.map_or(String::new(), |step| format!(":{step}")))
            }
        }
    }
}

#[inline]
pub(crate) fn contains(array: &Array, index: &[i64]) -> bool {
    index.iter().zip(array.shape()).all(|(index, length)| (0..length).contains(index))
}

#[inline]
pub(crate) fn check_index(array: &Array, index: &[i64]) -> Outcome<()> {
    if contains(array, index) {
        return Ok(());
    }
    out_of_bounds(array, &index.iter().map(|&index| Request::At(index)).collect::<Vec<_>>())
}

pub(crate) fn check_slice(array: &Array, requests: &[Request]) -> Outcome<SmallVec<[Pick; 3]>> {
    let picks = requests.iter().zip(array.shape()).map(|(request, length)| request.check(length));
    picks.collect::<Option<_>>().map_or_else(|| out_of_bounds(array, requests), Ok)
}

#[cold]
fn out_of_bounds<T>(array: &Array, requests: &[Request]) -> Outcome<T> {
    let parts = requests.iter().zip(array.shape()).map(|(request, length)| request.text(length));
    let index = parts.collect::<Vec<_>>().join(", ");
    let shape = shape_text(array.shape().take(requests.len()));
    fail(format!("Index [{index}] out of bounds for array of shape {shape}."))
}

/// Checks that every position of a flat slice lies within `length`.
pub(crate) fn check_flat(length: i64, offset: i64, dimensions: &[Dimension]) -> Outcome<()> {
    let reaches =
        dimensions.iter().map(|part| (i128::from(part.length) - 1) * i128::from(part.stride));
    let extreme = |side: fn(i128, i128) -> i128| {
        reaches.clone().fold(i128::from(offset), |at, reach| at.saturating_add(side(reach, 0)))
    };
    let shortest = dimensions.iter().map(|part| part.length).min();
    let inside = extreme(i128::min) >= 0 && extreme(i128::max) < length.into();
    if shortest == Some(0) || (shortest > Some(0) && inside) {
        return Ok(());
    }
    let parts = dimensions.iter().map(|part| format!("{}:{}", part.length, part.stride));
    let parts = parts.collect::<Vec<_>>().join(", ");
    fail(format!("Index [{offset}; {parts}] out of bounds for array of shape [{length}]."))
}

pub(crate) fn range(
    ty: PrimType,
    start: i128,
    second: Option<i128>,
    end: i128,
    kind: RangeKind,
) -> Outcome<Array> {
    let step = second.map_or(if kind == RangeKind::DownTo { -1 } else { 1 }, |next| next - start);
    let (operator, allowed) = match kind {
        RangeKind::Through => ("...", step != 0),
        RangeKind::UpTo => ("..<", step > 0),
        RangeKind::DownTo => ("..>", step < 0),
    };
    let distance = (end - start) * step.signum();
    if !allowed || distance < 0 {
        let second = second.map_or(String::new(), |second| format!("..{second}"));
        return fail(format!("Range {start}{second}{operator}{end} is invalid."));
    }
    let covered = distance.unsigned_abs() + u128::from(kind == RangeKind::Through);
    let length = i64::try_from(covered.div_ceil(step.unsigned_abs())).unwrap_or(i64::MAX);
    let array = Array::zeros(ty, [length].into_iter())?;
    for index in 0..length {
        let bits = (start as i64).wrapping_add(index.wrapping_mul(step as i64));
        array.set(&[index], Scalar::from_bits(ty, bits as u64));
    }
    Ok(array)
}
