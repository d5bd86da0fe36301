//! The derivative of each primitive operation: the compiler and the interpreter both ask here.
//!
//! Integers are treated like reals, and a conversion converts the tangent. Comparisons, rounding and
//! bitwise operations are constant.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10, PI};

use crate::PrimOp::{self, *};
use crate::{PrimType, Scalar};

/// Computes with values, or writes the code that will.
pub trait Arithmetic {
    type Value: Copy;

    fn constant(&mut self, value: Scalar) -> Self::Value;

    fn apply(&mut self, op: PrimOp, ty: PrimType, args: &[Self::Value]) -> Self::Value;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From the tangent of an operand to that of the result.
    Forward,
    /// From the adjoint of the result to that of an operand.
    Reverse,
}

/// An operation that has been carried out.
#[derive(Clone, Copy)]
pub struct Application<'a, Value> {
    pub op: PrimOp,
    pub ty: PrimType,
    pub args: &'a [Value],
    pub result: Value,
}

impl PrimOp {
    /// Whether its derivative in the operand at this position can be other than zero.
    pub fn varies_with(self, ty: PrimType, position: usize) -> bool {
        match self {
            Eq | Ne | Lt | Le | Isnan | Isinf | Sgn | Ceil | Floor | Trunc | Round => false,
            And | Or | Xor | Shl | Shr | Lshr | MulHi | Popc | Clz | Ctz => false,
            Not => ty == PrimType::Bool,
            Select => position > 0 && ty != PrimType::Unit,
            Nextafter | Copysign | Ldexp => position == 0,
            _ => true,
        }
    }

    /// What adds two tangents or adjoints of this type.
    pub fn sum_of(ty: PrimType) -> PrimOp {
        if ty == PrimType::Bool { Or } else { Add }
    }
}

impl<Value: Copy> Application<'_, Value> {
    /// Multiplies `seed` by the derivative in an operand with which the operation varies.
    pub fn chain(
        &self,
        arithmetic: &mut impl Arithmetic<Value = Value>,
        position: usize,
        seed: Value,
        direction: Direction,
    ) -> Value {
        let (ty, args) = (self.ty, self.args);
        let m = &mut Maths { arithmetic, ty };
        match (self.op, position) {
            (Convert(to), _) if direction == Direction::Forward => m.of(Convert(to), &[seed]),
            (Convert(to), _) => m.arithmetic.apply(Convert(ty), to, &[seed]),
            (ToBits | FromBits, _) => {
                let to_bits = (self.op == ToBits) == (direction == Direction::Forward);
                m.of(if to_bits { ToBits } else { FromBits }, &[seed])
            }
            (Add | Not | Nextafter, _) | (Sub | Mod | Rem, 0) | (Fma, 2) => seed,
            (Neg | Sub, _) => m.of(Neg, &[seed]),
            (Select, _) => m.pass_if(args[0], position == 1, seed),
            (Min | Max, _) => {
                let left_wins = m.of(Eq, &[self.result, args[0]]);
                m.pass_if(left_wins, position == 0, seed)
            }
            (Ldexp, _) => m.of(Ldexp, &[seed, args[1]]),
            (Div, _) if ty.is_float() => {
                let inverse = m.number_and(1.0, Div, args[1]);
                let scaled = m.of(Mul, &[seed, inverse]);
                if position == 0 {
                    return scaled;
                }
                let product = m.of(Mul, &[scaled, self.result]);
                m.of(Neg, &[product])
            }
            _ => {
                let slope = self.slope(m, position);
                m.of(Mul, &[seed, slope])
            }
        }
    }

    fn slope<A: Arithmetic<Value = Value>>(&self, m: &mut Maths<A>, position: usize) -> Value {
        let Application { op, ty, args, result } = *self;
        let (x, y) = (args[0], args[args.len().min(2) - 1]);
        match (op, position) {
            (Mul | Fma, _) => args[1 - position],
            (Div | Quot, 0) => m.number_and(1.0, op, y),
            (Div | Quot, _) => {
                let quotient = m.of(op, &[result, y]);
                m.of(Neg, &[quotient])
            }
            (Mod | Rem, _) => {
                let quotient = m.of(if op == Mod { Div } else { Quot }, &[x, y]);
                let whole = if ty.is_float() { m.of(Floor, &[quotient]) } else { quotient };
                m.of(Neg, &[whole])
            }
            (Pow, 0) => m.power_in_base(x, y),
            (Pow, _) if ty.is_float() => m.power_in_exponent(x, result),
            (Pow, _) => {
                let [x, result] = [x, result].map(|value| m.of(Convert(PrimType::F64), &[value]));
                let real = &mut Maths { arithmetic: &mut *m.arithmetic, ty: PrimType::F64 };
                let slope = real.power_in_exponent(x, result);
                real.of(Convert(ty), &[slope])
            }
            (Abs, _) => m.of(Sgn, &[x]),
            (Copysign, _) => {
                let signs = [x, y].map(|value| m.number_and(1.0, Copysign, value));
                m.of(Mul, &signs)
            }
            (Hypot, _) => m.of(Div, &[args[position], result]),
            (Atan2, _) => {
                let squares = [x, y].map(|value| m.square(value));
                let norm = m.of(Add, &squares);
                let across = if position == 0 { y } else { m.of(Neg, &[x]) };
                m.of(Div, &[across, norm])
            }
            _ => m.unary_slope(op, x, result),
        }
    }
}

