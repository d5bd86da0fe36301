//! The values of a running program.
//!
//! Data is a tree whose leaves are scalars and arrays of scalars:
//!
//! - An array of records is a record of arrays, and `()` is a scalar of no bytes.
//! - A sum is a record of a tag and every constructor's payload. The absent ones are zeros.
//! - A shape is a *blank*: a value of that shape whose elements are all one shared zero.

use std::fmt;
use std::iter::once;
use std::rc::Rc;

use kenaz_base::{PrimOp, PrimType, Scalar};
use smallvec::SmallVec;

use crate::array::{Array, Pick, shape_text};
use crate::failure::{Outcome, fail};
use crate::machine::Closure;
use crate::tape::{CONSTANT, Number};

/// The type of a sum's first field.
pub(crate) const TAG: PrimType = PrimType::I32;

/// Behind an `Rc`, this is one word, and most records are one allocation.
pub(crate) type Fields = SmallVec<[Value; 4]>;

/// With a variant for each primitive type, a value is a tag and a word, and travels in registers.
macro_rules! define_value {
    ($($ty:ident)*) => {
        #[derive(Clone)]
        #[repr(u64)]
        pub(crate) enum Value {
            $($ty(u64),)*
            /// A scalar that varies under a derivative.
            Varying(Rc<Number>),
            /// Of rank 1 or more.
            Array(Rc<Array>),
            /// Of at least one field.
            Record(Rc<Fields>),
            Closure(Rc<Closure>),
            Accumulator(Rc<Accumulator>),
        }

        impl From<Scalar> for Value {
            #[inline]
            fn from(scalar: Scalar) -> Value {
                match scalar.ty() {
                    $(PrimType::$ty => Value::$ty(scalar.bits()),)*
                }
            }
        }

        impl Value {
            #[inline]
            pub fn as_number(&self) -> Option<Number> {
                match self {
                    $(Value::$ty(bits) => Some(Scalar::from_bits(PrimType::$ty, *bits).into()),)*
                    Value::Varying(number) => Some(**number),
                    _ => None,
                }
            }
        }
    };
}

define_value!(I8 I16 I32 I64 U8 U16 U32 U64 F16 F32 F64 Bool Unit);

pub(crate) struct Accumulator {
    pub destination: Value,
    /// Without one, a write overwrites.
    pub operator: Option<Value>,
}

impl From<Array> for Value {
    fn from(array: Array) -> Value {
        if array.dimensions.is_empty() {
            array.get_value(&[])
        } else {
            Value::Array(Rc::new(array))
        }
    }
}

impl From<Number> for Value {
    #[inline]
    fn from(number: Number) -> Value {
        match number.node {
            CONSTANT => Value::from(number.scalar),
            _ => Value::Varying(Rc::new(number)),
        }
    }
}

impl From<i64> for Value {
    fn from(size: i64) -> Value {
        Value::I64(size as u64)
    }
}

impl Value {
    pub const UNIT: Value = Value::Unit(0);

    pub fn record(fields: Vec<Value>) -> Value {
        if fields.is_empty() { Value::UNIT } else { Value::Record(Rc::new(fields.into())) }
    }

    #[inline]
    pub fn scalar(&self) -> Scalar {
        self.number().scalar
    }

    #[inline]
    pub fn number(&self) -> Number {
        self.as_number().expect("the checker found a scalar here")
    }

    #[inline]
    pub fn fields(&self) -> &[Value] {
        let Value::Record(fields) = self else { unreachable!("the checker found a record here") };
        fields
    }

    /// A leaf of an array. All have the same outer dimensions.
    #[inline]
    pub fn first_leaf(&self) -> &Array {
        let mut value = self;
        loop {
            value = match value {
                Value::Array(array) => return array,
                Value::Accumulator(accumulator) => &accumulator.destination,
                _ => &value.fields()[0],
            };
        }
    }

    pub fn length(&self) -> i64 {
        self.first_leaf().dimensions[0].length
    }

    /// A tree of the same form, with each leaf changed. A scalar comes as an array of rank 0.
    pub fn map_leaves(&self, change: &impl Fn(&Array) -> Outcome<Array>) -> Outcome<Value> {
        Ok(match self {
            Value::Array(array) => change(array)?.into(),
            Value::Record(fields) => Value::Record(Rc::new(
                fields.iter().map(|field| field.map_leaves(change)).collect::<Outcome<_>>()?,
            )),
            Value::Closure(_) | Value::Accumulator(_) => self.clone(),
            _ => change(&Array::of_number(self.number()))?.into(),
        })
    }

    pub fn copy(&self) -> Outcome<Value> {
        if self.as_number().is_some() { Ok(self.clone()) } else { self.map_leaves(&Array::copy) }
    }

    /// A blank that is about to become a value. It fails as an `iota` of each of its sizes would.
    pub fn checked_blank(self) -> Outcome<Value> {
        match self.negative_size() {
            Some(size) => fail(format!("Range 0..1..<{size} is invalid.")),
            None => Ok(self),
        }
    }

    fn negative_size(&self) -> Option<i64> {
        match self {
            Value::Array(array) => array.shape().find(|&size| size < 0),
            Value::Record(fields) => fields.iter().find_map(Value::negative_size),
            _ => None,
        }
    }

    /// An array of zeros whose rows have the shape of this value.
    pub fn allocate_rows(&self, length: i64) -> Outcome<Value> {
        self.map_leaves(&|row| Array::zeros(row.element, once(length).chain(row.shape())))
    }

