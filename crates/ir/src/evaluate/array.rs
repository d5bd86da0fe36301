//! The evaluator's arrays: strided views of storage that never seems to change.
//!
//! An update takes over the storage, and leaves the old array a record of what it overwrote. So a
//! chain of updates costs no copies, yet is right even where the old array is read again.

use std::cell::RefCell;
use std::rc::Rc;

use kenaz_base::{PrimType, Scalar};

use super::{Outcome, internal};

/// Keeps the chain of old versions short enough to walk and to drop.
const MAX_VERSIONS: usize = 2000;

enum Storage {
    Current { bits: Vec<u64>, version: usize },
    Replaced { by: Rc<RefCell<Storage>>, overwritten: Vec<(usize, u64)> },
}

impl Storage {
    fn copy_bits(&self) -> Vec<u64> {
        match self {
            Storage::Current { bits, .. } => bits.clone(),
            Storage::Replaced { by, overwritten } => {
                let mut bits = by.borrow().copy_bits();
                overwritten.iter().rev().for_each(|&(position, old)| bits[position] = old);
                bits
            }
        }
    }

    fn bits(&mut self) -> &mut Vec<u64> {
        if let Storage::Replaced { .. } = self {
            *self = Storage::Current { bits: self.copy_bits(), version: 0 };
        }
        let Storage::Current { bits, .. } = self else { unreachable!("it was just made current") };
        bits
    }
}

#[derive(Clone)]
pub struct Array {
    pub element: PrimType,
    pub shape: Vec<i64>,
    strides: Vec<i64>,
    offset: i64,
    storage: Rc<RefCell<Storage>>,
}

/// A view, with values for its operands.
pub struct Part {
    pub start: Vec<i64>,
    /// An axis and a stride for each dimension.
    pub steps: Vec<(usize, i64)>,
    pub shape: Vec<i64>,
}

pub fn count(shape: &[i64]) -> Outcome<usize> {
    if shape.iter().any(|&size| size < 0) {
        return internal(format!("an array has the shape {shape:?}"));
    }
    let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size as usize));
    if count > u32::MAX as usize { super::fail("Out of memory.") } else { Ok(count) }
}

fn row_major(shape: &[i64]) -> Vec<i64> {
    let product = |sizes: &[i64]| sizes.iter().fold(1i64, |all, &size| all.wrapping_mul(size));
    (1..=shape.len()).map(|dimension| product(&shape[dimension..])).collect()
}

impl Array {
    pub fn new(element: PrimType, shape: Vec<i64>, bits: Vec<u64>) -> Outcome<Array> {
        if count(&shape)? != bits.len() {
            return internal(format!("{} elements for the shape {shape:?}", bits.len()));
        }
        let storage = Rc::new(RefCell::new(Storage::Current { bits, version: 0 }));
        Ok(Array { element, strides: row_major(&shape), shape, offset: 0, storage })
    }

    pub fn contains(&self, indices: &[i64]) -> bool {
        indices.iter().zip(&self.shape).all(|(&index, &size)| (0..size).contains(&index))
    }

    fn position(&self, indices: &[i64]) -> i64 {
        let moves =
            indices.iter().zip(&self.strides).map(|(index, stride)| index.wrapping_mul(*stride));
        moves.fold(self.offset, i64::wrapping_add)
    }

    pub fn get(&self, indices: &[i64]) -> Outcome<Scalar> {
        if !self.contains(indices) {
            return internal(format!("an unchecked index {indices:?} is outside {:?}", self.shape));
        }
        let bits = self.storage.borrow_mut().bits()[self.position(indices) as usize];
        Ok(Scalar::from_bits(self.element, bits))
    }

    /// Where its elements are stored, in row-major order.
    fn positions(&self) -> Vec<i64> {
        if self.shape.contains(&0) {
            return Vec::new();
        }
        self.shape.iter().zip(&self.strides).fold(vec![self.offset], |outer, (&size, &stride)| {
            outer
                .into_iter()
                .flat_map(|at| (0..size).map(move |index| at + index * stride))
                .collect()
        })
    }

    pub fn elements(&self) -> Vec<u64> {
        let mut storage = self.storage.borrow_mut();
        let bits = storage.bits();
        self.positions().into_iter().map(|position| bits[position as usize]).collect()
    }

    pub fn row(&self, indices: &[i64]) -> Outcome<Array> {
        self.view(self.row_part(indices))
    }

    pub fn row_part(&self, indices: &[i64]) -> Part {
        let (mut start, rank) = (indices.to_vec(), self.shape.len());
        start.resize(rank, 0);
        let steps = (indices.len()..rank).map(|axis| (axis, 1)).collect();
        Part { start, steps, shape: self.shape[indices.len()..].to_vec() }
    }

    pub fn view(&self, Part { start, steps, shape }: Part) -> Outcome<Array> {
        if count(&shape)? > 0 {
            let (mut lowest, mut highest) = (start.clone(), start.clone());
            for (&(axis, stride), &size) in steps.iter().zip(&shape) {
                let corner = if stride < 0 { &mut lowest } else { &mut highest };
                corner[axis] = corner[axis].saturating_add(stride.saturating_mul(size - 1));
            }
            if !self.contains(&lowest) || !self.contains(&highest) {
                let outer = &self.shape;
                return internal(format!(
                    "a view from {lowest:?} to {highest:?} is outside {outer:?}"
                ));
            }
        }
        let strides = steps.iter().map(|&(axis, by)| self.strides[axis].wrapping_mul(by)).collect();
        let (offset, storage) = (self.position(&start), self.storage.clone());
        Ok(Array { element: self.element, shape, strides, offset, storage })
    }

    pub fn reshape(&self, shape: Vec<i64>) -> Outcome<Array> {
        if self.strides == row_major(&self.shape) && count(&shape)? == count(&self.shape)? {
            return Ok(Array { strides: row_major(&shape), shape, ..self.clone() });
        }
        Array::new(self.element, shape, self.elements())
    }

    fn can_be_taken_over(&self) -> bool {
        let Storage::Current { bits, version } = &*self.storage.borrow() else { return false };
        let is_whole = count(&self.shape).is_ok_and(|count| count == bits.len());
        is_whole && *version < MAX_VERSIONS && self.strides == row_major(&self.shape)
    }

    pub fn update(&self, part: Part, elements: Vec<u64>) -> Outcome<Array> {
        if !self.can_be_taken_over() {
            return Array::new(self.element, self.shape.clone(), self.elements())?
                .update(part, elements);
        }
        let positions = self.view(part)?.positions();
        if positions.len() != elements.len() {
            return internal(format!("{} elements replace {}", elements.len(), positions.len()));
        }
        let mut old = self.storage.borrow_mut();
        let Storage::Current { bits, version } = &mut *old else { unreachable!("it is current") };
        let (mut bits, version) = (std::mem::take(bits), *version + 1);
        let writes = positions.into_iter().map(|position| position as usize).zip(elements);
        let overwritten =
            writes.map(|(at, new)| (at, std::mem::replace(&mut bits[at], new))).collect();
        let storage = Rc::new(RefCell::new(Storage::Current { bits, version }));
        *old = Storage::Replaced { by: storage.clone(), overwritten };
        Ok(Array { storage, ..self.clone() })
    }
}
