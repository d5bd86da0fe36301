//! What each primitive operation computes: the interpreter and constant folding both ask here.

use std::f64::consts::PI;

use crate::PrimOp::{self, *};
use crate::{PrimType, Scalar};

impl PrimOp {
    /// `None` for an integer division by zero, or an integer to a negative power.
    #[inline]
    pub fn eval(self, ty: PrimType, args: &[Scalar]) -> Option<Scalar> {
        let (a, b) = (args[0], args[args.len() - 1]);
        Some(match self {
            Select => args[if a.as_bool() { 1 } else { 2 }],
            Convert(to) => a.convert(to),
            ToBits | FromBits => Scalar::from_bits(self.result_type(ty), a.bits()),
            Not if ty == PrimType::Bool => Scalar::from(!a.as_bool()),
            _ if ty.is_float() => float(self, ty, args),
            _ => return integer(self, ty, a, b),
        })
    }
}

#[inline]
fn integer(op: PrimOp, ty: PrimType, a: Scalar, b: Scalar) -> Option<Scalar> {
    let (x, y, width) = (a.as_int(), b.as_int(), ty.bits());
    let unsigned = || Scalar::from_bits(ty.unsigned(), a.bits()).bits();
    let count = b.bits().min(64) as u32;
    let value = match op {
        Eq => (x == y).into(),
        Ne => (x != y).into(),
        Lt => (x < y).into(),
        Le => (x <= y).into(),
        Add => x + y,
        Sub => x - y,
        Mul => x.wrapping_mul(y),
        Div | Mod | Quot | Rem if y == 0 => return None,
        Div => x / y - i128::from(x % y != 0 && (x < 0) != (y < 0)),
        Mod => x % y + if x % y != 0 && (x < 0) != (y < 0) { y } else { 0 },
        Quot => x / y,
        Rem => x % y,
        Pow if y < 0 => return None,
        Pow => wrapping_power(a.bits(), b.bits()).into(),
        Min => x.min(y),
        Max => x.max(y),
        Neg => -x,
        Abs => x.abs(),
        Sgn => x.signum(),
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        Not => !x,
        Shl => x << count,
        Shr => x >> count,
        Lshr => i128::from(unsigned()) >> count,
        MulHi => x.wrapping_mul(y) >> width,
        Popc => unsigned().count_ones().into(),
        Clz => (unsigned().leading_zeros() - (64 - width)).into(),
        Ctz => unsigned().trailing_zeros().min(width).into(),
        _ => unreachable!("{op:?} does not apply at {ty}"),
    };
    Some(Scalar::from_int(op.result_type(ty), value))
}

fn wrapping_power(mut base: u64, mut exponent: u64) -> u64 {
    let mut result = 1u64;
    while exponent != 0 {
        if exponent & 1 == 1 {
            result = result.wrapping_mul(base);
        }
        base = base.wrapping_mul(base);
        exponent >>= 1;
    }
    result
}

