//! Primitive operations.

use std::num::Wrapping;

use kenaz_base::{PrimOp, PrimType, Scalar};

use crate::failure::{Outcome, Site, fail};
use crate::machine::{Code, Machine};
use crate::tape::Number;
use crate::value::Value;

pub(super) fn primitive(op: PrimOp, ty: PrimType, operands: Vec<Code>, site: Site) -> Code {
    match <[Code; 2]>::try_from(operands) {
        Ok([left, right]) => Code::new(move |machine| {
            let (left, right) = (left.run(machine)?, right.run(machine)?);
            match shortcut(op, &left, &right) {
                Some(result) => Ok(result),
                None => site.blame(evaluate(machine, op, ty, &[left.number(), right.number()])),
            }
        }),
        Err(operands) => Code::new(move |machine| {
            let mut numbers = [Scalar::UNIT.into(); 3];
            for (number, operand) in numbers.iter_mut().zip(&operands) {
                *number = operand.number(machine)?;
            }
            site.blame(evaluate(machine, op, ty, &numbers[..operands.len()]))
        }),
    }
}

/// The commonest arithmetic, which is what [`PrimOp::eval`] computes by a longer way.
#[inline]
fn shortcut(op: PrimOp, left: &Value, right: &Value) -> Option<Value> {
    macro_rules! arithmetic {
        ($x:expr, $y:expr, $pack:expr) => {
            match op {
                PrimOp::Add => $pack($x + $y),
                PrimOp::Sub => $pack($x - $y),
                PrimOp::Mul => $pack($x * $y),
                PrimOp::Eq => Value::Bool(($x == $y).into()),
                PrimOp::Lt => Value::Bool(($x < $y).into()),
                PrimOp::Le => Value::Bool(($x <= $y).into()),
                _ => return None,
            }
        };
    }
    Some(match (left, right) {
        (&Value::I32(x), &Value::I32(y)) => {
            arithmetic!(Wrapping(x as i32), Wrapping(y as i32), |z: Wrapping<i32>| Value::I32(
                z.0 as u64
            ))
        }
        (&Value::I64(x), &Value::I64(y)) => {
            arithmetic!(Wrapping(x as i64), Wrapping(y as i64), |z: Wrapping<i64>| Value::I64(
                z.0 as u64
            ))
        }
        (&Value::F32(x), &Value::F32(y)) => {
            let (x, y) = (f32::from_bits(x as u32), f32::from_bits(y as u32));
            arithmetic!(x, y, |z: f32| Value::F32(z.to_bits().into()))
        }
        (&Value::F64(x), &Value::F64(y)) => {
            arithmetic!(f64::from_bits(x), f64::from_bits(y), |z: f64| Value::F64(z.to_bits()))
        }
        _ => return None,
    })
}

fn evaluate(
    machine: &mut Machine,
    op: PrimOp,
    ty: PrimType,
    operands: &[Number],
) -> Outcome<Value> {
    let mut scalars = [Scalar::UNIT; 3];
    scalars.iter_mut().zip(operands).for_each(|(scalar, operand)| *scalar = operand.scalar);
    match op.eval(ty, &scalars[..operands.len()]) {
        Some(result) if machine.tape().watchers == 0 => Ok(result.into()),
        Some(result) => Ok(machine.tape().record(op, ty, operands, result).into()),
        None if op == PrimOp::Pow => fail("negative exponent"),
        None => fail("division by zero"),
    }
}
