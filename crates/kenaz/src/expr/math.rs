//! The methods of numbers, named as Rust names them.

use kenaz_base::PrimOp;

use crate::untyped::scalar::{
    add, cast, checked_division, lt, mul, prim, remainder, round, select,
};
use crate::{Expr, Float, Integer, Lift, Number};

macro_rules! unary {
    ($($name:ident $op:ident -> $result:ty, $doc:literal;)*) => {$(
        #[doc = $doc]
        #[track_caller]
        pub fn $name(self) -> Expr<$result> {
            self.unary(|x| cast(prim(PrimOp::$op, &[x]), <$result as crate::Scalar>::TYPE))
        }
    )*};
}

macro_rules! binary {
    ($($name:ident $op:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[track_caller]
        pub fn $name(self, other: impl Lift<Self>) -> Self {
            self.apply(PrimOp::$op, other)
        }
    )*};
}

impl<T: Number> Expr<T> {
    unary! {
        abs Abs -> T, "The magnitude. The lowest value of a signed integer wraps.";
    }

    binary! {
        min Min "The lesser. A NaN is passed over.";
        max Max "The greater. A NaN is passed over.";
    }

    /// `self.max(low).min(high)`
    #[track_caller]
    pub fn clamp(self, low: impl Lift<Self>, high: impl Lift<Self>) -> Self {
        self.max(low).min(high)
    }

    /// The sign: for an integer -1, 0 or 1; for a float -1, 1 or NaN.
    #[track_caller]
    pub fn signum(self) -> Self {
        self.unary(|x| match T::TYPE.is_float() {
            true => {
                let sign = prim(PrimOp::Copysign, &[number::<T>(1), x]);
                select(prim(PrimOp::Isnan, &[x]), x, sign)
            }
            false => prim(PrimOp::Sgn, &[x]),
        })
    }

    /// The remainder that is not negative.
    #[track_caller]
    pub fn rem_euclid(self, divisor: impl Lift<Self>) -> Self {
        self.binary(divisor, |a, b| {
            let rest = remainder(a, b);
            select(lt(rest, number::<T>(0)), add(rest, prim(PrimOp::Abs, &[b])), rest)
        })
    }

    /// `self` multiplied by itself, by repeated squaring.
    #[track_caller]
    pub fn pow(self, exponent: u32) -> Self {
        self.unary(|x| {
            let bits = (0..u32::BITS - exponent.leading_zeros()).rev().skip(1);
            let first = if exponent == 0 { number::<T>(1) } else { x };
            bits.fold(first, |power, bit| match exponent >> bit & 1 {
                0 => mul(power, power),
                _ => mul(mul(power, power), x),
            })
        })
    }
}

fn number<T: Number>(value: i128) -> kenaz_ir::Atom {
    kenaz_base::Scalar::from_int(T::TYPE, value).into()
}

impl<T: Integer> Expr<T> {
    unary! {
        count_ones Popc -> u32, "How many bits are set.";
        leading_zeros Clz -> u32, "How many bits are clear above the highest that is set.";
        trailing_zeros Ctz -> u32, "How many bits are clear below the lowest that is set.";
    }

    /// The quotient, rounded down.
    #[track_caller]
    pub fn div_floor(self, divisor: impl Lift<Self>) -> Self {
        self.binary(divisor, |a, b| checked_division(PrimOp::Div, a, b))
    }
}

/// The transcendental functions are within a few units in the last place, and may differ by that
/// much from Rust's own and between back ends.
///
/// ```
/// use kenaz::Expr;
///
/// let sigmoid = kenaz::compile(|x: Expr<f32>| 1.0 / (1.0 + (-x).exp()))?;
/// assert_eq!(sigmoid.call(0.0)?, 0.5);
/// # kenaz::Result::Ok(())
/// ```
impl<T: Float> Expr<T> {
    unary! {
        sqrt Sqrt -> T, "The square root.";
        cbrt Cbrt -> T, "The cube root.";
        exp Exp -> T, "*e* to this power.";
        ln Log -> T, "The natural logarithm.";
        ln_1p Log1p -> T, "`ln(1 + self)`, accurate near zero.";
        log2 Log2 -> T, "The logarithm to base 2.";
        log10 Log10 -> T, "The logarithm to base 10.";
        sin Sin -> T, "The sine, of radians.";
        cos Cos -> T, "The cosine, of radians.";
        tan Tan -> T, "The tangent, of radians.";
        asin Asin -> T, "The inverse of [`sin`](Self::sin).";
        acos Acos -> T, "The inverse of [`cos`](Self::cos).";
        atan Atan -> T, "The inverse of [`tan`](Self::tan).";
        sinh Sinh -> T, "The hyperbolic sine.";
        cosh Cosh -> T, "The hyperbolic cosine.";
        tanh Tanh -> T, "The hyperbolic tangent.";
        asinh Asinh -> T, "The inverse of [`sinh`](Self::sinh).";
        acosh Acosh -> T, "The inverse of [`cosh`](Self::cosh).";
        atanh Atanh -> T, "The inverse of [`tanh`](Self::tanh).";
        erf Erf -> T, "The error function.";
        erfc Erfc -> T, "`1 - erf(self)`, accurate where that is small.";
        gamma Gamma -> T, "The gamma function.";
        ln_gamma Lgamma -> T, "The logarithm of the gamma function's magnitude.";
        floor Floor -> T, "Rounded down.";
        ceil Ceil -> T, "Rounded up.";
        trunc Trunc -> T, "Rounded towards zero.";
        round_ties_even Round -> T, "The nearest whole number, or of two the even one.";
        is_nan Isnan -> bool, "Whether it is NaN.";
        is_infinite Isinf -> bool, "Whether it is an infinity.";
    }

    binary! {
        powf Pow "`self` to the power `other`.";
        atan2 Atan2 "The angle of the point whose y is `self` and whose x is `other`.";
        hypot Hypot "`sqrt(self * self + other * other)`, without overflow on the way.";
        copysign Copysign "The magnitude of `self`, with the sign of `other`.";
    }

    /// The nearest whole number, or of two the one further from zero.
    #[track_caller]
    pub fn round(self) -> Self {
        self.unary(round)
    }

    /// `1 / self`
    #[track_caller]
    pub fn recip(self) -> Self {
        self.unary(|x| prim(PrimOp::Div, &[number::<T>(1), x]))
    }

    /// `self` to a whole power.
    #[track_caller]
    pub fn powi(self, exponent: i32) -> Self {
        let power = self.pow(exponent.unsigned_abs());
        if exponent < 0 { power.recip() } else { power }
    }

    /// `self * factor + term`, rounded once.
    #[track_caller]
    pub fn mul_add(self, factor: impl Lift<Self>, term: impl Lift<Self>) -> Self {
        self.binary(factor, |a, b| prim(PrimOp::Fma, &[a, b, term.lift().atom()]))
    }
}
