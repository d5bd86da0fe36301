//! The intrinsics that call a function for each element. All run from first to last.

use std::rc::Rc;

use kenaz_base::PrimType;
use smallvec::SmallVec;

use crate::array::Array;
use crate::bounds::contains;
use crate::failure::Outcome;
use crate::intrinsics::concatenate;
use crate::machine::{Code, Machine};
use crate::value::{Accumulator, Value};

/// An array of at least one row, each of which `row` computes from its index.
pub(crate) fn tabulate(length: i64, mut row: impl FnMut(i64) -> Outcome<Value>) -> Outcome<Value> {
    let first = row(0)?;
    let mut result = first.allocate_rows(length)?;
    result.set(&[0], &first)?;
    for index in 1..length {
        result.set(&[index], &row(index)?)?;
    }
    Ok(result)
}

impl Machine<'_> {
    /// Gives `function` a row of each array. `row` gives the blank of what it returns.
    pub fn map(&mut self, function: &Value, arrays: &[Value], row: &Code) -> Outcome<Value> {
        let row = row.run(self)?.checked_blank()?;
        if arrays[0].length() == 0 {
            return row.allocate_rows(0);
        }
        tabulate(arrays[0].length(), |index| {
            arrays.iter().rev().for_each(|array| self.push(array.get(&[index])));
            self.call(function, arrays.len())
        })
    }

    pub fn reduce(&mut self, operator: &Value, neutral: &Value, array: &Value) -> Outcome<Value> {
        (0..array.length()).try_fold(neutral.clone(), |total, index| {
            self.apply(operator, &[total, array.get(&[index])])
        })
    }

    pub fn scan(&mut self, operator: &Value, neutral: &Value, array: &Value) -> Outcome<Value> {
        if array.length() == 0 {
            return Ok(array.clone());
        }
        let mut total = neutral.clone();
        tabulate(array.length(), |index| {
            total = self.apply(operator, &[total.clone(), array.get(&[index])])?;
            Ok(total.clone())
        })
    }

    /// Over an array that has rows.
    pub fn flat_map(&mut self, function: &Value, array: &Value) -> Outcome<Value> {
        let lengths = Array::zeros(PrimType::I64, [array.length()].into_iter())?;
        let mut parts = Vec::new();
        let others = tabulate(array.length(), |index| {
            let result = self.apply(function, &[array.get(&[index])])?;
            let (part, other) = (&result.fields()[0], &result.fields()[1]);
            lengths.set(&[index], part.length().into());
            parts.push(part.copy()?);
            Ok(other.clone())
        })?;
        Ok(Value::record(vec![lengths.into(), concatenate(&parts)?, others]))
    }

    /// A histogram or, without an operator, a scatter.
    pub fn scatter(
        &mut self,
        mut destination: Value,
        operator: Option<&Value>,
        indices: &Value,
        values: &Value,
    ) -> Outcome<Value> {
        let columns = if let Value::Record(fields) = indices {
            fields.as_slice()
        } else {
            std::slice::from_ref(indices)
        };
        for position in 0..indices.length() {
            let index: SmallVec<[i64; 3]> = columns
                .iter()
                .map(|column| column.first_leaf().get(&[position]).as_i64())
                .collect();
            self.write(&mut destination, operator, &index, values.get(&[position]))?;
        }
        Ok(destination)
    }

    /// Skips an index that is out of bounds.
    pub fn write(
        &mut self,
        destination: &mut Value,
        operator: Option<&Value>,
        index: &[i64],
        mut value: Value,
    ) -> Outcome<()> {
        if !contains(destination.first_leaf(), index) {
            return Ok(());
        }
        if let Some(operator) = operator {
            value = self.apply(operator, &[destination.get(index).copy()?, value])?;
        }
        destination.set(index, &value)
    }

    /// Calls `function` with an accumulator and each element of `array`.
    pub fn stream(
        &mut self,
        accumulator: Accumulator,
        function: &Value,
        array: &Value,
    ) -> Outcome<Value> {
        let destination = accumulator.destination.clone();
        self.reduce(function, &Value::Accumulator(Rc::new(accumulator)), array)?;
        Ok(destination)
    }
}