    /// A view in which every row is this value. It must not be written to.
    pub fn repeated(&self, length: i64) -> Outcome<Value> {
        self.map_leaves(&|row| Ok(row.repeated(length)))
    }

    /// The element or row at an index that is within bounds.
    #[inline]
    pub fn get(&self, index: &[i64]) -> Value {
        match self {
            Value::Array(array) if array.dimensions.len() == index.len() => array.get_value(index),
            Value::Array(array) => array.row(index).into(),
            _ => {
                let mut fields = Fields::new();
                self.fields().iter().for_each(|field| fields.push(field.get(index)));
                Value::Record(Rc::new(fields))
            }
        }
    }

    /// Overwrites the element or row at an index that is within bounds.
    #[inline]
    pub fn set(&mut self, index: &[i64], value: &Value) -> Outcome<()> {
        if let (Value::Array(array), Some(number)) = (&*self, value.as_number()) {
            array.set_number(index, number);
            return Ok(());
        }
        self.write_leaves(value, &|array, value| match value {
            Value::Array(source) => overwrite(array, index.len(), source, |array| array.row(index)),
            _ => {
                array.set_number(index, value.number());
                Ok(None)
            }
        })
    }

    /// Overwrites a slice, whose sliced dimensions `value` must have.
    pub fn set_slice(&mut self, picks: &[Pick], value: &Value) -> Outcome<()> {
        let sliced = picks.iter().filter(|pick| matches!(pick, Pick::Slice { .. })).count();
        let (target, source) = (self.first_leaf().slice(picks), value.first_leaf());
        if !target.shape().take(sliced).eq(source.shape().take(sliced)) {
            return misfit(&target, source);
        }
        self.write_leaves(value, &|array, value| {
            overwrite(array, picks.len(), value.first_leaf(), |array| array.slice(picks))
        })
    }

    /// Pairs up the leaves. `write` may give an array to take the place of the one it is given.
    pub fn write_leaves(
        &mut self,
        value: &Value,
        write: &impl Fn(&Array, &Value) -> Outcome<Option<Array>>,
    ) -> Outcome<()> {
        if let Some(replacement) = self.written(value, write)? {
            *self = replacement;
        }
        Ok(())
    }

    fn written(
        &self,
        value: &Value,
        write: &impl Fn(&Array, &Value) -> Outcome<Option<Array>>,
    ) -> Outcome<Option<Value>> {
        if let Value::Array(array) = self {
            return Ok(write(array, value)?.map(Value::from));
        }
        let mut changed: Option<Vec<Value>> = None;
        for (position, (field, value)) in self.fields().iter().zip(value.fields()).enumerate() {
            if let Some(replacement) = field.written(value, write)? {
                changed.get_or_insert_with(|| self.fields().to_vec())[position] = replacement;
            }
        }
        Ok(changed.map(Value::record))
    }

    /// The language's `==`.
    pub fn equals(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Array(a), Value::Array(b)) => {
                let same_row = |index| self.get(&[index]).equals(&other.get(&[index]));
                a.shape().eq(b.shape()) && (a.is_empty() || (0..self.length()).all(same_row))
            }
            (Value::Record(a), Value::Record(b)) => {
                a.iter().zip(b.iter()).all(|(a, b)| a.equals(b))
            }
            _ => {
                let (a, b) = (self.scalar(), other.scalar());
                PrimOp::Eq.eval(a.ty(), &[a, b]).is_some_and(Scalar::as_bool)
            }
        }
    }
}

/// Writes `source` over the `part` of `array` that lies within its first `indexed` dimensions.
///
/// An absent payload of a sum is empty if its type does not tell its size. Such a source writes
/// zeros, and such an array is replaced by one whose rows fit.
fn overwrite(
    array: &Array,
    indexed: usize,
    source: &Array,
    part: impl Fn(&Array) -> Array,
) -> Outcome<Option<Array>> {
    let target = part(array);
    if target.shape().eq(source.shape()) {
        target.assign(source)?;
        Ok(None)
    } else if source.is_empty() {
        target.assign(&Array::zeros(target.element, target.shape())?)?;
        Ok(None)
    } else if target.is_empty() {
        let sliced = source.dimensions.len() + indexed - array.dimensions.len();
        let shape = array.shape().take(indexed).chain(source.shape().skip(sliced));
        let wider = Array::zeros(array.element, shape)?;
        part(&wider).assign(source)?;
        Ok(Some(wider))
    } else {
        misfit(&target, source)
    }
}

fn misfit<T>(target: &Array, source: &Array) -> Outcome<T> {
    let (found, wanted) = (shape_text(source.shape()), shape_text(target.shape()));
    fail(format!(
        "Value of shape {found} cannot match shape {wanted} of the part that it replaces."
    ))
}

/// As `#[trace]` shows it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let join = |parts: Vec<String>| parts.join(", ");
        match self {
            Value::Array(array) if array.is_empty() => {
                write!(f, "empty({}{})", shape_text(array.shape()), array.element)
            }
            Value::Array(_) => {
                let rows = (0..self.length()).map(|index| self.get(&[index]).to_string());
                write!(f, "[{}]", join(rows.collect()))
            }
            Value::Record(fields) => {
                write!(f, "({})", join(fields.iter().map(Value::to_string).collect()))
            }
            Value::Closure(_) => f.write_str("<function>"),
            Value::Accumulator(_) => f.write_str("<accumulator>"),
            _ => write!(f, "{}", self.scalar()),
        }
    }
}
