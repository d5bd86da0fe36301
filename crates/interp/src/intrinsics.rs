//! What each intrinsic computes from its arguments.

use kenaz_base::{Direction, PrimType};
use kenaz_sema::typed::{Intrinsic, RangeKind};

use crate::array::{Array, Dimension, Dimensions, Pick};
use crate::bounds::{check_flat, range};
use crate::failure::{Outcome, fail};
use crate::machine::{Code, Machine};
use crate::value::{Accumulator, Value};

impl Machine<'_> {
    /// `row` gives the blank of a row of the result of a `Map` or `FlatMap`.
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Value],
        row: &Code,
    ) -> Outcome<Value> {
        use Intrinsic::*;
        match (intrinsic, arguments) {
            (FlatMap, [_, array]) if array.length() == 0 => {
                row.run(self)?.checked_blank()?.allocate_rows(0)
            }
            (Map, [function, arrays @ ..]) => self.map(function, arrays, row),
            (FlatMap, [function, array]) => self.flat_map(function, array),
            (Reduce | ReduceComm, [operator, neutral, array]) => {
                self.reduce(operator, neutral, array)
            }
            (Scan, [operator, neutral, array]) => self.scan(operator, neutral, array),
            (Hist(_), [destination, operator, _, indices, values]) => {
                self.scatter(destination.clone(), Some(operator), indices, values)
            }
            (Scatter(_), [destination, indices, values]) => {
                self.scatter(destination.clone(), None, indices, values)
            }
            (ScatterStream | HistStream, [destination, combining @ .., function, array]) => {
                let (destination, operator) = (destination.clone(), combining.first().cloned());
                self.stream(Accumulator { destination, operator }, function, array)
            }
            (AccWrite, [handle @ Value::Accumulator(accumulator), index, value]) => {
                let Accumulator { destination, operator } = &**accumulator;
                self.write(
                    &mut destination.clone(),
                    operator.as_ref(),
                    &[size(index)],
                    value.clone(),
                )?;
                Ok(handle.clone())
            }
            (WithVjp, [function, rule, argument]) => self.with_vjp(function, rule, argument),
            (Jvp2 | Vjp2, [function, argument, seed]) => {
                let direction =
                    if intrinsic == Jvp2 { Direction::Forward } else { Direction::Reverse };
                self.differentiate(direction, function, argument, seed)
            }
            _ => first_order(intrinsic, arguments),
        }
    }
}

fn first_order(intrinsic: Intrinsic, arguments: &[Value]) -> Outcome<Value> {
    use Intrinsic::*;
    match (intrinsic, arguments) {
        (Iota, [length]) => iota(size(length)).map(Value::from),
        (Replicate, [length, _]) if size(length) < 0 => iota(size(length)).map(Value::from),
        (Replicate, [length, row]) => row.map_leaves(&|row| row.repeated(size(length)).packed()),
        (Concat, parts) => concatenate(parts),
        (Copy | Manifest, [value]) => value.copy(),
        (Zip, arrays) => Value::record(arrays.to_vec()).copy(),
        (Unzip, [array]) => Ok(array.clone()),
        (Flatten, [array]) => array.map_leaves(&flatten),
        (Unflatten, [rows, columns, array]) => unflatten(size(rows), size(columns), array),
        (Transpose, [array]) => array
            .map_leaves(&|leaf| Ok(leaf.view(&[], 2, &[leaf.dimensions[1], leaf.dimensions[0]]))),
        (FlatIndex(_), [array, offset, sizes @ ..]) => {
            let pairs = sizes.as_chunks().0.iter();
            let dimensions: Dimensions = pairs
                .map(|[length, stride]| Dimension { length: size(length), stride: size(stride) })
                .collect();
            check_flat(array.length(), size(offset), &dimensions)?;
            array.map_leaves(&|leaf| Ok(flat_view(leaf, size(offset), &dimensions)))
        }
        (FlatUpdate(_), [array, offset, strides @ .., values]) => {
            flat_update(array.clone(), size(offset), strides, values)
        }
        _ => unreachable!("{intrinsic:?} does not take {} arguments", arguments.len()),
    }
}

fn size(value: &Value) -> i64 {
    value.scalar().as_i64()
}

fn iota(length: i64) -> Outcome<Array> {
    range(PrimType::I64, 0, Some(1), length.into(), RangeKind::UpTo)
}

/// Joins one or more arrays.
pub(crate) fn concatenate(parts: &[Value]) -> Outcome<Value> {
    let Some(total) = parts.iter().try_fold(0i64, |total, part| total.checked_add(part.length()))
    else {
        return fail("Out of memory: the joined array is too long.");
    };
    let mut result = parts[0].map_leaves(&|leaf| {
        Array::zeros(leaf.element, std::iter::once(total).chain(leaf.shape().skip(1)))
    })?;
    let mut start = 0;
    for part in parts {
        result.set_slice(&[Pick::Slice { start, length: part.length(), step: 1 }], part)?;
        start += part.length();
    }
    Ok(result)
}

fn flatten(array: &Array) -> Outcome<Array> {
    let (outer, inner) = (array.dimensions[0], array.dimensions[1]);
    if outer.stride != inner.length.wrapping_mul(inner.stride) {
        return flatten(&array.packed()?);
    }
    let Some(length) = outer.length.checked_mul(inner.length) else {
        return fail("Out of memory: the flattened array is too long.");
    };
    Ok(array.view(&[], 2, &[Dimension { length, stride: inner.stride }]))
}

fn unflatten(rows: i64, columns: i64, array: &Value) -> Outcome<Value> {
    let length = array.length();
    if rows < 0 || columns < 0 || rows.checked_mul(columns) != Some(length) {
        return fail(format!(
            "Cannot unflatten array of shape [{length}] to array of shape [{rows}][{columns}]."
        ));
    }
    let dimensions =
        [Dimension { length: rows, stride: columns }, Dimension { length: columns, stride: 1 }];
    array.map_leaves(&|leaf| Ok(flat_view(leaf, 0, &dimensions)))
}

/// Splits the outer dimension into several, whose offset and strides count its rows.
fn flat_view(array: &Array, offset: i64, dimensions: &[Dimension]) -> Array {
    let row = array.dimensions[0].stride;
    let scale = |part: &Dimension| Dimension { stride: part.stride.wrapping_mul(row), ..*part };
    array.view(&[offset], 1, &dimensions.iter().map(scale).collect::<Dimensions>())
}

fn flat_update(mut array: Value, offset: i64, strides: &[Value], values: &Value) -> Outcome<Value> {
    let pairs = values.first_leaf().shape().zip(strides);
    let dimensions: Dimensions =
        pairs.map(|(length, stride)| Dimension { length, stride: size(stride) }).collect();
    check_flat(array.length(), offset, &dimensions)?;
    array.write_leaves(values, &|leaf, source| {
        flat_view(leaf, offset, &dimensions).assign(source.first_leaf()).map(|()| None)
    })?;
    Ok(array)
}