/// Arithmetic at one type.
struct Maths<'a, A> {
    arithmetic: &'a mut A,
    ty: PrimType,
}

impl<A: Arithmetic> Maths<'_, A> {
    fn of(&mut self, op: PrimOp, args: &[A::Value]) -> A::Value {
        self.arithmetic.apply(op, self.ty, args)
    }

    fn number(&mut self, value: f64) -> A::Value {
        self.arithmetic.constant(Scalar::from_float(self.ty, value))
    }

    /// `number op value`.
    fn number_and(&mut self, number: f64, op: PrimOp, value: A::Value) -> A::Value {
        let number = self.number(number);
        self.of(op, &[number, value])
    }

    fn square(&mut self, value: A::Value) -> A::Value {
        self.of(Mul, &[value, value])
    }

    /// The seed if the condition is as wanted, and otherwise zero.
    fn pass_if(&mut self, condition: A::Value, wanted: bool, seed: A::Value) -> A::Value {
        let zero = self.number(0.0);
        self.of(Select, &if wanted { [condition, seed, zero] } else { [condition, zero, seed] })
    }

    /// `x ** 0` is constant, also where `x ** -1` does not exist.
    fn power_in_base(&mut self, x: A::Value, y: A::Value) -> A::Value {
        let mut constant = self.number_and(0.0, Eq, y);
        if self.ty.is_float() {
            let at_zero = self.number_and(0.0, Eq, x);
            constant = self.arithmetic.apply(And, PrimType::Bool, &[constant, at_zero]);
        }
        let one = self.number(1.0);
        let lower = self.of(Sub, &[y, one]);
        let exponent = self.pass_if(constant, false, lower);
        let power = self.of(Pow, &[x, exponent]);
        self.of(Mul, &[y, power])
    }

    /// Zero where the base has no logarithm.
    fn power_in_exponent(&mut self, x: A::Value, power: A::Value) -> A::Value {
        let (positive, one) = (self.number_and(0.0, Lt, x), self.number(1.0));
        let base = self.of(Select, &[positive, x, one]);
        let logarithm = self.of(Log, &[base]);
        let slope = self.of(Mul, &[power, logarithm]);
        self.pass_if(positive, true, slope)
    }

    /// The derivative of `y = op(x)`.
    fn unary_slope(&mut self, op: PrimOp, x: A::Value, y: A::Value) -> A::Value {
        let (factor, rest) = match op {
            Exp => return y,
            Sin => return self.of(Cos, &[x]),
            Sinh => return self.of(Cosh, &[x]),
            Cosh => return self.of(Sinh, &[x]),
            Tan => return self.one_and_square(Add, y),
            Tanh => return self.one_and_square(Sub, y),
            Lgamma => return self.digamma(x),
            Gamma => {
                let digamma = self.digamma(x);
                return self.of(Mul, &[y, digamma]);
            }
            Cos => (-1.0, self.of(Sin, &[x])),
            Sinpi => (PI, self.of(Cospi, &[x])),
            Cospi => (-PI, self.of(Sinpi, &[x])),
            Tanpi => (PI, self.one_and_square(Add, y)),
            Rsqrt => (-0.5, self.of(Div, &[y, x])),
            Erf | Erfc => {
                let square = self.square(x);
                let exponent = self.of(Neg, &[square]);
                let sign = if op == Erf { 1.0 } else { -1.0 };
                (sign * FRAC_2_SQRT_PI, self.of(Exp, &[exponent]))
            }
            _ => {
                // The program may have the same inverse already.
                let (numerator, denominator) = self.fraction(op, x, y);
                (numerator, self.number_and(1.0, Div, denominator))
            }
        };
        self.number_and(factor, Mul, rest)
    }

    /// The derivatives that are a number over something.
    fn fraction(&mut self, op: PrimOp, x: A::Value, y: A::Value) -> (f64, A::Value) {
        match op {
            Sqrt => (0.5, y),
            Cbrt => (1.0 / 3.0, self.square(y)),
            Log => (1.0, x),
            Log2 => (1.0 / LN_2, x),
            Log10 => (1.0 / LN_10, x),
            Log1p => (1.0, self.number_and(1.0, Add, x)),
            Atan => (1.0, self.one_and_square(Add, x)),
            Atanh => (1.0, self.one_and_square(Sub, x)),
            Asinh => (1.0, self.number_and(1.0, Hypot, x)),
            Asin | Acos | Acosh => {
                let rest = self.one_and_square(Sub, x);
                let rest = if op == Acosh { self.of(Neg, &[rest]) } else { rest };
                (if op == Acos { -1.0 } else { 1.0 }, self.of(Sqrt, &[rest]))
            }
            _ => unreachable!("{op:?} is constant, or has several operands"),
        }
    }

    fn one_and_square(&mut self, op: PrimOp, value: A::Value) -> A::Value {
        let square = self.square(value);
        self.number_and(1.0, op, square)
    }

    /// The derivative of `lgamma`: reflected to the right, moved up, and then the asymptotic series.
    fn digamma(&mut self, x: A::Value) -> A::Value {
        const SERIES: [f64; 6] =
            [-691.0 / 32760.0, 1.0 / 132.0, -1.0 / 240.0, 1.0 / 252.0, -1.0 / 120.0, 1.0 / 12.0];
        let quarter = self.number(0.25);
        let (negative, mirrored) = (self.of(Lt, &[x, quarter]), self.number_and(1.0, Sub, x));
        let mut at = self.of(Select, &[negative, mirrored, x]);
        let angle = self.of(Select, &[negative, x, quarter]);
        let (cosine, sine) = (self.of(Cospi, &[angle]), self.of(Sinpi, &[angle]));
        let cotangent = self.of(Div, &[cosine, sine]);
        let reflection = self.number_and(PI, Mul, cotangent);
        let mut excess = self.pass_if(negative, true, reflection);
        for _ in 0..10 {
            let step = self.number_and(1.0, Div, at);
            (excess, at) = (self.of(Add, &[excess, step]), self.number_and(1.0, Add, at));
        }
        let inverse = self.number_and(1.0, Div, at);
        let (square, zero) = (self.square(inverse), self.number(0.0));
        let series = SERIES.iter().fold(zero, |sum, &coefficient| {
            let sum = self.number_and(coefficient, Add, sum);
            self.of(Mul, &[sum, square])
        });
        let terms = [excess, series, self.number_and(0.5, Mul, inverse)];
        let logarithm = self.of(Log, &[at]);
        terms.into_iter().fold(logarithm, |sum, term| self.of(Sub, &[sum, term]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Evaluate;

    impl Arithmetic for Evaluate {
        type Value = Scalar;

        fn constant(&mut self, value: Scalar) -> Scalar {
            value
        }

        fn apply(&mut self, op: PrimOp, ty: PrimType, args: &[Scalar]) -> Scalar {
            op.eval(ty, args).expect("floats never fail")
        }
    }

    #[test]
    fn every_derivative_of_floats_matches_a_finite_difference() {
        let ty = PrimType::F64;
        let on_floats = |op: &PrimOp| {
            op.applies_at(ty)
                && op.result_type(ty) == ty
                && (0..op.arity()).all(|position| op.operand_type(ty, position) == ty)
        };
        for op in PrimOp::all().filter(on_floats) {
            for point in [[0.3, 1.7, 0.9], [2.6, -0.7, 0.2], [-0.6, 0.25, -3.0]] {
                for position in 0..op.arity() {
                    let at = |step: f64| {
                        let mut args = point;
                        args[position] += step;
                        args.map(|x| Scalar::from_float(ty, x))[..op.arity()].to_vec()
                    };
                    let value = |step| Evaluate.apply(op, ty, &at(step));
                    let expected = (value(1e-6).as_float() - value(-1e-6).as_float()) / 2e-6;
                    let application = Application { op, ty, args: &at(0.0), result: value(0.0) };
                    let one = Scalar::from_float(ty, 1.0);
                    let found = match op.varies_with(ty, position) {
                        true => application.chain(&mut Evaluate, position, one, Direction::Forward),
                        false => Scalar::zero(ty),
                    };
                    let close =
                        (found.as_float() - expected).abs() <= 1e-6 * (1.0 + expected.abs());
                    assert!(close || expected.is_nan(), "{op:?} at {point:?}: {found}, {expected}");
                }
            }
        }
    }
}