/// Computes in `f64`, which has enough spare digits for narrower arithmetic to round correctly.
#[inline]
fn float(op: PrimOp, ty: PrimType, args: &[Scalar]) -> Scalar {
    let (x, y) = (args[0].as_float(), args.get(1).map_or(0.0, |arg| arg.as_float()));
    let value = match op {
        Eq => return (x == y).into(),
        Ne => return (x != y).into(),
        Lt => return (x < y).into(),
        Le => return (x <= y).into(),
        Isnan => return x.is_nan().into(),
        Isinf => return x.is_infinite().into(),
        Nextafter => return next_after(args[0], y),
        Add => x + y,
        Sub => x - y,
        Mul => x * y,
        Div => x / y,
        Mod => match x % y {
            rest if rest != 0.0 && (rest < 0.0) != (y < 0.0) => rest + y,
            rest => rest,
        },
        Pow => x.powf(y),
        Min => x.min(y),
        Max => x.max(y),
        Neg => -x,
        Abs => x.abs(),
        Sgn if x == 0.0 => 0.0,
        Sgn => x.signum(),
        Sqrt => x.sqrt(),
        Rsqrt => 1.0 / x.sqrt(),
        Cbrt => x.cbrt(),
        Exp => x.exp(),
        Log => x.ln(),
        Log2 => x.log2(),
        Log10 => x.log10(),
        Log1p => x.ln_1p(),
        Sin => x.sin(),
        Cos => x.cos(),
        Tan => x.tan(),
        Sinpi => sin_pi(x),
        Cospi => cos_pi(x),
        Tanpi => sin_pi(x) / cos_pi(x),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => x.atan(),
        Sinh => x.sinh(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Asinh => libm::asinh(x),
        Acosh if x < 1.0 => f64::NAN,
        Acosh => libm::acosh(x),
        Atanh => libm::atanh(x),
        Gamma => libm::tgamma(x),
        Lgamma => libm::lgamma(x),
        Erf => libm::erf(x),
        Erfc => libm::erfc(x),
        Ceil => x.ceil(),
        Floor => x.floor(),
        Trunc => x.trunc(),
        Round => x.round_ties_even(),
        Atan2 => x.atan2(y),
        Hypot => x.hypot(y),
        Copysign => x.copysign(y),
        Ldexp => libm::ldexp(x, y as i32),
        Fma if ty == PrimType::F32 => {
            (x as f32).mul_add(y as f32, args[2].as_float() as f32).into()
        }
        Fma => x.mul_add(y, args[2].as_float()),
        _ => unreachable!("{op:?} does not apply at {ty}"),
    };
    Scalar::from_float(ty, value)
}

/// Reduces the argument before multiplying by pi, so that whole turns are exact.
fn sin_pi(x: f64) -> f64 {
    let turn = x - 2.0 * (x / 2.0).round_ties_even();
    let folded = if turn.abs() > 0.5 { turn.signum() - turn } else { turn };
    (PI * folded).sin()
}

fn cos_pi(x: f64) -> f64 {
    sin_pi(0.5 - (x % 2.0).abs())
}

fn next_after(from: Scalar, towards: f64) -> Scalar {
    let (ty, x) = (from.ty(), from.as_float());
    if x.is_nan() || towards.is_nan() {
        Scalar::from_float(ty, f64::NAN)
    } else if x == towards {
        Scalar::from_float(ty, towards)
    } else if x == 0.0 {
        Scalar::from_bits(ty, u64::from(towards < 0.0) << (ty.bits() - 1) | 1)
    } else if (x < towards) == (x > 0.0) {
        Scalar::from_bits(ty, from.bits() + 1)
    } else {
        Scalar::from_bits(ty, from.bits() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use PrimType::*;

    fn ints(op: PrimOp, ty: PrimType, x: i128, y: i128) -> Option<i128> {
        op.eval(ty, &[Scalar::from_int(ty, x), Scalar::from_int(ty, y)]).map(Scalar::as_int)
    }

    #[test]
    fn divisions_round_their_own_way() {
        let results = [Div, Mod, Quot, Rem].map(|op| ints(op, I32, -7, 2));
        assert_eq!(results, [Some(-4), Some(1), Some(-3), Some(-1)]);
        assert_eq!(ints(Div, I8, -128, -1), Some(-128));
        assert_eq!(ints(Mod, U8, 1, 0), None);
    }

    #[test]
    fn long_shifts_lose_every_bit() {
        assert_eq!(ints(Shl, I32, 1, 32), Some(0));
        assert_eq!(ints(Shr, I16, -5, 99), Some(-1));
        assert_eq!(ints(Lshr, I8, -1, 4), Some(15));
    }

    #[test]
    fn high_halves_of_products_respect_the_sign() {
        assert_eq!(ints(MulHi, U64, -1, -1), Some(u64::MAX as i128 - 1));
        assert_eq!(ints(MulHi, I64, -1, 1), Some(-1));
    }

    #[test]
    fn halves_round_once() {
        assert_eq!(Scalar::from_float(F16, 2049.0).as_float(), 2048.0);
        assert_eq!(Scalar::from_float(F16, 2049.000001).as_float(), 2050.0);
    }
}
